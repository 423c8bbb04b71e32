"""A column's similarity, named by its function."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COMMAND, cli, refusal, write_spec

from dsnn_bench import GowerSimilarity, InputError, WeightedSNNClassifier, run_experiment

MODULE = """
from os.path import commonprefix


def shared_prefix(a, b):
    return len(commonprefix([a, b])) > {least}


def too_large(a, b):
    return 2


def lopsided(a, b):
    return float(a <= b)


def broken(a, b):
    return a / b
"""
WITH_SIMILARITY = {
    "SNN": {},
    "DSNN": {"hidden": 16, "learning_rate": 0.05},
    "WSNN": {},
    "SVM": {"C": 10},
    "SOM": {"size": 5, "steps": 400},
    "KNN": {"metric": "gower"},
}


@pytest.fixture(autouse=True)
def _module(tmp_path):
    (tmp_path / "measures.py").write_text(MODULE.format(least=0))


def diagnoses(rows=90, seed=0):
    """Few codes come twice, so only their first letter can tell the class."""
    rng = np.random.default_rng(seed)
    letters = rng.choice(list("ABCD"), rows)
    codes = np.char.add(letters, rng.integers(100, 400, rows).astype(str))
    frame = pd.DataFrame({"code": codes, "age": rng.normal(50, 10, rows).round()})
    frame.loc[::30, "code"] = np.nan
    return frame, np.where(np.isin(letters, ["A", "C"]), "ill", "well")


def spec_of(folder, models, function="measures.shared_prefix", **keys):
    code = {"type": "nominal"} | ({"measure": {"function": function}} if function else {})
    dataset = {"features": {"code": code, "age": "numeric"}, "reviewed": ["code"]}
    return write_spec(folder, models, *diagnoses(), dataset, **keys)


def prefix_share(a, b):
    return sum(a[:length] == b[:length] for length in range(1, 5)) / 4


def gower(function, kind="nominal", **settings):
    return GowerSimilarity({"code": {"type": kind, "measure": {"function": function}}}, **settings)


@pytest.mark.parametrize("kernel", [False, True])
def test_it_equals_the_pair_by_pair_definition_also_for_unseen_levels(kernel):
    training, new = (diagnoses(30, seed)[0][["code"]].dropna() for seed in (0, 1))
    expected = [[prefix_share(a, b) for b in training["code"]] for a in new["code"]]
    found = gower(prefix_share, kernel=kernel).fit(training).transform(new)
    np.testing.assert_allclose(found, expected, atol=1e-8)


@given(st.integers(0, 999))
def test_any_symmetric_function_gives_a_kernel(seed):
    rng = np.random.default_rng(seed)
    values = rng.random((12, 12))
    frame = pd.DataFrame({"code": rng.integers(12, size=20)})
    similarity = gower(lambda a, b: values[int(min(a, b)), int(max(a, b))], "numeric", kernel=True)
    matrix = similarity.fit(frame).transform(frame)
    assert np.linalg.eigvalsh(matrix).min() > -1e-8
    assert matrix.max() <= 1 + 1e-9


def test_it_is_called_once_for_a_pair_of_distinct_values():
    calls = Counter()

    def counted(a, b):
        calls[a, b] += 1
        return prefix_share(a, b)

    frame, y = diagnoses(200)
    frame["code"] = frame["code"].str[:2]
    features = {"code": {"type": "nominal", "measure": {"function": counted}}}
    WeightedSNNClassifier(features, random_state=0).fit(frame, y).predict(frame)
    assert set(calls.values()) == {1}
    assert len(calls) <= frame["code"].nunique() ** 2


def test_every_model_of_similarity_learns_from_it(tmp_path):
    own, plain = (
        run_experiment(spec_of(tmp_path, WITH_SIMILARITY, function)).summary["accuracy"]
        for function in ("measures.shared_prefix", None)
    )
    assert own.min() > 80 > 65 > plain.max()


def test_an_edit_trains_again_only_the_fits_that_call_it(tmp_path):
    models = {
        "Gower": {"model": "knn", "metric": "gower"},
        "Age": {"model": "knn", "metric": "gower", "columns": ["age"]},
        "KNN": {},
        "Linear": {},
    }
    spec, runs = spec_of(tmp_path, models), []
    for least in (0, 0, 3):
        Path("measures.py").write_text(MODULE.format(least=least))
        runs.append(run_experiment(spec))
    assert [results.run["timings"]["computed"] for results in runs] == [12, 0, 3]
    before, _, after = (results.summary["accuracy"] for results in runs)
    assert (before != after).tolist() == [True, False, False, False]


def test_from_python_it_may_be_the_function_itself(tmp_path):
    spec = json.loads(spec_of(tmp_path, {"KNN": {"metric": "gower"}}).read_text())
    spec["dataset"]["features"]["code"]["measure"]["function"] = lambda a, b: a[0] == b[0]
    assert run_experiment(spec).summary["accuracy"].item() > 90
    with pytest.raises(InputError, match="the function itself"):
        gower("measures.shared_prefix").fit(diagnoses()[0])


def test_the_model_loads_only_under_trust_and_knows_new_codes(tmp_path):
    spec = spec_of(tmp_path, {"WSNN": {}, "Linear": {}})
    new, truth = diagnoses(40, seed=1)
    new.to_csv("new.csv", index=False)
    trust = ["--trust", "measures.shared_prefix"]
    assert (
        " ".join(trust)
        in cli("fit", spec, "--model", "WSNN", "--include-rows", "-o", "m.skops").stderr
    )
    assert " ".join(trust) in " ".join(cli("check", "m.skops").stdout.split())
    assert " ".join(trust) in refusal("predict", "m.skops", "new.csv")
    words = ["predict", "m.skops", "new.csv", "--explain", "-o", "out.csv", *trust]
    subprocess.run([*COMMAND, *words], check=True)
    assert np.mean(pd.read_csv("out.csv")["prediction"] == truth) > 0.9
    Path("measures.py").write_text(MODULE.format(least=30))
    edited = subprocess.run([*COMMAND, *words], capture_output=True, text=True)
    assert "is now 0, but was 1 in training" in edited.stderr

    cli("fit", spec, "--model", "Linear", "-o", "linear.skops")
    cli("predict", "linear.skops", "new.csv")


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        ("too_large", "is 2; a similarity must be from 0 to 1"),
        ("lopsided", "must be symmetric"),
        ("broken", "failed with TypeError"),
        ("shared_prefx", "did you mean 'shared_prefix'"),
    ],
)
def test_a_function_that_is_no_similarity_is_refused_before_training(tmp_path, function, problem):
    message = refusal("run", spec_of(tmp_path, {"SNN": {}}, f"measures.{function}"))
    assert "dataset.features.code.measure" in message
    assert problem in message
