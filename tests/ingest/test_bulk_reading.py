"""What reads many cells at once, beside the obvious way of reading each."""

import csv
import io
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.levels import loosely, saying
from dsnn_bench.ingest.numbers import TypedNumber, read_each, read_number
from dsnn_bench.ingest.readers import layout
from dsnn_bench.ingest.readers.delimited import split_rows


def made_of(*parts, most=4):
    return st.lists(st.sampled_from(parts), max_size=most).map("".join)


NEAR_TWINS = made_of("a", "A", "é", "語", " ", "\n", most=2)
NEAR_NUMBERS = made_of(*"017.,-+ e'\u2212", "000", "e999", "nan", "inf", "_", "\u0663", most=6)
NEAR_MARKERS = made_of("na", "NA", "-9", ".0", "0", " ", "?", "ß", "SS", "\n", most=3)


@given(st.lists(st.lists(NEAR_TWINS, min_size=2, max_size=4), min_size=1))
def test_equal_cells_are_one_value_across_the_batches_that_they_are_stored_in(monkeypatch, rows):
    monkeypatch.setattr(layout, "_CELLS_A_BATCH", 5)
    column = layout.Grid.of_text(enumerate(rows)).column(1)
    cells = [row[1].strip() for row in rows]
    assert column.texts().tolist() == cells
    assert list(column.counts().items()) == Counter(cells).most_common()


@given(st.lists(NEAR_NUMBERS | st.floats().map(TypedNumber)), st.sampled_from(".,"))
def test_numbers_read_together_as_they_do_alone(cells, decimal):
    alone = np.array([read_number(cell, decimal) for cell in cells], dtype=float)
    np.testing.assert_array_equal(read_each(cells, decimal), alone)


@given(st.lists(NEAR_MARKERS), st.lists(NEAR_MARKERS, max_size=3))
def test_one_search_finds_every_cell_that_says_a_text(cells, texts):
    meant = set(map(loosely, texts))
    assert saying(cells, texts) == [i for i, cell in enumerate(cells) if loosely(cell) in meant]


def long_text(count):
    """A header and so many rows, some of several lines. Then the rows, with their first lines."""
    rng, text, rows = np.random.default_rng(count), io.StringIO(), []
    for index in range(count + 1):
        cells = [f"row {index}", "\n".join(["word"] * rng.choice([1, 2, 3], p=[0.9, 0.05, 0.05]))]
        rows.append((text.getvalue().count("\n") + 1, cells))
        csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue(), rows


@pytest.mark.parametrize("count", [198, 400])
def test_rows_keep_their_lines_though_cells_span_several(count):
    text, rows = long_text(count)
    assert list(split_rows("t.csv", text, [])[0]) == rows
    with pytest.raises(InputError, match=f"line {len(text.splitlines()) + 1}: cannot split"):
        split_rows("t.csv", text + 'last,"never closed\n', [])
