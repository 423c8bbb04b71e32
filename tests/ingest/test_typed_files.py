"""A typed file gives the table that its CSV gives, and loses no type, order or digit."""

import bz2
import gzip
import json
import pickle
import sqlite3
import zipfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlwt
from support import cli, refusal

from dsnn_bench import InputError
from dsnn_bench.ingest.loading import load_dataset
from dsnn_bench.ingest.source import Source
from dsnn_bench.table.features import Nominal, Numeric, Ordinal

GRADES = ["III", "rare", "b", "x", "A"]


def generated(seed, rows=40):
    """A column of each kind, with missing cells. Its rows are in the order of `site`."""
    rng = np.random.default_rng(seed)
    seconds = pd.to_timedelta(rng.integers(0, 10**8, rows), unit="s")
    frame = pd.DataFrame(
        {
            # A spreadsheet keeps 15 digits.
            "amount": [
                float(f"{x:.15g}") for x in rng.normal(size=rows) * 10.0 ** rng.integers(-8, 9)
            ],
            "count": rng.integers(-3, 400, rows) * (rng.random(rows) < 0.9),
            "city": rng.choice(["São Paulo", "Oslo", "?", "unknown", "a, b"], rows),
            "grade": pd.Categorical(rng.choice(GRADES, rows), GRADES, ordered=True),
            "day": pd.Timestamp("2019-01-01") + seconds.floor("D"),
            "moment": pd.Timestamp("2019-01-01") + seconds,
        }
    )
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    return frame.assign(
        site=np.sort(rng.choice(["e", "n", "w"], rows)), y=rng.choice(["no", "yes"], rows)
    )


def plain(frame):
    """For a format that has no categories, and no missing text."""
    return frame.astype({"grade": object}).fillna({"city": "", "grade": ""})


def xls(frame, path):
    sheet, as_date = (
        (book := xlwt.Workbook()).add_sheet("t"),
        xlwt.easyxf("", "yyyy-mm-dd hh:mm:ss"),
    )
    for row, cells in enumerate([frame.columns, *frame.itertuples(index=False)]):
        for column, cell in enumerate(cells):
            if pd.notna(cell):
                sheet.write(row, column, cell, *([as_date] if isinstance(cell, date) else []))
    book.save(path)


def stata(version):
    def write(frame, path):
        text = frame.fillna({"city": ""})
        text.to_stata(path, version=version, write_index=False, convert_dates={"day": "td"})

    return write


WRITERS = {
    "tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t", index=False, compression="gzip"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
    "ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "xls": xls,
    "xpt": lambda frame, path: pyreadstat.write_xport(plain(frame), path, file_format_version=5),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "groups.parquet": lambda frame, path: frame.convert_dtypes().to_parquet(path, row_group_size=7),
    "folder.parquet": lambda frame, path: frame.to_parquet(path, partition_cols=["site"]),
    "114.dta": stata(114),
    "118.dta": stata(118),
}


def loaded(data, **keys):
    keys = {"target": "y", "missing": ["?", "unknown"], "infer_rest": True} | keys
    source = Source.model_validate({"path": "unused"} | keys)
    return load_dataset(source, source.read(Path(), Path(data) if isinstance(data, str) else data))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("suffix", ["csv", *WRITERS])
def test_every_format_gives_the_same_typed_table(suffix, seed):
    frame, path = generated(seed), f"table.{suffix}"
    WRITERS.get(suffix, lambda frame, path: frame.to_csv(path, index=False))(frame, path)
    keeps_order = suffix.endswith(("parquet", "dta"))
    features = {} if keeps_order else {"grade": {"type": "ordinal", "levels": GRADES}}
    found, expected = loaded(path, features=features), loaded(frame, features=features)
    assert found.schema() == expected.schema()
    np.testing.assert_array_equal(found.table().values, expected.table().values)
    np.testing.assert_array_equal(found.y, expected.y)
    assert found.features["grade"] == Ordinal(levels=tuple(GRADES))
    for name in ("amount", "count", "day", "moment"):
        np.testing.assert_array_equal(found.frame[name], frame[name])
    assert set(found.frame["city"].dropna()) == {"São Paulo", "Oslo", "a, b"}


def small(**columns):
    rows = len(next(iter(columns.values())))
    return pd.DataFrame({"x": np.linspace(0, 1, rows), "y": np.arange(rows) % 2} | columns)


