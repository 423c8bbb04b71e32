"""An ordinary file reads as the clean one does. A wrong one is refused, with its place."""

import csv
import gzip
import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import EXTERNAL, refusal

from dsnn_bench import InputError
from dsnn_bench.ingest.loading import load_dataset
from dsnn_bench.ingest.readers import files, workbook
from dsnn_bench.ingest.readers.files import decode
from dsnn_bench.ingest.readers.layout import Header
from dsnn_bench.ingest.source import Source

NAMES = ["weight", "city", "size", "code", "y"]
ROWS = [
    [61.5, "São Paulo", "S", 1, "no"],
    [1250.25, "Oslo", "L", 2, "yes"],
    [None, "None", "M", 1, "no"],
    [-0.125, None, "S", 3, "yes"],
    [70.0, "Oslo", None, 2, "yes"],
]
FEATURES = {
    "weight": "numeric",
    "city": "nominal",
    "size": {"type": "ordinal", "levels": ["S", "M", "L"]},
    "code": {"type": "nominal", "levels": [1, 2, 3]},
}


def delimited(rows, separator=",", decimal=".", missing="?", **dialect):
    def spelt(cell):
        return str(cell).replace(".", decimal) if isinstance(cell, float) else cell

    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | dialect)
    writer.writerows([missing if cell is None else spelt(cell) for cell in row] for row in rows)
    return text.getvalue()


def aligned(rows):
    def spelt(cell):
        return "?" if cell is None else f'"{cell}"' if " " in str(cell) else str(cell)

    return "".join(" ".join(f"{spelt(cell):>12}" for cell in row) + "\n" for row in rows)


