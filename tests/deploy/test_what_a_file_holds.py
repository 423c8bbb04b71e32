"""A model file holds training rows only on request, no identifier, and nothing to import."""

import sys
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import pytest
from every_model import MODELS, SMALL, fitted
from support import FEATURES, cli, mixed_frame, results_of, write_spec

from dsnn_bench import load_model
from dsnn_bench.deploy import fitting
from dsnn_bench.deploy.inspection import rows_held
from dsnn_bench.deploy.model_file import load_file, to_bytes
from dsnn_bench.kinds.catalogue import KINDS

KEEPER = """
from sklearn.linear_model import LogisticRegression

class Keeper(LogisticRegression):
    def fit(self, X, y):
        self.kept_ = KEPT
        return super().fit(X, y)
"""


def fit(spec, *words, status=0):
    return cli("fit", spec, "-o", "m.skops", "--jobs", 1, "--quiet", *words, status=status).stderr


@pytest.fixture
def _no_final_training(monkeypatch):
    monkeypatch.setattr(fitting, "_train", lambda *_: pytest.fail("trained"))


@pytest.mark.parametrize("name", [name for name in MODELS if not KINDS[name].keeps_rows])
def test_a_model_that_claims_to_keep_no_rows_keeps_none(name):
    frame, y = mixed_frame(60)
    assert rows_held(fitted(MODELS[name](**SMALL.get(name, {})), frame, y), frame) == 0


@pytest.mark.usefixtures("_no_final_training")
@pytest.mark.parametrize("words", [[], ["--model", "KNN"], ["--model", "Both"]], ids=str)
def test_the_refusal_names_the_best_label_that_holds_none(tmp_path, words):
    models = {"KNN": {"metric": "gower"}, "Stump": {"model": "rf", "max_depth": 1, "trees": 1}}
    models |= {
        "Weak": {"model": "linear", "columns": ["age"]},
        "Both": {"members": ["KNN", "Weak"]},
    }
    spec = write_spec(tmp_path, models)
    scores = results_of(spec).summary.set_index("model")["accuracy_corrected"]
    best = scores[["Stump", "Weak"]].idxmax()
    said = fit(spec, *words, status=2)
    assert "--include-rows" in said
    assert f"holds none is {best}, with accuracy {scores[best]:.1f}%: --model {best}" in said
    assert not Path("m.skops").exists()


@pytest.mark.usefixtures("_no_final_training")
@pytest.mark.parametrize(
    "label",
    [
        {"estimator": "sklearn.svm.SVC"},
        {"estimator": "dsnn_bench.SNNClassifier"},
        {"steps": ["sklearn.decomposition.PCA", "sklearn.neighbors.KNeighborsClassifier"]},
        {"steps": ["sklearn.kernel_approximation.Nystroem", "sklearn.naive_bayes.GaussianNB"]},
        {"steps": ["sklearn.impute.KNNImputer", "sklearn.naive_bayes.GaussianNB"]},
    ],
    ids=str,
)
def test_a_foreign_estimator_that_keeps_rows_is_refused_too(tmp_path, label):
    assert "--include-rows" in fit(write_spec(tmp_path, {"X": label}), status=2)


@pytest.mark.parametrize(
    ("kept", "count"), [("2 * X", 120), ("X.tolist()", 120), ("X[:7]", 7), ("0", 0)]
)
def test_and_so_is_a_class_of_the_users_own(tmp_path, kept, count):
    Path("keeper.py").write_text(KEEPER.replace("KEPT", kept))
    spec = write_spec(tmp_path, {"X": {"estimator": "keeper.Keeper"}})
    fit(spec, status=2 if count else 0)
    assert (f"It holds {count} of the 120" in fit(spec, "--include-rows")) == bool(count)