RNG = np.random.default_rng(0)
FRACTIONS = pd.Series(RNG.normal(0, 50, 40)).mask(RNG.random(40) < 0.1)
MOMENTS = pd.Series(pd.to_datetime(RNG.integers(10**9, 2 * 10**9, 40), unit="s"))
DTYPES = {
    "float32": FRACTIONS.astype("float32"),
    "nullable floats": FRACTIONS.astype("Float32"),
    "Arrow's floats": FRACTIONS.astype("double[pyarrow]"),
    "a number that is a marker": FRACTIONS.fillna(-999),
    "nullable integers": FRACTIONS.round().astype("Int64"),
    "two integers": (FRACTIONS > 0).astype("uint8"),
    "months that are fractions": pd.Series(
        [float(f"{n % 12 + 1}.{2021 + n % 5}") for n in range(40)]
    ),
    "booleans": (FRACTIONS > 0).astype("boolean").mask(FRACTIONS.isna()),
    "objects": pd.Series([True, 1, "a", " a", None] * 8),
    "dates": MOMENTS.mask(FRACTIONS.isna()),
    "dates in a zone": MOMENTS.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata"),
    "a date that is a marker": MOMENTS.mask(FRACTIONS > 40, pd.Timestamp("1900-01-01")),
}


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_typed_column_is_read_as_its_text_would_be(dtype):
    frame = small(z=DTYPES[dtype])
    frame.to_csv("t.csv", index=False)
    missing = ["-999", "1900-01-01 00:00:00"] if "marker" in dtype else []
    found, expected = loaded(frame, missing=missing), loaded("t.csv", missing=missing)
    assert "z" in found.features
    assert (found.fingerprint, found.conventions) == (expected.fingerprint, expected.conventions)


def test_the_sign_of_a_zero_does_not_change_the_data():
    signed, plain = (small(z=FRACTIONS.fillna(zero)) for zero in (-0.0, 0.0))
    assert loaded(signed).fingerprint == loaded(plain).fingerprint


def test_an_infinite_number_is_refused_with_its_row():
    with pytest.raises(InputError, match="line 4, column 'z': 'inf' is not a finite number"):
        loaded(small(z=FRACTIONS.mask(FRACTIONS.index == 3, np.inf)))


def test_a_frames_hash_follows_its_content():
    frame = generated(0)
    others = [frame[::-1], frame.assign(amount=frame["amount"] * 2), frame.assign(city="Oslo")]
    assert loaded(frame).sha256 == loaded(frame.copy()).sha256
    assert len({loaded(one).sha256 for one in (frame, *others)}) == 4


def test_missing_marks_hold_in_categories_and_in_the_target():
    levels = pd.Categorical(
        ["low", "high", "?", "unknown"] * 6, ["low", "high", "?", "unknown"], True
    )
    small(z=levels, y=pd.Categorical(["a", "b", "unknown"] * 8)).to_parquet("t.parquet")
    dataset = loaded("t.parquet")
    assert dataset.task.classes == ("a", "b")
    assert dataset.features["z"].levels == ("low", "high")
    assert dataset.frame["z"].isna().sum() == 8


def test_long_whole_numbers_keep_every_digit_beside_a_missing_one():
    numbers = [None, *range(1234567890123456789, 1234567890123456828)]
    table = pa.Table.from_pandas(small(z=range(40))).append_column("code", pa.array(numbers))
    pq.write_table(table.drop_columns("z").replace_schema_metadata(), "t.parquet")
    assert loaded("t.parquet").ignored == ("code",)
    Path("s.yaml").write_text("dataset: {path: t.parquet, target: y}\nmodels: {Linear: {}}")
    cli("fit", "s.yaml", "-o", "model.skops")
    said = cli("predict", "model.skops", "t.parquet", "--keep", "code").stdout.splitlines()[1:]
    assert [line.partition(",")[0] for line in said] == ["", *map(str, numbers[1:])]


