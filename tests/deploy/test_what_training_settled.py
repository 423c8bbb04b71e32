from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import CASES, cli, refusal, write_spec

from dsnn_bench import load_model

KNN = {"KNN": {"neighbors": 1}}


def fit(spec):
    cli("fit", spec, "--model", "KNN", "-o", "m.skops", "--include-rows", "--jobs", 1)


def predicted(text):
    Path("new.csv").write_text(text)
    return cli("predict", "m.skops", "new.csv")


def test_a_thousands_mark():
    fit(CASES / "thousands.yaml")
    plain = predicted("income\n45000\n").stdout
    assert cli("predict", "m.skops", CASES / "thousands_new.csv").stdout == plain
    Path("new.csv").write_text("income;other\n45,000;0,5\n")
    assert "could be 45000 or 45" in refusal("predict", "m.skops", "new.csv")


@pytest.mark.parametrize(
    ("cells", "later", "expected"),
    [
        (["1,5", "2,5", "1500", "2500"], "1,500", "a"),
        (["1,5", "2,5", "1.500", "2.500"], "1.500", "b"),
        (["1.5", "2.5", "1,500", "2,500"], "1,500", "b"),
    ],
)
def test_either_mark_in_a_file_a_frame_and_a_test_file(cells, later, expected):
    rows = pd.DataFrame({"x": [later]})
    rows.assign(y=expected).to_csv("test.csv", index=False)
    frame, cv = pd.DataFrame({"x": cells}), {"folds": 2}
    fit(spec := write_spec(Path(), KNN, frame, list("aabb"), {"test": "test.csv"}, cv=cv))
    assert predicted(rows.to_csv(index=False)).stdout.splitlines()[1][0] == expected
    assert load_model("m.skops").predict(rows).tolist() == [expected]
    cli("run", spec, "--jobs", 1)
    assert pd.read_csv("results/spec/summary.csv")["test_accuracy"][0] == 100


def test_levels_that_an_arff_file_declared():
    head = "@relation t\n@attribute s {low,medium,high,'very high'}\n@attribute c {'?',k}\n"
    rows = "low,'?',p\nmedium,k,q\nhigh,k,q\nlow,k,q\n" * 3
    spec = write_spec(Path(), KNN, pd.DataFrame({"x": [1]}), [1])
    Path("data.csv").write_text(f"{head}@attribute y {{p,q}}\n@data\n{rows}")
    fit(spec)
    found = predicted("s,c\nlow,?\nvery high,k\n").stdout.splitlines()
    assert [line[0] for line in found[1:]] == ["p", "q"]


@pytest.mark.parametrize("trained", [[False, True], [0, 1], ["no", "yes"]])
def test_a_saved_model_takes_any_type_that_says_the_same(trained):
    fit(write_spec(Path(), KNN, pd.DataFrame({"x": trained * 6}), list("ab") * 6))
    for later in ([False, True], [0.0, 1.0], ["FALSE", "TRUE"], [Decimal("0.000"), Decimal(1)]):
        found = load_model("m.skops").predict(pd.DataFrame({"x": later}))
        np.testing.assert_array_equal(found, ["a", "b"])


def test_a_percent_sign_that_is_gone():
    fit(write_spec(Path(), KNN, pd.DataFrame({"x": ["10%", "85%", "12.5%"] * 4}), list("ab") * 6))
    assert predicted("x\n85%\n").stderr == ""
    assert "only the training file's numbers have a percent sign" in predicted("x\n0.85\n").stderr
