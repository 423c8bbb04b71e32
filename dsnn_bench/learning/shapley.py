"""Shapley values of a prediction, from walks that turn a reference row into the row, cell by cell.

Each walk's steps add up to the whole change, so the values do so exactly, however few the walks.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints, row_blocks
from dsnn_bench.core.seeds import generator
from dsnn_bench.table.table import Table

_REFERENCES, _CANDIDATES = 24, 1000
_ROWS_SCORED_AT_ONCE = 2048


def choose_references(
    shuffled: Table, y: Array, similarity: Callable[[Table, Table], Floats]
) -> Table:
    """A few rows that stand for all, in their cells and their classes.

    By kernel herding: each is the most like the table, and the least like those chosen before it.
    """
    candidates, classes = shuffled.take(slice(_CANDIDATES)), y[:_CANDIDATES]
    alike = similarity(candidates, candidates) + (classes[:, None] == classes) / 2
    wanted, covered = alike.mean(axis=0), np.zeros(len(alike))
    chosen: list[int] = []
    for count in range(1, min(_REFERENCES, len(alike)) + 1):
        lack = (count * wanted - covered).round(9)
        lack[chosen] = -np.inf
        chosen.append(int(lack.argmax()))
        covered += alike[chosen[-1]]
    return candidates.take(np.array(chosen))


def shapley_values(
    score: Callable[[Table], Floats], table: Table, outputs: Ints, references: Table, columns: Ints
) -> Floats:
    """Each cell's share of its row's score, less the references' mean score.

    `outputs` says which of the scores is each row's. `columns` are all those that `score` reads.
    The parts of a date or a text change in one step, so they get one value together.
    """
    source_of, sources = table.sources()
    values, starts = np.zeros((len(table), len(sources))), score(references)
    for index, order in _walks(len(references), np.unique(source_of[columns])):
        reference = references.values[index]
        taken = np.zeros((len(order), len(sources)), dtype=bool)  # after each step
        taken[:, order] = np.tri(len(order), dtype=bool)
        taken = taken[:, source_of]
        for block in row_blocks(len(table), len(order), _ROWS_SCORED_AT_ONCE):
            cells, output = table.values[block], outputs[block]
            same = (cells == reference) | np.isnan(cells) & np.isnan(reference)
            differs = table.by_source(~same) > 0
            row, step = np.nonzero(differs[:, order])  # the other steps change nothing
            if not len(row):
                continue
            mixed = replace(table, values=np.where(taken[step], cells[row], reference))
            after = score(mixed)[np.arange(len(row)), output[row]]
            is_first = np.diff(row, prepend=-1) > 0
            before = np.where(is_first, starts[index, output[row]], np.roll(after, 1))
            values[block][row, order[step]] += after - before
    return values / (2 * len(references))


def _walks(references: int, columns: Ints) -> Iterator[tuple[int, Ints]]:
    """Each order and its reverse, which shares out an interaction of two columns exactly."""
    rng = generator("walks")
    for index in range(references):
        order = rng.permutation(columns)
        yield from [(index, order), (index, order[::-1])]
