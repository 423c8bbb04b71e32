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
minutes = st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)).map(
    lambda moment: moment.replace(second=0, microsecond=0)
)


@given(st.lists(minutes, max_size=5), st.sampled_from(FORMS))
def test_it_reads_what_strftime_writes(moments, form):
    moments = [*moments, datetime(2020, 12, 25, 18, 30)]  # This one settles the order.
    dates, _ = read_dates([moment.strftime(form) for moment in moments])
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
        ("2020-03-25T01:00+02:00", "2020-03-24T23:00"),
        ("2020-03-25 01:00 GMT+1", "2020-03-25T00:00"),
        ("25/03/69", "1969-03-25"),
    ],
)
def test_other_spellings(cell, expected):
    assert read_dates([cell])[0][0] == np.datetime64(expected)


@pytest.mark.parametrize("cell", ["5", "now", "today", "12:30", "March", "2020-02-30", "3.14"])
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
            "zoned": pd.to_datetime([midnight.astimezone(timezone(timedelta(hours=9))), None]),
            "objects": [date(2021, 4, 3), None],
        }
    )
    np.testing.assert_array_equal(typed(frame).values, [[midnight.timestamp()] * 3, [np.nan] * 3])
