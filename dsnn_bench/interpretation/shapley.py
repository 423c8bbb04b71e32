"""Shapley values of a prediction, from walks that turn a reference row into the row, cell by cell.

Each walk's steps add up to the whole change, so the values do so exactly, however few the walks.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints, row_blocks
from dsnn_bench.core.seeds import generator
from dsnn_bench.table.table import Table

REFERENCES = 24
_CANDIDATES = 1000
"""The references are chosen among this many of the shuffled training rows."""
_ROWS_SCORED_AT_ONCE = 2048


def choose_references(
    shuffled: Table, y: Array, similarity: Callable[[Table, Table], Floats]
) -> Table:
    """Choose a few rows that represent the whole table, in both their cells and their classes.

    The method is kernel herding: each new row is as similar as possible to the table, and as
    dissimilar as possible to the rows already chosen.
    """
    candidates, classes = shuffled.take(slice(_CANDIDATES)), y[:_CANDIDATES]
    kernel = similarity(candidates, candidates) + (classes[:, None] == classes) / 2
    mean_similarity, similarity_to_chosen = kernel.mean(axis=0), np.zeros(len(kernel))
    chosen: list[int] = []
    for count in range(1, min(REFERENCES, len(kernel)) + 1):
        gain = (count * mean_similarity - similarity_to_chosen).round(9)
        gain[chosen] = -np.inf
        chosen.append(int(gain.argmax()))
        similarity_to_chosen += kernel[chosen[-1]]
    return candidates.take(np.array(chosen))


def shapley_values(
    score: Callable[[Table], Floats], table: Table, outputs: Ints, references: Table, columns: Ints
) -> Floats:
    """Split each row's score, less the references' mean score, among the row's cells.

    `outputs` gives, for each row, the output of `score` to explain. `columns` are all those that
    `score` reads. The parts of a date or a text change in one step, so they share one value.
    """
    source_of, sources = table.sources()
    values = np.zeros((len(table), len(sources)))
    reference_scores = score(references)
    for index, order in _walks(len(references), np.unique(source_of[columns])):
        reference = references.values[index]
        # For each step, this marks the columns that hold the row's cell and not the reference's.
        from_row = np.zeros((len(order), len(sources)), dtype=bool)
        from_row[:, order] = np.tri(len(order), dtype=bool)
        from_row = from_row[:, source_of]
        for block in row_blocks(len(table), len(order), _ROWS_SCORED_AT_ONCE):
            cells, output = table.values[block], outputs[block]
            same = (cells == reference) | np.isnan(cells) & np.isnan(reference)
            differs = table.by_source(~same) > 0
            # Only the steps at which the row differs from the reference can change the score.
            row, step = np.nonzero(differs[:, order])
            if not len(row):
                continue
            mixed = replace(table, values=np.where(from_row[step], cells[row], reference))
            after = score(mixed)[np.arange(len(row)), output[row]]
            is_first = np.diff(row, prepend=-1) > 0
            before = np.where(is_first, reference_scores[index, output[row]], np.roll(after, 1))
            values[block][row, order[step]] += after - before
    return values / (2 * len(references))


def exact_shapley_values(
    score: Callable[[Table], Floats], table: Table, outputs: Ints, references: Table
) -> Floats:
    """Do as `shapley_values` does, by scoring every set of columns. That suits only a few."""
    rows, columns = table.values.shape
    values = np.zeros((rows, columns))
    for from_row in itertools.product([False, True], repeat=columns):
        mixed = np.where(from_row, table.values[:, None], references.values).reshape(-1, columns)
        scores = score(replace(table, values=mixed)).reshape(rows, len(references), -1)
        worth = scores.mean(axis=1)[np.arange(rows), outputs]
        for column, is_in in enumerate(from_row):
            weight = 1 / (columns * math.comb(columns - 1, sum(from_row) - is_in))
            values[:, column] += weight * worth if is_in else -weight * worth
    return values


def _walks(references: int, columns: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each reference's index twice: with a random order of the columns, and its reverse.

    Walking both ways splits an interaction of two columns exactly between them.
    """
    rng = generator("walks")
    for index in range(references):
        order = rng.permutation(columns)
        yield from [(index, order), (index, order[::-1])]