def test_another_librarys_dates_are_read_and_lists_are_set_aside():
    days = [date(2020, 1, 1) + timedelta(days=7 * row) for row in range(20)]
    months = pd.period_range("2020-01", periods=20, freq="M")
    tags = pd.Series([[1, 2], [3]] * 10, dtype=pd.ArrowDtype(pa.list_(pa.int64())))
    table = pa.Table.from_pandas(small(day=days, month=months, tags=tags))
    written = json.dumps(table.schema.pandas_metadata).replace('"object"', '"dbdate"')
    pq.write_table(table.replace_schema_metadata({"pandas": written}), "t.parquet")
    dataset = loaded("t.parquet")
    assert dataset.frame["day"].dt.date.tolist() == days
    assert dataset.frame["month"].tolist() == months.to_timestamp().tolist()
    assert "tags  # its cells are lists" in cli("init", "t.parquet", "--target", "y").stdout
    assert loaded(small(tags=[[1, 2], [3]] * 10)).ignored == ("tags",)


def test_an_order_that_the_file_does_not_store_is_not_made_up(caplog):
    frame = generated(0)[["grade", "y"]]
    frame.assign(stage=pd.Categorical(frame.index % 4, ordered=True)).to_parquet(
        "t.parquet", use_dictionary=False
    )
    features = loaded("t.parquet").features
    assert (features["grade"], features["stage"].levels) == (Nominal(), ("0", "1", "2", "3"))
    assert caplog.text.count("have an order, but does not store it") == 2
    assert (
        "grade: nominal  # CHECK: the file says" in cli("init", "t.parquet", "--target", "y").stdout
    )


def test_a_category_of_numbers_stays_nominal_and_an_index_is_read_if_named():
    frame = small(code=pd.Categorical(np.arange(60) % 20 * 3), site=list("abc") * 20)
    frame.set_index("site").to_parquet("t.parquet")
    assert loaded("t.parquet").features == {"code": Nominal(), "x": Numeric()}
    assert "site" in loaded("t.parquet", features={"site": "nominal"}).features


def test_a_folders_names_keep_their_zeros_and_other_folders_are_refused():
    small(site=["007"] * 10 + ["7"] * 10).to_parquet("parts", partition_cols=["site"])
    assert loaded("parts").frame["site"].value_counts().to_dict() == {"007": 10, "7": 10}
    Path("empty").mkdir()
    assert "no Parquet file" in refusal("init", "empty", "--target", "y")
    Path("empty/t.csv").write_text("x,y\n1,2\n")
    assert "a folder is read as Parquet files" in refusal("init", "empty", "--target", "y")


def test_a_workbooks_durations_are_seconds_and_uncomputed_formulas_are_told(caplog):
    book = openpyxl.Workbook()
    book.active.append(["stay", "twice", "y"])
    for row in range(20):
        book.active.append(
            [timedelta(hours=5 * (row % 15)), row / 2 if row % 4 else "=1+1", row % 2]
        )
    book.save("t.xlsx")
    assert loaded("t.xlsx").frame["stay"].tolist() == [18_000 * (row % 15) for row in range(20)]
    assert "5 cells hold a formula with no stored value" in caplog.text
    assert "the first at B2" in caplog.text


