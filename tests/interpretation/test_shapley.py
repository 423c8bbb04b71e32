from itertools import permutations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dsnn_bench.interpretation.shapley import choose_references, shapley_values
from dsnn_bench.table.table import Table


def pairwise(table):
    a, b, c, _ = np.nan_to_num(table.values, nan=5).T
    return np.column_stack([a * b + np.sin(c), b * c - a])


def by_definition(row, output, references):
    values, orders = np.zeros(4), list(permutations(range(4)))
    for order in orders:
        mixed = references.values.copy()
        for column in order:
            before = pairwise(Table.of_numbers(mixed))[:, output].mean()
            mixed[:, column] = row[column]
            values[column] += pairwise(Table.of_numbers(mixed))[:, output].mean() - before
    return values / len(orders)


@settings(max_examples=15)
@given(st.integers(0, 999))
def test_values_are_exact_where_columns_interact_in_pairs(seed):
    rng = np.random.default_rng(seed)
    table, references = map(Table.of_numbers, rng.choice([0, 1, 2.5, np.nan], size=(2, 4, 4)))
    outputs = rng.integers(2, size=4)
    expected = [by_definition(*row, references) for row in zip(table.values, outputs, strict=True)]
    found = shapley_values(pairwise, table, outputs, references, np.arange(3))
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_references_have_the_tables_proportions():
    rng = np.random.default_rng(0)
    levels, y = rng.permutation(600) % 3, rng.permutation(600) < 150
    table = Table.of_numbers(np.column_stack([levels, y]))
    chosen = choose_references(table, y, lambda a, b: 1.0 * (a.values[:, :1] == b.values[:, 0]))
    assert np.bincount(chosen.values[:, 0].astype(int)).tolist() == [8, 8, 8]
    assert chosen.values[:, 1].sum() == 6
