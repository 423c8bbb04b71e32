import numpy as np
import pandas as pd
import pytest

from dsnn_bench.core.fingerprint import fingerprint


@pytest.mark.parametrize(
    "value", [object(), len, {1, 2}, pd.Series(range(999)), np.array(["a", None]), [{"a": int}]]
)
def test_a_value_of_unknown_content_is_refused(value):
    with pytest.raises(TypeError, match="cannot fingerprint"):
        fingerprint(value)


def test_only_equal_content_has_an_equal_fingerprint():
    long = np.zeros(9999)
    values = [
        None,
        1,
        1.0,
        "1",
        b"1",
        True,
        [1],
        [[1]],
        {"1": 1},
        long,
        long + np.eye(1, 9999, 50)[0],
    ]
    assert len(set(map(fingerprint, values))) == len(values)
    assert fingerprint({"a": 1, "b": long}) == fingerprint({"b": long.copy(), "a": 1})
