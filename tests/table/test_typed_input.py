from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from dsnn_bench import GowerSimilarity, InputError


def test_an_arrays_columns_may_be_declared_by_number():
    rows = np.array([[0, 1], [5, 2], [10, 3]])
    assert GowerSimilarity({1: "nominal", 0: "numeric"}).fit_transform(rows)[0, 1] == 0.25


def test_a_trait_that_is_neither_present_nor_absent_is_refused():
    model = GowerSimilarity({"x": {"type": "asymmetric_binary", "present": "p"}})
    model.fit(pd.DataFrame({"x": ["p", "n"]}))
    with pytest.raises(InputError, match="'pp' is neither"):
        model.transform(pd.DataFrame({"x": ["pp"]}))


@pytest.mark.parametrize(
    "kind", [Decimal, Fraction, str, str.encode], ids=lambda kind: kind.__name__
)
def test_numbers_are_numbers_in_any_type(kind):
    cells = [f"{number:.3f}" for number in np.random.default_rng(0).normal(size=30)]
    plain, other = (pd.DataFrame({"x": [*map(to, cells), None]}) for to in (float, kind))
    expected = GowerSimilarity().fit_transform(plain)
    for trained, later in [(other, other), (other, plain), (plain, other)]:
        np.testing.assert_array_equal(GowerSimilarity().fit(trained).transform(later), expected)


TRUTHS = [
    [True, False, True],
    [1, 0, 1],
    [1.0, 0.0, 1.0],
    ["TRUE", "FALSE", "TRUE"],
    ["1", "0", "1"],
    [Decimal("1.00"), Decimal(0), Decimal(1)],
]


@pytest.mark.parametrize("feature", [None, "binary", "numeric", "asymmetric_binary"])
@pytest.mark.parametrize("trained", TRUTHS, ids=str)
def test_true_is_true_in_any_type(trained, feature):
    model = GowerSimilarity(feature and {"x": feature}).fit(pd.DataFrame({"x": trained}))
    for later in TRUTHS:
        assert model.transform(pd.DataFrame({"x": later}))[0].tolist() == [1, 0, 1]


def test_text_that_may_be_codes():
    def type_of(cells):
        return GowerSimilarity().fit(pd.DataFrame({"x": cells})).schema_.features[0].type

    many = list(map(str, range(20)))
    assert type_of(many[:5]) == type_of(pd.Categorical(many)) == "nominal"
    assert type_of([cell.zfill(3) for cell in many]) == "nominal"
    with pytest.warns(UserWarning, match="text of whole numbers, so it is numeric"):
        assert type_of(many) == "numeric"
    with pytest.warns(UserWarning, match=r"numbers but for '\?', so it is nominal"):
        assert type_of([*many, "?"]) == "nominal"
