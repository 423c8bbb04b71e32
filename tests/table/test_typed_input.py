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