@pytest.mark.parametrize(
    ("label", "imputation", "words"),
    [
        ({"model": "snn", "prototypes": 17}, "none", "17"),
        ({"model": "wsnn"}, "none", "120"),
        ({"model": "knn"}, "none", "120"),
        ({"model": "rbf"}, "none", "up to 120"),
        ({"model": "linear"}, "closest", "120"),
    ],
)
def test_with_the_option_fit_says_how_many(tmp_path, label, imputation, words):
    spec = write_spec(tmp_path, {"X": label}, imputation=imputation)
    assert "--include-rows" in fit(spec, status=2)
    assert f"It holds {words} of the 120 training rows" in fit(spec, "--include-rows")


@pytest.mark.parametrize("name", ["wsnn", "linear", "catboost"])
def test_no_ignored_column_identifier_or_group_is_in_the_file(tmp_path, name):
    frame, y = mixed_frame()
    secrets = {"ward": [f"SECRET ward {n % 9}" for n in range(120)], "note": "SECRET note"}
    frame = frame.assign(**secrets, patient_id=[f"SECRET{n}" for n in range(120)])
    source = {"features": FEATURES, "ignore": ["note"], "infer_rest": True}
    keys = {"cv": {"group": "ward"}, "subgroups": ["note"]}
    fit(
        write_spec(tmp_path, {name: SMALL.get(name, {})}, frame, y, source, **keys),
        "--include-rows",
    )
    with zipfile.ZipFile("m.skops") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"north" in content
    assert b"SECRET" not in content.replace(b"\0", b"")


def test_an_identifier_that_is_listed_as_a_feature_stops_fit_but_not_run(tmp_path):
    frame, y = mixed_frame()
    frame["patient_id"] = [f"P{n}" for n in range(120)]
    source = {"features": FEATURES | {"patient_id": "nominal"}}
    spec = write_spec(tmp_path, {"Linear": {}}, frame, y, source)
    assert "though it is an identifier" in cli("check", spec).stderr
    assert "ignore: [patient_id]" in fit(spec, "--include-rows", status=2)


@pytest.mark.parametrize(
    "label", [{"model": "lightgbm"}, {"estimator": "sklearn.naive_bayes.GaussianNB"}]
)
@pytest.mark.parametrize("is_trained", [True, False])
def test_no_name_in_a_file_is_imported(tmp_path, monkeypatch, label, is_trained):
    fit(write_spec(tmp_path, {"X": label}))
    saved = load_file(Path("m.skops"))
    state = vars(saved.estimator)
    state |= {"package": "planted", "path": "planted.X", "estimator": "planted.X"}
    if not is_trained:
        del state["inner_"]
    Path("m.skops").write_bytes(to_bytes(saved))
    Path("planted.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    cli("predict", "m.skops", "data.csv", status=0 if is_trained else 2)
    hasattr(load_model("m.skops"), "predict_proba")
    assert "planted" not in sys.modules


def test_a_booster_of_another_version_is_named(tmp_path):
    fit(write_spec(tmp_path, {"LightGBM": SMALL["lightgbm"]}))
    saved = load_file(Path("m.skops"))
    origin = saved.origin | {"versions": saved.origin["versions"] | {"lightgbm": "0.9"}}
    Path("m.skops").write_bytes(to_bytes(replace(saved, origin=origin)))
    said = cli("predict", "m.skops", "data.csv").stderr
    assert f"saved with lightgbm 0.9, and this is {metadata.version('lightgbm')}" in said
    assert "scikit-learn" not in said


def test_so_do_levels_that_each_stand_for_a_row_or_two(tmp_path):
    frame, y = mixed_frame()
    frame["email"] = [f"{'abcdefgh'[n % 8]}.{'klmnopq'[n % 7]}@example.org" for n in range(120)]
    spec = write_spec(
        tmp_path, {"Linear": {}}, frame, y, {"features": FEATURES, "infer_rest": True}
    )
    assert "ignore: [email]" in fit(spec, status=2)


def test_as_many_trees_as_rows_are_no_rows(tmp_path):
    label = {
        "estimator": "sklearn.ensemble.GradientBoostingClassifier",
        "params": {"n_estimators": 120},
    }
    assert "It holds" not in fit(write_spec(tmp_path, {"X": label}))
