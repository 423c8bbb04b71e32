"""What reads many cells at once, beside the obvious way of reading each."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.levels import indices_matching, loosely
from dsnn_bench.ingest.numbers import TypedNumber, read_each, read_number
from dsnn_bench.ingest.readers.delimited import split_rows
from dsnn_bench.ingest.readers.grid import Grid, PackedTexts


def made_of(*parts, most=4):
    return st.lists(st.sampled_from(parts), max_size=most).map("".join)


# Texts are compared eight bytes at a time, so these agree up to a word's edge, or beyond it.
NEAR_TWINS = made_of("abcdefg", "abcdefgh", "a", "h", "é", "語", "\n")
NEAR_NUMBERS = made_of(*"017.,-+ e'\u2212", "000", "e999", "nan", "inf", "_", "\u0663", most=6)
NEAR_MARKERS = made_of("na", "NA", "-9", ".0", "0", " ", "?", "ß", "SS", "\n", most=3)


@given(st.lists(st.lists(NEAR_TWINS), min_size=1), st.randoms())
def test_packed_texts_come_back_and_only_equal_ones_share_a_code(pieces, random):
    texts = [text for piece in pieces for text in piece]
    indices = np.array(random.sample(range(len(texts)), len(texts) * 3 // 4), dtype=int)
    packed, chosen = PackedTexts.of(pieces), [texts[index] for index in indices]
    assert packed.strings(indices) == chosen
    assert packed.codes(indices).tolist() == list(map(list(dict.fromkeys(chosen)).index, chosen))


@given(st.lists(st.lists(st.sampled_from(["", " ", "a", "é"]), max_size=4)))
def test_a_rows_filled_width_ends_at_its_last_filled_cell(rows):
    filled = [[place for place, cell in enumerate(row, 1) if cell.strip()] for row in rows]
    expected = [max(places, default=0) for places in filled]
    assert Grid.of_sheet(rows).filled_widths.tolist() == expected


@given(st.lists(NEAR_NUMBERS | st.floats().map(TypedNumber)), st.sampled_from(".,"))
def test_numbers_read_together_as_they_do_alone(cells, decimal):
    alone = np.array([read_number(cell, decimal) for cell in cells], dtype=float)
    np.testing.assert_array_equal(read_each(cells, decimal), alone)


@given(st.lists(NEAR_MARKERS), st.lists(NEAR_MARKERS, max_size=3))
def test_one_search_finds_every_cell_that_says_a_text(cells, texts):
    meant = set(map(loosely, texts))
    assert indices_matching(cells, texts) == [
        i for i, cell in enumerate(cells) if loosely(cell) in meant
    ]


def long_text(count):
    """A header and so many rows, some of several lines. Then the rows, with their first lines."""
    rng, text, rows = np.random.default_rng(count), io.StringIO(), []
    for index in range(count + 1):
        cells = [f"row {index}", "\n".join(["word"] * rng.choice([1, 2, 3], p=[0.9, 0.05, 0.05]))]
        rows.append((text.getvalue().count("\n") + 1, cells))
        csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue(), rows


@pytest.mark.parametrize("count", [198, 199, 200, 399])
def test_rows_keep_their_lines_across_the_blocks_that_they_are_read_in(count):
    text, rows = long_text(count)
    assert list(split_rows("t.csv", text, [])[0]) == rows
    with pytest.raises(InputError, match=f"line {len(text.splitlines()) + 1}: cannot split"):
        split_rows("t.csv", text + 'last,"never closed\n', [])
