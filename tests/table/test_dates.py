"""The one parser of dates."""

from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import typed

from dsnn_bench import InputError
from dsnn_bench.core.errors import CellError
from dsnn_bench.table.dates import AmbiguousDates, read_dates
from dsnn_bench.table.features import parse_feature
from dsnn_bench.table.schema import Schema

FORMS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y/%m/%d %H:%M",
    "%d/%m/%Y %H:%M",
    "%d.%m.%Y %H:%M:%S",
    "%m/%d/%Y %I:%M %p",
    "%d %B %Y %H:%M",
    "%b %d, %Y %I:%M%p",
    "%d-%b-%y %H:%M",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%Y%m%d%H%M%S",
    "%Y%m%dT%H%M",
]
MISREAD_BY_PANDAS = ["2020-12-31 18-30-00", "08:00-09:00", "1-5 March 2020", "March-April 2020"]
MISREAD_BY_PANDAS += ["2020-12-31 18.30", "2020-12-31 18-05", "311210", "2020-12-31 6pm-7"]
EVENINGS = ["20200325-183000", "20200325-1830", "2020-03-25-18:30:00", "25/03/2020 - 18:30"]
EVENINGS += [
    "3/25/2020 at 6:30  PM",
    "25/03/2020 18h30",
    "25 Mar 2020 1830",
    "2020/03/25 Wed 18:30",
]
minutes = st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)).map(
    lambda moment: moment.replace(second=0, microsecond=0)
)


@given(st.lists(minutes, max_size=5), st.sampled_from(FORMS))
def test_it_reads_what_strftime_writes(moments, form):
    moments = [*moments, datetime(2020, 12, 25, 18, 30)]  # This one settles the order.
    dates, _ = read_dates([moment.strftime(form) for moment in moments], earliest_year=1970)
    assert dates.tolist() == moments


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2020-03", "2020-03-01"),
        ("03/2020", "2020-03-01"),
        ("03.2020", "2020-03-01"),
        ("202003", "2020-03-01"),
        ("March 2020", "2020-03-01"),
        ("Mar-2020", "2020-03-01"),
        ("Mar-20", "2020-03-01"),
        ("20200325", "2020-03-25"),
        ("25032020", "2020-03-25"),
        ("25MAR2020", "2020-03-25"),
        ("March 25th, 2020", "2020-03-25"),
        ("3/25/2020 12:05 AM", "2020-03-25T00:05"),
        ("2020-03-25T01:00+02:00", "2020-03-25T01:00"),
        ("2020-03-25 01:00 GMT+1", "2020-03-25T01:00"),
        ("20200325T0100-0500", "2020-03-25T01:00"),
        ("Wed Mar 25 01:00:00 +0900 2020", "2020-03-25T01:00"),
        ("25 March 2020 6:30 PM -03:00", "2020-03-25T18:30"),
        *((cell, "2020-03-25T18:30") for cell in EVENINGS),
        ("2020-03-25 Wed", "2020-03-25"),
        ("2020-03-25T18+01:00", "2020-03-25T18:00"),
        ("2020-03-25 08:00-09:00", "2020-03-25T08:00"),
        ("25/03/69", "1969-03-25"),
    ],
)
def test_other_spellings(cell, expected):
    assert read_dates([cell])[0][0] == np.datetime64(expected)


@pytest.mark.parametrize(
    "cell", ["5", "now", "today", "12:30", "March", "2020-02-30", "3.14", *MISREAD_BY_PANDAS]
)
def test_what_is_no_date_is_refused(cell):
    with pytest.raises(CellError, match="not a date"):
        read_dates(["2020-01-01", cell])


def test_one_cell_settles_the_order_of_all():
    assert read_dates(["03/04/2020", "13/04/2020"])[0][0] == np.datetime64("2020-04-03")
    assert read_dates(["03/04/2020", "04/13/2020"])[0][0] == np.datetime64("2020-03-04")
    with pytest.raises(CellError, match="fits the whole column"):
        read_dates(["13/04/2020", "04/13/2020"])


def test_an_ambiguous_column_asks_for_its_format():
    cells = ["03/04/2020", "05/06/2020"]
    with pytest.raises(AmbiguousDates, match="`format: day-first` or `format: month-first`"):
        read_dates(cells)
    for form in ("day-first", "%d/%m/%Y"):
        assert read_dates(cells, form)[0][0] == np.datetime64("2020-04-03")


@pytest.mark.parametrize("form", ["dd/mm/yyyy", "%d/%m", "%Y %Q", 5])
def test_a_format_that_cannot_work_is_refused(form):
    with pytest.raises(InputError, match="pattern"):
        parse_feature({"type": "date", "format": form})


def test_training_settles_the_form_for_later_rows():
    schema = Schema.learn(pd.DataFrame({"at": ["25/12/2020"]}), {"at": "date"})
    later = schema.encode(pd.DataFrame({"at": ["03/04/2021", "2021-04-03"]}))
    assert later.values[:, 0].tolist() == [datetime(2021, 4, 3, tzinfo=UTC).timestamp()] * 2
    with pytest.raises(InputError, match="day-first"):
        schema.encode(pd.DataFrame({"at": ["12/25/2021"]}))


def test_typed_cells_need_no_declaration():
    midnight = datetime(2021, 4, 3, tzinfo=UTC)
    frame = pd.DataFrame(
        {
            "naive": pd.to_datetime(["2021-04-03", None]),
            "zoned": pd.to_datetime([midnight.replace(tzinfo=timezone(timedelta(hours=9))), None]),
            "objects": [date(2021, 4, 3), None],
        }
    )
    np.testing.assert_array_equal(typed(frame).values, [[midnight.timestamp()] * 3, [np.nan] * 3])


@given(minutes, st.integers(-24, 28), st.sampled_from([None, "%d|%m|%Y %H.%M %z"]))
def test_a_zone_leaves_the_clock_as_written_unless_utc_is_asked_for(moment, half_hours, form):
    offset = timedelta(minutes=30 * half_hours)
    zoned = moment.replace(tzinfo=timezone(offset))
    cell = zoned.strftime(form) if form else zoned.isoformat()
    assert read_dates([cell], form, 1965)[0].tolist() == [moment]
    assert read_dates([cell], form, 1965, utc=True)[0].tolist() == [moment - offset]


@pytest.mark.parametrize(
    ("form", "declared"), [("%d/%m/%y", None), ("%d-%b-%y", None), ("%d%m%y",) * 2]
)
def test_short_years_that_would_land_in_the_future_ask_for_their_century(form, declared):
    births = pd.date_range("1930-01-25", "2005-01-01", freq="997D")
    cells = births.strftime(form).tolist()
    with pytest.raises(
        CellError, match=r"could be in 19\d\d or in 20\d\d.*century.*`earliest_year`"
    ):
        read_dates(cells, declared)
    assert read_dates(cells, declared, 1920)[0].tolist() == births.tolist()
    assert read_dates(["25/12/2060"], None, 1920)[0].tolist() == [datetime(2060, 12, 25)]


def test_a_circular_column_takes_times_of_day():
    frame = pd.DataFrame({"at": ["06:00", "6:30 PM", None]})
    values = typed(frame, {"at": {"type": "circular", "period": 1440}}).values
    np.testing.assert_array_equal(values[:, 0], [360, 1110, np.nan])