def test_statas_labels():
    frame = small(race=np.arange(30) % 3, age=np.r_[99, 80:22:-2], sex=np.arange(30) // 15)
    labels = {"race": {0: "white", 1: "black", 2: "other"}, "sex": {0: "m", 1: "f"}}
    frame.to_stata("t.dta", write_index=False, value_labels=labels | {"age": {99: "unknown"}})
    spec = cli("init", "t.dta", "--target", "y").stdout
    assert "levels: [white, black, other]}  # CHECK: its labels are in the order" in spec
    assert "sex: binary" in spec
    assert "CHECK: the file labels 99 as 'unknown'" in spec
    assert loaded("t.dta").frame["age"].tolist() == frame["age"].tolist()
    labels["race"][2] = "black"
    frame.to_stata("t.dta", write_index=False, value_labels=labels)
    read = loaded("t.dta").frame
    assert (read["race"].tolist(), read["sex"][0]) == (frame["race"].tolist(), "m")


def test_a_folders_parts_are_joined_in_order_with_all_their_columns():
    Path("parts").mkdir()
    for part in range(12):
        frame = pd.DataFrame({"x": [part + 0.5 if part else 0] * 2, "y": [0, 1]})
        frame.assign(**{"late": [1.5, part]} if part else {}).to_parquet(
            f"parts/part.{part}.parquet"
        )
    frame = loaded("parts").frame
    assert frame["x"].is_monotonic_increasing
    assert frame["late"].count() == 22


@pytest.mark.parametrize("suffix", ["118.dta", "114.dta", "xpt", "parquet"])
def test_a_file_that_is_cut_short_is_refused(suffix):
    WRITERS[suffix](generated(0), "whole")
    Path("t").write_bytes(Path("whole").read_bytes()[:700])
    assert "t: " in refusal("init", "t", "--target", "y")


def write_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as connection:
        frame.to_sql("t", connection)


def write_zip(frame, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("t.csv", frame.to_csv())


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (pyreadstat.write_sav, "an SPSS file"),
        (pyreadstat.write_xport, "a SAS transport file of version 8"),
        (pd.DataFrame.to_feather, "a Feather or Arrow file"),
        (lambda frame, path: Path(path).write_bytes(pickle.dumps(frame)), "a Python pickle"),
        (lambda _, path: Path(path).write_bytes(gzip.compress(b"X\n\0\0\0\3")), "an R data file"),
        (lambda frame, path: Path(path).write_bytes(bz2.compress(b"x,y")), "a bzip2 archive"),
        (write_sqlite, "an SQLite database"),
        (write_zip, "a zip archive"),
    ],
)
def test_other_binary_formats_are_named(write, name):
    write(small(z=range(5)), "table")
    said = refusal("init", "table", "--target", "y")
    assert name in said
    assert "encoding" not in said


def test_sparks_times_are_read_as_written():
    days = np.array(["9999-12-31", *np.datetime64("2020-01-01") + np.arange(19)], "datetime64[us]")
    table = pa.Table.from_pandas(small(z=range(20))).append_column("day", pa.array(days))
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    np.testing.assert_array_equal(loaded("t.parquet").frame["day"].to_numpy(), days)


@pytest.mark.parametrize("named", ["lake", "lake/site=a"])
def test_a_folder_with_a_log_of_removed_files_is_refused(named):
    Path("lake/site=a").mkdir(parents=True)
    small(z=range(20)).to_parquet("lake/site=a/part-0.parquet")
    assert len(loaded(named).y) == 20
    Path("lake/_delta_log").mkdir()
    assert "a Delta Lake table" in refusal("init", named, "--target", "y")


def test_a_transport_file_of_two_tables_is_refused():
    pyreadstat.write_xport(small(z=range(20)), "t.xpt", file_format_version=5)
    content = Path("t.xpt").read_bytes()
    Path("t.xpt").write_bytes(content + content[content.index(b"HEADER RECORD*******MEMBER") :])
    assert "it holds 2 tables" in refusal("init", "t.xpt", "--target", "y")


def test_an_old_stata_file_takes_the_named_encoding():
    def garbled(text):
        return text.encode("cp1250").decode("latin-1")

    frame = small(town=[garbled("Łódź"), "Kutno"] * 10, size=np.int8([1, 1, 2, 2] * 5))
    labels = {"size": {1: garbled("mały"), 2: garbled("duży")}}
    frame.to_stata("t.dta", write_index=False, version=114, value_labels=labels)
    source = Source(path="t.dta", target="y", encoding="cp1250")
    read = load_dataset(source, source.read(Path())).frame
    assert (set(read["town"]), set(read["size"])) == ({"Łódź", "Kutno"}, {"mały", "duży"})


@pytest.mark.parametrize(("trained", "later"), [([1, 2], [1, 2, 9]), ([1, 2, 9], [1, 2])])
def test_an_unlabelled_code_leaves_the_other_rows_of_a_stata_column_as_they_were(trained, later):
    def write(name, codes):
        frame = pd.DataFrame({"sex": np.int8(codes), "y": np.where(np.equal(codes, 1), "a", "b")})
        frame.to_stata(name, write_index=False, value_labels={"sex": {1: "man", 2: "woman"}})

    write("t.dta", trained * 10)
    write("new.dta", later)
    Path("s.yaml").write_text("dataset: {path: t.dta, target: y}\nmodels: {RF: {trees: 9}}")
    cli("fit", "s.yaml", "-o", "model.skops")
    said = cli("predict", "model.skops", "new.dta").stdout.splitlines()[1:3]
    assert [line[0] for line in said] == ["a", "b"]
