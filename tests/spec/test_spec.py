import json
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, cli, experiment_of, mixed_frame, refusal, write_spec

from dsnn_bench import InputError
from dsnn_bench.spec.spec_files import bundled_specs

SPEC = """\
name: t
dataset:
  path: t.csv
  target: y
  features:
    age: numeric
    flag: {type: ordinal, levels: [no, yes]}
imputation: mean
cv: {folds: 2, repeats: 1}
metrics: [accuracy]
models:
  SNN: {prototypes: [2, 50%]}
reported: {mean: {SNN: 70}}
"""
MODEL = "SNN: {prototypes: [2, 50%]}"


def write(text, levels=("no", "yes")):
    rows = [f"{n},{levels[n % 3 % len(levels)]},{n % 2}" for n in range(12)]
    Path("t.csv").write_text("\n".join(["age,flag,y", *rows]))
    Path("s.yaml").write_text(text)
    return "s.yaml"


def with_model(line):
    return SPEC.replace(MODEL, f"{MODEL}\n  {line}")


@pytest.mark.parametrize(
    "levels", [("no", "yes"), ("on", "off"), ("010", "020"), ("1:30",), ("null", "1e3")]
)
def test_levels_stay_as_written(levels):
    experiment = experiment_of(write(SPEC.replace("no, yes", ", ".join(levels)), levels))
    assert experiment.dataset.features["flag"].levels == levels


def test_grids():
    models = (
        "Deep: &deep {model: DSNN, hidden: [[8, 2], 4], learning_rate: 1e-3}\n"
        "  Again: {<<: *deep, hidden: 3}\n  svm:\n"
        "  Tree: {estimator: sklearn.tree.DecisionTreeClassifier, params: {max_depth: [3, null]}}"
    )
    experiment = experiment_of(write(with_model(models)))
    assert [grid.points for grid in experiment.grids[1:]] == [
        [{"hidden": [8, 2], "learning_rate": 0.001}, {"hidden": 4, "learning_rate": 0.001}],
        [{"hidden": 3, "learning_rate": 0.001}],
        [{}],
        [{"params": {"max_depth": 3}}, {"params": {"max_depth": None}}],
    ]
    assert experiment.fit_count == 16


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "imputation:",
            "imputaton:",
            "line 8: imputaton: unknown key 'imputaton'; did you mean 'imputation'?",
        ),
        ("folds: 2", "fold: 2", "did you mean 'folds'?"),
        ("imputation: mean", "imputation: [closets]", "did you mean 'closest'?"),
        ("[accuracy]", "[f1_macro]", "macro_f1"),
        (
            "age: numeric",
            "age: numerc",
            "line 6: dataset.features.age: unknown type 'numerc'; did you mean 'numeric'?",
        ),
        ("age: numeric", "agee: numeric", "did you mean 'age'?"),
        ("age: numeric", "age: {type: circular}", "required key 'period'"),
        ("age: numeric", "age: {type: numeric, wieght: 2}", "did you mean 'weight'?"),
        ("    age: numeric\n", "", "also has 'age'"),
        ("age: numeric", "age: numeric\n    y: binary", "already the target"),
        (
            "age: numeric",
            "age: numeric\n    age: nominal",
            "line 7: the key 'age' is already at line 6",
        ),
        (", levels: [no, yes]", "", "needs its `levels`"),
        ("target: y", "target: yy", "line 4: dataset.target"),
        ("  target: y\n", "", "required key 'target'"),
        ("t.csv", "absent.csv", "absent.csv: cannot read it"),
        ("folds: 2", "folds: 13", "13 folds need at least 13 rows"),
        ("folds: 2", "folds: two", "line 9: cv.folds: expected a valid integer"),
        ("folds: 2", "folds: 2, group: nope", "cv.group"),
        ("name: t", "name: ../x", "cannot name a folder"),
        ("name: t", "version: 2", "upgrade"),
        ("name: t", "time_limit: 0", "time_limit: expected greater than 0"),
        ("name: t", "time_limit: 5m", "time_limit: expected a valid number"),
        ("name: t", "time_limit: .nan", "time_limit: expected"),
        ("{SNN: 70}", "{SN: 70}", "did you mean 'SNN'?"),
        ("[2, 50%]}", "[2, 50%}", "line 12: not valid YAML"),
        ("imputation: mean", "imputation: [mean, leaky_class_mean]", "allow_leakage: true"),
        ("repeats: 1", "repeats: 999999", "limit of 1,000,000"),
    ],
)
def test_a_wrong_spec_gets_one_message_and_writes_nothing(old, new, message):
    assert message in refusal("run", write(SPEC.replace(old, new)))
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("DSN: {}", "line 13: models.DSN: unknown model 'DSN'; did you mean 'dsnn'?"),
        ("RF: {tres: 5}", "did you mean 'trees'?"),
        ("RF: {trees: [5, 0]}", "models.RF.trees: expected greater than or equal to 1"),
        ("RF: {<<: [{}, {trees: 0}]}", "line 13: models.RF.trees: "),
        ("RF: {trees: []}", "at least one value"),
        ("RF: {trees: [5, 5]}", "none twice"),
        ("RF: {random_state: 1}", "cv.seed"),
        ("DSNN: {prototypes: 0.2}", "percentage such as 20%"),
        ("KNN: {scale: standrd}", "did you mean 'standard'?"),
        ("DSNN: {weights: {agee: 2}}", "did you mean 'age'?"),
        ("SVM: {measure: {family: power, d: 2}}", "positive semi-definite"),
        ("MLP: {hidden: [[900000, 900000]]}", "lower or change `hidden`"),
        ("X: {model: leaky_dsnn}", "allow_leakage: true"),
        ("X: {estimator: os.system}", "not a scikit-learn-compatible classifier"),
        ("X: {estimator: faulty.NoClassifier}", "not a scikit-learn-compatible classifier"),
        ("X: {estimator: sklearn.svm.SVR}", "is a regressor, but this task needs a classifier"),
        ("X: {estimator: sklearn.datasets.load_iris}", "not a scikit-learn-compatible classifier"),
        ("X: {estimator: nowhere.Thing}", "is it installed?"),
        ("X: {estimator: sklearn.svm.SVC, params: {gama: 1}}", "did you mean 'gamma'?"),
        ("X: {estimator: sklearn.svm.SVC, params: {C: -1}}", "'C' parameter"),
    ],
)
def test_a_wrong_model_is_refused_before_training(line, message):
    assert message in refusal("run", write(with_model(line)))