def xlsx(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def arff(rows):
    names, *rows = rows
    kinds = [
        "real" if any(isinstance(c, float) for c in cells) else "string"
        for cells in zip(*rows, strict=True)
    ]
    head = [f"@attribute {name!r}\t{kind}" for name, kind in zip(names, kinds, strict=True)]
    body = [", ".join("?" if cell is None else repr(cell) for cell in row) for row in rows]
    return "\n".join(["% about", "@RELATION t", *head, "@data", "% rows", *body])


def each_line(change):
    return lambda rows: "".join(change(line) + "\n" for line in delimited(rows).splitlines())


WAYS = {
    "semicolons and decimal commas": lambda rows: delimited(rows, ";", ","),
    "quoted decimal commas": lambda rows: delimited(rows, decimal=","),
    "tabs": lambda rows: delimited(rows, "\t", missing=""),
    "bars": lambda rows: delimited(rows, "|"),
    "all quoted": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "aligned spaces": aligned,
    "BOM": lambda rows: delimited(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: delimited(rows, "\t").encode("utf-16"),
    "big-endian UTF-16": lambda rows: ("\ufeff" + delimited(rows)).encode("utf-16-be"),
    "UTF-32": lambda rows: delimited(rows).encode("utf-32"),
    "big-endian UTF-32": lambda rows: ("\ufeff" + delimited(rows)).encode("utf-32-be"),
    "Windows-1252": lambda rows: delimited(rows).encode("cp1252"),
    "CRLF": lambda rows: delimited(rows, lineterminator="\r\n"),
    "gzip": lambda rows: gzip.compress(delimited(rows).encode()),
    "xlsx": xlsx,
    "xlsx with a title": lambda rows: xlsx([["Survey"], [], *([None, *row] for row in rows)]),
    "ARFF": arff,
    "title": lambda rows: "Clinic survey, 2020\n\n" + delimited(rows),
    "padded title": lambda rows: "Clinic survey,,,,\n,,,,\n" + delimited(rows),
    "Excel's hint": lambda rows: "sep=;\n" + delimited(rows, ";"),
    "empty rows": each_line(lambda line: f"\n{line}\n,,,,"),
    "trailing separator": each_line(lambda line: f"{line},"),
    "trailing separator below the header": lambda rows: delimited(
        [rows[0], *([*r, ""] for r in rows[1:])]
    ),
    "spaces around cells": lambda rows: delimited([[c and f" {c} " for c in row] for row in rows]),
}


def load(content, **source):
    Path("t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    source = Source.model_validate({"path": "t.csv", "target": "y"} | source)
    return load_dataset(source, source.read(Path()))


def column(cells, feature=None, **source):
    text = delimited([["x", "y"], *([cell, row % 2] for row, cell in enumerate(cells))])
    frame = load(text, **source, **({"features": {"x": feature}} if feature else {})).frame
    return [None if pd.isna(cell) else cell for cell in frame["x"]]


def test_the_clean_file():
    dataset = load(delimited([NAMES, *ROWS]), features=FEATURES)
    expected = [[61.5, 2, 0, 0], [1250.25, 1, 2, 1], [np.nan, 0, 1, 0], [-0.125, np.nan, 0, 2]]
    np.testing.assert_array_equal(dataset.table().values[:4], expected)
    assert (dataset.task.classes, dataset.y.tolist()) == (("no", "yes"), [0, 1, 0, 1, 1])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("features", [FEATURES, None])
def test_an_ordinary_file_is_the_clean_one(way, features):
    clean = load(delimited([NAMES, *ROWS]), features=features).fingerprint
    assert load(WAYS[way]([NAMES, *ROWS]), features=features).fingerprint == clean


words = st.from_regex(r"[A-Zé][a-z]{2,5}([ ,;'-][a-z]{1,4})?", fullmatch=True)
numbers = st.integers(-(10**7), 10**7).map(lambda hundredths: hundredths / 100)
tables = st.lists(st.tuples(st.none() | numbers, st.none() | words), max_size=8)


@given(tables, st.sampled_from(list(WAYS)))
def test_any_table_written_in_any_way_reads_back_equal(cells, way):
    cells = [(0.5, "Ab"), (2.0, "Cd"), *cells]
    rows = [["a", "b", "y"], *([*row, "pq"[index % 2]] for index, row in enumerate(cells))]
    if way == "spaces around cells":
        rows = [[None if cell is None else str(cell) for cell in row] for row in rows]
    frame = load(WAYS[way](rows), features={"a": "numeric", "b": "nominal"}).frame
    assert [tuple(None if pd.isna(c) else c for c in row) for row in frame.values] == cells


@settings(max_examples=300)
@given(st.sampled_from(list(WAYS)), st.integers(0, 999), st.integers(0, 30), st.binary(max_size=4))
def test_a_mangled_file_loads_or_gets_our_error(way, index, cut, noise):
    content = WAYS[way]([NAMES, *ROWS])
    content = content.encode() if isinstance(content, str) else content
    start = index * len(content) // 1000
    with suppress(InputError):
        assert len(load(content[:start] + noise + content[start + cut :]).task.classes) >= 2


def test_no_header_and_other_column_orders():
    clean = load(delimited([NAMES, *ROWS]), features=FEATURES).fingerprint
    assert load(delimited(ROWS), columns=NAMES, features=FEATURES).fingerprint == clean
    assert (
        load(delimited(row[::-1] for row in [NAMES, *ROWS]), features=FEATURES).fingerprint == clean
    )


def test_a_spec_with_no_features_infers_dates_and_text_too():
    rows = [[f"2020-01-{n + 1:02}", f"the {'very ' * n}long note", n % 2] for n in range(20)]
    features = load(delimited([["day", "note", "y"], *rows])).features
    assert [feature.type for feature in features.values()] == ["date", "text"]


def test_letter_case_matches_unless_two_names_would_collide():
    assert list(load("AGE ,Y\n1,a\n2,b\n", features={"age": "numeric"}).frame) == ["age"]
    assert column([" LOW", "High"], {"type": "ordinal", "levels": ["low", "high"]}) == [
        "LOW",
        "High",
    ]
    with pytest.raises(InputError, match="no such column"):
        load("AGE,Age,y\n1,1,a\n2,2,b\n", features={"age": "numeric"})


def test_missing_markers():
    assert column(["1.5", "?", "", "NA", "N/A", "NaN", "null", "2"]) == [1.5, *[None] * 6, 2]
    assert column(["None", "NA", "a", "?"]) == ["None", "NA", "a", None]
    assert column(["NA", "a", "?"], {"type": "nominal", "missing": ["NA"]}) == [None, "a", None]
    assert column(["0.0", "00", "3"], {"type": "numeric", "missing": [0]}) == [None, None, 3]


def test_text_that_looks_the_same():
    assert set(column(["São Paulo", "Sa\u0303o\u00a0Paulo", "\u200bSão Paulo"], "nominal")) == {
        "São Paulo"
    }
    assert column(["Oslo", "OSLO"], "nominal") == ["Oslo", "OSLO"]


def test_codes():
    assert column(["01", "1", "001"]) == ["01", "1", "001"]
    assert column(["1.0", "1", "2"], {"type": "ordinal", "levels": [1, 2]}) == ["1", "1", "2"]


def test_a_comma_is_settled_by_its_column_or_the_spec():
    assert column(["1,234", "0,5"]) == [1.234, 0.5]
    assert column(["1,234", "1,000,000"]) == [1234, 10**6]
    assert column(["1.234,5", "2"], "numeric") == [1234.5, 2]
    assert column(["1,234", "5"], "numeric", decimal=".") == [1234, 5]


@pytest.mark.parametrize(
    ("rows", "feature", "message"),
    [
        ("1,a\n12 kg,b", "numeric", "line 3, column 'x': '12 kg' is not a finite number"),
        ("1,a\n2,b\n3,a\n12 kg,b", None, "line 5, column 'x': '12 kg'"),
        ("1,a\ninf,b", "numeric", "line 3, column 'x': 'inf'"),
        ("1,a\n1e999,b", "numeric", "line 3, column 'x': '1e999' is not a finite"),
        ('5,a\n"1,234",b', "numeric", "line 3, column 'x': '1,234' could be 1234 or 1.234"),
        ('0.5,a\n0.6,a\n"0,5",b', "numeric", "line 4, column 'x': '0,5' has another decimal"),
        ("S,a\n\nXL,b", FEATURES["size"], "line 4, column 'x': 'XL' is not among the declared"),
        ("p,a\nq,b\np,a\nq,a\nr,b", "binary", "line 6, column 'x': 'r' is a third level"),
        ("p,a\nq,b", "asymmetric_binary", "set `present`"),
        (
            "1,a\n2\n3,b",
            "numeric",
            "line 3: 1 cell where 2 are expected; it stops before column 'y'",
        ),
        ("1,a\n2,b,9\n3,b", "numeric", "line 3: 3 cells where 2 are expected"),
        ("1,a\nx,y\n3,b", "numeric", "line 3, column 'x': this row repeats the header"),
        ('1,a\n2,b\n3,"b\n4,a', "numeric", "line 4: cannot split this row"),
        ("1,a\n2,a", "numeric", "only one class"),
        ("", "numeric", "no rows"),
    ],
)
def test_refusals_name_the_file_and_the_place(rows, feature, message):
    with pytest.raises(InputError) as error:
        load(f"x,y\n{rows}\n", features=feature and {"x": feature})
    assert str(error.value).startswith("t.csv")
    assert message in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_short_file_is_not_guessed_at(encoding):
    assert decode("t", "€5,é".encode(encoding)) == "€5,é"


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n名前、,a\n".encode("shift_jis"),
        b'<?xml encoding="koi8-r"?>\x81',
        "x,y\n1,a\n".encode("utf-16")[:-1],
        "x,y\n1,a\n".encode("utf-16-be"),
        b"x,y\n1,\0a\n",
    ],
)
def test_bytes_in_no_offered_encoding_are_refused(content):
    with pytest.raises(InputError, match="save it as UTF-8"):
        load(content)


def test_two_columns_of_one_name():
    with pytest.raises(InputError, match="line 1: columns 1 and 2 are both named 'x'"):
        load("x,x,y\n1,2,a\n3,4,b\n")


def test_rows_with_no_target_are_left_out_with_a_count(caplog):
    assert load("x,y\n1,0\n2,?\noops,\n4,1\n5,NA\n").lines.tolist() == [2, 5]
    assert "left out 3 rows" in caplog.text


def test_a_numeric_target_needs_bins():
    text = delimited([["x", "y"], *([n % 7, n / 4] for n in range(12))])
    with pytest.raises(InputError, match="bins: 2"):
        load(text)
    dataset = load(text, target={"column": "y", "bins": 3})
    assert dataset.task.classes == ("up to 0.75", "0.75 to 1.75", "over 1.75")
    assert dataset.y.tolist() == [0] * 4 + [1] * 4 + [2] * 4


def test_arff_as_people_write_it():
    frame = load(
        "@relation t\n@attribute 'my n'\tinteger [1,10]\n@ATTRIBUTE c { a , 'b, c' , '?' } % note\n"
        "@attribute y{p,q}\n@data\n3, 'b, c', p\n% aside\n?\t'?'\tq % why\n{1 ?, 2 q}\n{0 7}\n"
    ).frame
    assert frame[["my n", "c"]].astype(object).fillna("-").values.tolist() == [
        [3, "b, c"],
        ["-", "?"],
        [0, "-"],
        [7, "a"],
    ]


@pytest.mark.skipif(not EXTERNAL.is_dir(), reason="Weka's ARFF files are not here")
@pytest.mark.parametrize(
    ("name", "rows", "gaps"),
    [
        ("credit.a", 690, 67),
        ("anneal", 898, 0),
        ("anneal.orig", 898, 22175),
        ("zoo", 101, 0),
        ("breast.w", 699, 16),
    ],
)
def test_wekas_files(name, rows, gaps):
    table = files.read_table(EXTERNAL / f"{name}.arff", Header())
    assert len(table.lines) == rows
    assert sum(column.counts().get("", 0) for column in table.columns) == gaps


def test_limits(monkeypatch):
    with pytest.raises(InputError, match="10,001 columns"):
        load(delimited([[f"c{n}" for n in range(10_000)] + ["y"], [1] * 10_001]))
    with Path("huge.csv").open("wb") as sparse:
        sparse.truncate(2**31 + 1)
    assert "2 GB" in refusal("init", "huge.csv", "--target", "y")
    for module, content in [(files, gzip.compress(b"0" * 9999)), (workbook, xlsx([NAMES] * 99))]:
        with monkeypatch.context() as patch:
            patch.setattr(module, "MOST_BYTES", 9000)
            with pytest.raises(InputError, match="2 GB once unpacked"):
                load(content)


def test_a_workbook_with_a_codebook_and_an_error_cell(caplog):
    book, content = openpyxl.Workbook(), io.BytesIO()
    data = book.create_sheet("Data")
    for name in NAMES * 3:
        book.active.append([name, "what it means"])
    for row in [NAMES, *ROWS, ["#DIV/0!", *ROWS[0][1:]]]:
        data.append(row)
    book.save(content)
    assert len(load(content.getvalue(), features=FEATURES).y) == 6
    assert "1 cell holds a formula's error, at A7" in caplog.text
