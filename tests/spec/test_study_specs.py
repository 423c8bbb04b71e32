import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, refusal

from dsnn_bench import InputError
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import load_spec

STUDY = """\
cv: {folds: 3, repeats: 1}
models: {KNN: {}, Linear: {}}
datasets:
  - servo
  - {path: visits.2020.csv, target: y}
  - name: grouped
    path: visits.2020.csv
    target: y
    cv: {group: ward}
    imputation: mean
    models: {KNN: {neighbors: 3}, RF: {}}
    reported: {mean: {RF: 50}}
"""


def write(text=STUDY):
    rows = "".join(f"{n * 7 % 11},{n % 5},{n % 2}\n" for n in range(30))
    Path("visits.2020.csv").write_text("age,ward,y\n" + rows)
    Path("s.yaml").write_text(text)
    return "s.yaml"


def test_an_entry_adds_to_what_the_study_sets():
    study = load_spec(Request(write()))
    servo, plain, grouped = (experiment.spec for experiment in study.experiments)
    assert [study.name, servo.name, plain.name] == ["s", "servo", "visits.2020"]
    assert (plain.cv.group, plain.imputation, plain.reported) == (None, ("none",), {})
    assert (grouped.cv.folds, grouped.cv.group, grouped.imputation) == (3, "ward", ("mean",))
    assert grouped.models == {"KNN": {"neighbors": "3"}, "Linear": {}, "RF": {}}
    assert "s: 21 fits on 3 datasets" in cli("check", "s.yaml").stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Linear: {}", "Linaer: {}", "line 2: models.Linaer: unknown model"),
        ("name: grouped", "name: Servo", "line 6: datasets.2: the name 'Servo' is taken"),
        ("name: grouped", "name: comparison", "is taken"),
        ("name: grouped", "name: ../up", "line 6: datasets.2.name: '../up' cannot name a folder"),
        ("imputation:", "imputaton:", "line 10: datasets.2.imputaton: unknown key"),
        ("- servo", "- [servo]", "line 4: datasets.0: expected a dataset file"),
        ("datasets:", "dataset: pima\ndatasets:", "either `dataset` or `datasets`"),
        ("datasets:", "reported: {none: {KNN: 5}}\ndatasets:", "move them to its entry"),
        ("datasets:", "datasets: []\nimputation:", "expected a list"),
        ("datasets:", "name: a/b\ndatasets:", "line 3: name: 'a/b' cannot name a folder"),
    ],
)
def test_a_fault_of_the_whole_study_is_told_once_and_nothing_runs(old, new, message):
    assert refusal("run", write(STUDY.replace(old, new))).count(message) == 1
    assert not Path("results").exists()


def test_check_shows_the_good_datasets_and_names_the_bad():
    result = cli("check", write(STUDY.replace("group: ward", "group: wart")), status=2)
    assert "on 2 datasets" in result.stdout
    assert "left out grouped: s.yaml, line 9: datasets.2.cv.group: " in result.stderr


def test_options_that_need_one_dataset():
    spec, fit = write(), ("--model", "KNN", "-o", "m.skops")
    assert "choose it with --datasets" in refusal("check", spec, "--data", "visits.2020.csv")
    cli("check", spec, "--data", "visits.2020.csv", "--datasets", "grouped")
    assert "one of: servo, visits.2020, grouped" in refusal("fit", spec, *fit)
    cli("fit", spec, *fit, "--datasets", "servo", "--include-rows")
    assert "did you mean 'servo'?" in refusal("check", spec, "--datasets", "sevro")
    assert "needs a study" in refusal("check", "pima", "--datasets", "pima")


@given(
    st.integers(0, len(STUDY)),
    st.integers(0, 12),
    st.text("{}[]:,-&*!|>'\"%#\n 0a.~\\\0", max_size=4),
)
def test_a_mangled_study_loads_or_gets_our_error(start, cut, noise):
    with suppress(InputError):
        assert load_spec(Request(write(STUDY[:start] + noise + STUDY[start + cut :]))).fit_count


values = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from(["", ".", "motor", "servo", "x" * 300]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("motor"), inner),
    max_leaves=3,
)


@given(st.sampled_from(["name", "extends", "path", "features", "ignore", "cv", "models"]), values)
def test_any_value_in_an_entry_loads_or_gets_our_error(key, value):
    study = {"models": {"KNN": {}}, "datasets": [{"extends": "servo", key: value}]}
    with suppress(InputError):
        assert load_spec(Request(write(json.dumps(study)))).fit_count