def test_limits():
    laughs = "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 25)
    )
    axis = list(range(1, 200))
    assert "1 MB" in refusal("check", write(SPEC + "#" * 2**20))
    assert "32 levels" in refusal("check", write("[" * 5000))
    assert "32 levels" in refusal("check", write("a: &a [*a]"))
    assert "100,000 nodes" in refusal("check", write(laughs))
    huge = f"RF: {{trees: {axis}, max_depth: {axis}, min_leaf: {axis}}}"
    assert "1,000,000" in refusal("check", write(with_model(huge)))


@settings(max_examples=150)
@given(
    st.integers(0, len(SPEC)),
    st.integers(0, 12),
    st.text("{}[]:,-&*!|>'\"%#\n 0a.~\\\0", max_size=4),
)
def test_a_mangled_spec_loads_or_gets_our_error(start, cut, noise):
    with suppress(InputError):
        assert experiment_of(write(SPEC[:start] + noise + SPEC[start + cut :])).fit_count > 0


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 5)
    | st.floats()
    | st.sampled_from(["", "age", "5%"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "age"]), inner)
    ),
    max_leaves=3,
)
KEY_PATHS = [
    *(
        "name",
        "version",
        "imputation",
        "metrics",
        "models",
        "reported",
        "cv",
        "cv.group",
        "dataset",
    ),
    *(f"dataset.{key}" for key in ("path", "target", "missing", "columns", "ignore", "features")),
    *(f"dataset.features.flag.{key}" for key in ("type", "levels", "weight", "measure", "missing")),
    *(
        f"models.SNN.{key}"
        for key in ("model", "estimator", "prototypes", "weights", "measure", "p")
    ),
]


@settings(max_examples=150)
@given(st.sampled_from(KEY_PATHS), values)
def test_any_value_at_any_key_loads_or_gets_our_error(key_path, value):
    spec = section = yaml.load(SPEC, yaml.BaseLoader)
    *outer, key = key_path.split(".")
    for name in outer:
        section = section[name]
    section[key] = value
    with suppress(InputError):
        assert experiment_of(write(json.dumps(spec))).fit_count > 0


def test_the_json_schema_is_current_accepts_our_specs_and_catches_slips():
    schema = json.loads(cli("schema").stdout)
    assert schema == json.loads((ROOT / "docs/spec.schema.json").read_text())
    validator = jsonschema.Draft202012Validator(schema)
    for path in bundled_specs().values():
        validator.validate(yaml.safe_load(path.read_text()))
    assert validator.is_valid(yaml.safe_load(SPEC))
    study = {"models": {"KNN": {}}, "datasets": ["a.yaml", {"path": "b", "target": "y", "cv": {}}]}
    assert validator.is_valid(study)
    assert not validator.is_valid(study | {"dataset": "a.yaml"})
    assert not validator.is_valid(study | {"datasets": [{"path": "b"}]})
    for old, new in [("prototypes", "prototype"), ("numeric", "number"), ("folds", "fold")]:
        assert not validator.is_valid(yaml.safe_load(SPEC.replace(old, new)))


@pytest.mark.parametrize("positive", ["east", "north", "west"])
def test_any_of_several_classes_may_be_the_positive_one(tmp_path, positive):
    frame, _ = mixed_frame(gaps=0)
    target = {"target": {"column": "y", "positive": positive}}
    task = experiment_of(write_spec(tmp_path, {"KNN": {}}, frame, frame.pop("region"), target)).task
    assert task.classes[task.positive] == positive
