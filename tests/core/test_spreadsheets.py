import numpy as np
import pandas as pd
import pytest

from dsnn_bench.core.spreadsheets import from_csv, to_csv


@pytest.mark.parametrize(
    "text", ["=1+1", "'=1", "@x", "-x", "+", "-1", "NA", "007", "'a", "a,b\nc"]
)
def test_csv_text_survives(text):
    frame = pd.DataFrame({"model": [text], "n": [1]})
    assert from_csv(to_csv(frame), ["model"])["model"][0] == text


def test_every_digit_of_a_float_survives():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=2000) * 10.0 ** rng.integers(-20, 20, 2000)
    assert from_csv(to_csv(pd.DataFrame({"n": numbers})), [])["n"].tolist() == numbers.tolist()
