"""What pandas and `csv` write reads back equal, and so do Weka's and Excel's finer points."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import CASES, cli, experiment_of, refusal, write_spec

from dsnn_bench.ingest.readers.files import read_table
from dsnn_bench.ingest.readers.layout import Header

NAMES = ["first", "second", "third"]
KNN = {"KNN": {"neighbors": 1}}


def cells_of(content, expected=NAMES):
    Path("t").write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_table(Path("t"), Header(expected=expected))
    return [table.names, *map(list, zip(*(c.texts() for c in table.columns), strict=True))]


def by_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def by_pandas(rows, delimiter, **dialect):
    return pd.DataFrame(rows[1:], columns=rows[0]).to_csv(index=False, sep=delimiter, **dialect)


texts = st.text("ab1é ,;|\t\n\"'\\#%", max_size=6).map(str.strip)
dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t| "),
        "quotechar": st.sampled_from("\"'"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
    }
)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(texts, texts), max_size=6),
    dialects,
    st.sampled_from([by_csv, by_pandas]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_text_in_any_dialect_reads_back_equal(pairs, dialect, write, encoding):
    if dialect["quoting"] == csv.QUOTE_MINIMAL:
        # A bare cell that starts with the other kind of quote reads as well in the other dialect.
        other = "'" if dialect["quotechar"] == '"' else '"'
        pairs = [
            [f"a{cell}" if cell.startswith(other) else cell for cell in pair] for pair in pairs
        ]
        if dialect["delimiter"] == " ":  # where spaces part the cells, so do bare tabs
            pairs = [[cell.replace("\t", " ") for cell in pair] for pair in pairs]
    if dialect["quotechar"] == "'":  # the limits that the docs give them
        assume(dialect["delimiter"] != " ")
        pairs = [[cell.replace("\n", " ") for cell in pair] for pair in pairs]
    rows = [NAMES, *([a, n + 0.5, b] for n, (a, b) in enumerate([("p", "q"), *pairs]))]
    assert cells_of(write(rows, **dialect).encode(encoding)) == [list(map(str, r)) for r in rows]


@settings(max_examples=25)
@given(
    st.lists(st.floats(allow_infinity=False) | st.integers(-(10**9), 10**9), max_size=8),
    st.sampled_from(",;\t| "),
    st.sampled_from(".,"),
)
def test_any_numbers_that_pandas_writes_read_back_equal(numbers, separator, decimal):
    frame = pd.DataFrame({"x": [0.5, 2, 3, 4, *numbers]}, dtype=float)
    spec = write_spec(
        Path(), KNN, frame, frame.index % 2, {"features": {"x": "numeric"}}, cv={"folds": 2}
    )
    frame.assign(y=frame.index % 2).to_csv("data.csv", sep=separator, decimal=decimal, index=False)
    pd.testing.assert_frame_equal(experiment_of(spec).dataset.frame, frame, check_exact=True)


def test_a_space_after_a_quote_within_a_cell():
    assert cells_of('first,second\n"say ""hi"" , ok" ,1\n')[1] == ['say "hi" , ok', "1"]


def test_columns_that_are_lined_up_may_hold_single_spaces():
    text = "first  second    third\n1      New York  a\n2      Le Mans   b\n"
    assert cells_of(text) == [NAMES, ["1", "New York", "a"], ["2", "Le Mans", "b"]]


def test_single_quotes():
    text = (CASES / "single_quotes.csv").read_text()
    assert cells_of(text, ["y"]) == cells_of(text.replace("'", ""), ["y"])


@pytest.mark.parametrize(
    "cells", [["'tis", "dogs'", "a"], ["'007", "'008", "a"], ["'a'", "b", "c"]]
)
def test_apostrophes_are_not_quotes(cells):
    rows = [NAMES, *(["1", cell, "2"] for cell in cells)]
    assert cells_of(by_csv(rows)) == rows


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ((CASES / "one_bad_byte.csv").read_bytes(), "line 11: a byte here is not text"),
        ("x,y\nRené,a\nZoë,b\n".encode() + b"\xe9,a\n", "line 4: a byte here is not text in utf-8"),
        (b"x,y\n", "a header at line 1 but no rows"),
        (b'x,y\n1,a\n"' + b"long " * 30_000 + b'",b\n', "line 3: a cell is too long"),
        ((CASES / "two_headers.csv").read_bytes(), "line 2: this looks like a second row of"),
        (b"x,z,y\nyears,2019,Answer\n" + b"1,2,a\n3,4,b\n" * 5, "line 2: this looks like a second"),
        (b"x,y\nWhere?,Why?\nQID1,QID2\n" + b"p,a\nq,b\n" * 5, "line 2: this looks like a second"),
    ],
    ids=range(7),
)
def test_the_true_cause_and_the_line(content, words):
    spec = write_spec(Path(), KNN, pd.DataFrame({"x": [1]}), [1])
    Path("data.csv").write_bytes(content)
    assert words in refusal("init", "data.csv", "--target", "y")
    assert words in refusal("check", spec)


def test_a_row_of_units_has_no_target_and_is_left_out():
    spec = write_spec(Path(), KNN, pd.DataFrame({"x": [1]}), [1])
    Path("data.csv").write_text(
        "u,v,y\nkg,cm,\n" + "".join(f"{n}.5,{n % 3},{n % 2}\n" for n in range(9))
    )
    assert experiment_of(spec).dataset.frame["u"].sum() == 40.5


def test_a_named_encoding_holds_from_init_to_predict():
    text = "miasto,y\n" + "Łódź,żółty\nGdańsk,biały\n" * 9
    Path("t.csv").write_bytes(text.encode("cp1250"))
    Path("unicode.csv").write_bytes(text.encode())
    Path("iso.csv").write_bytes(text.encode("iso-8859-2"))
    cli("init", "t.csv", "--target", "y", "--encoding", "cp1250", "-o", "spec.yaml")
    assert experiment_of("spec.yaml").dataset.task.classes == ("biały", "żółty")
    cli("fit", "spec.yaml", "--model", "KNN", "-o", "m.skops", "--include-rows", "--jobs", 1)
    for words in (["t.csv"], ["unicode.csv"], ["iso.csv", "--encoding", "ISO-8859-2"]):
        found = cli("predict", "m.skops", *words, "--keep", "miasto")
        assert (found.stdout.splitlines()[1][:10], found.stderr) == ("Łódź,żółty", "")
    assert "unknown encoding 'polish'" in refusal(
        "predict", "m.skops", "t.csv", "--encoding", "polish"
    )


@pytest.mark.parametrize("encoding", ["shift_jis", "GBK", "utf-16-le", "Big5"])
def test_other_named_encodings(encoding):
    spec = write_spec(Path(), KNN, pd.DataFrame({"x": [1]}), [1], {"encoding": encoding})
    Path("data.csv").write_bytes(("名,y\n" + "山,大\n川,小\n" * 3).encode(encoding))
    assert experiment_of(spec).dataset.task.classes == ("大", "小")


def test_arff_weights_comments_and_escapes():
    head = "@relation t\n@attribute n real% why\n@attribute s string\n@attribute y {p,q}\n@data\n"
    rows = ["1,'a\\tb',p,{5}", "2,'50% \\'x\\'',q% note", "{0 3, 1 c, 2 q}, {0.5}", "4 d p {2}"]
    assert cells_of(head + "\n".join(rows))[1:] == [
        ["1", "a\tb", "p"],
        ["2", "50% 'x'", "q"],
        ["3", "c", "q"],
        ["4", "d", "p"],
    ]
    spec = write_spec(Path(), KNN, pd.DataFrame({"x": [1]}), [1], cv={"folds": 2})
    Path("data.csv").write_text(head + "\n".join(rows))
    said = refusal("check", spec)
    assert "weights, which are not used" in said
    assert "reviewed: [data.csv]" in said


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_merged_cells_and_a_longer_hidden_sheet():
    book = openpyxl.Workbook()
    for row in [
        ["A title"],
        NAMES,
        ["north", 1, "p"],
        [None, 2, "q"],
        ["south", 3],
        ["Note:", "A footnote"],
    ]:
        book.active.append(row)
    for cells in ("A1:C1", "A3:A4", "B5:C5", "B6:C6"):
        book.active.merge_cells(cells)
    hidden = book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    for row in [NAMES, *[[0, 0, 0]] * 20]:
        hidden.append(row)
    assert cells_of(saved(book))[1:] == [
        ["north", "1", "p"],
        ["north", "2", "q"],
        ["south", "3", "3"],
        ["Note:", "A footnote", ""],
    ]


def test_a_workbooks_numbers_need_no_decimal_mark():
    book = openpyxl.Workbook()
    for row in [["x", "y"], [1.234, "a"], ["2,5", "b"], [3, "a"], [4, "b"]]:
        book.active.append(row)
    Path("t.xlsx").write_bytes(saved(book))
    dataset = {"path": "t.xlsx", "target": "y", "decimal": ","}
    Path("s.yaml").write_text(json.dumps({"dataset": dataset, "cv": {"folds": 2}, "models": KNN}))
    assert experiment_of("s.yaml").dataset.frame["x"].tolist() == [1.234, 2.5, 3, 4]


@pytest.mark.parametrize(
    ("attribute", "cell"), [("s string", "10% off"), ("fat% real", "3"), ("c {5%,5%_up}", "5%_up")]
)
def test_a_percent_sign_that_an_arff_writer_left_bare(attribute, cell):
    text = f"@relation t\n@attribute n real\n@attribute {attribute}\n@data\n1,{cell}\n"
    assert cells_of(text) == [["n", attribute.split()[0]], ["1", cell]]


def test_apostrophes_that_show_only_far_down():
    rows = [NAMES, *(["1", cell, "2"] for cell in ["'Gala'", "'Cox'", *["a"] * 250, "'t Hart"])]
    assert cells_of(by_csv(rows)) == rows


def test_a_first_row_of_rare_levels_is_data():
    frame = pd.DataFrame({"mouth": ["bill", *["beak", "teeth"] * 6]})
    spec = write_spec(Path(), KNN, frame, ["monotreme", *["bird", "mammal"] * 6])
    assert len(experiment_of(spec).dataset.y) == 13
