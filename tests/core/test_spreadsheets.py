import pandas as pd
import pytest

from dsnn_bench.core.spreadsheets import from_csv, to_csv


@pytest.mark.parametrize(
    "text", ["=1+1", "'=1", "@x", "-x", "+", "-1", "NA", "007", "'a", "a,b\nc"]
)
def test_csv_text_survives(text):
    frame = pd.DataFrame({"model": [text], "n": [1]})
    assert from_csv(to_csv(frame), ["model"])["model"][0] == text
