"""One contract for every model."""

import numpy as np
import pandas as pd
import pytest
from every_model import DEFAULT_REGRESSORS, DEFAULTS, EVERY_MODEL, MODELS, fitted
from sklearn import ensemble, neighbors, svm
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from support import FEATURES, mixed_frame

from dsnn_bench import (
    DSNNClassifier,
    GowerSimilarity,
    InputError,
    KNNClassifier,
    KohonenMap,
    SNNClassifier,
    SVMClassifier,
)
from dsnn_bench.models.external import External, ExternalClassifier, ExternalRegressor
from dsnn_bench.models.linear import LinearClassifier

every_model = pytest.mark.parametrize("model", EVERY_MODEL, ids=lambda model: type(model).__name__)


def scores(model, frame):
    return model.predict_with_scores(frame)[1]


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        *DEFAULTS,
        *DEFAULT_REGRESSORS,
        ExternalClassifier(),
        ExternalRegressor(),
        GowerSimilarity(),
        KohonenMap(size=3, steps=50),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_passes_scikit_learns_checks(estimator):
    # As with scikit-learn's own models, a random or a nearest row cannot stand for its copies.
    # Our regressors also round their target, by more than this check allows.
    unlike_copies = {"check_sample_weight_equivalence_on_dense_data": "it samples or ranks rows"}
    is_exact = isinstance(estimator, LinearClassifier | External)
    expected = None if is_exact else unlike_copies
    results = check_estimator(estimator, on_fail=None, expected_failed_checks=expected)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 30


@pytest.mark.usefixtures("_wsnn_training")
@every_model
def test_contract_on_every_type_with_missing_cells(model):
    (frame, y), (rows, truth) = mixed_frame(160, 0.05), mixed_frame(200, 0.05, seed=1)
    before = frame.copy()
    first = fitted(model, frame, y)
    together = scores(first, rows)

    assert first.score(rows, truth) > 0.6
    pd.testing.assert_frame_equal(frame, before)
    np.testing.assert_array_equal(scores(fitted(model, frame, y), rows), together)
    alone = np.vstack([scores(first, rows.iloc[[row]]) for row in range(4)])
    np.testing.assert_allclose(alone, together[:4], atol=1e-9)
    np.testing.assert_array_equal(scores(first, rows.iloc[:, ::-1].assign(extra=1)), together)
    if hasattr(first, "predict_proba"):
        np.testing.assert_allclose(together.sum(axis=1), 1, rtol=1e-6)  # XGBoost has float32
    assert np.isfinite(scores(first, rows.assign(region="unseen", age=1e6))).all()
    assert np.isfinite(scores(first, rows.mask(np.ones(rows.shape, bool)))).all()
    with pytest.raises(InputError, match="'age'"):
        first.predict(rows.drop(columns="age"))


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.filterwarnings("ignore:.*asks for more")
@every_model
def test_constant_and_wholly_missing_columns_and_a_class_of_one(model):
    frame, y = mixed_frame(30)
    hollow = frame.assign(age=np.nan, region=None, stage=None, pain=None, hiv=None, pulse=70)
    y = np.where(np.arange(30) == 0, "rare", y)
    if isinstance(model, ExternalClassifier):
        model = clone(model).set_params(params={"max_iter": 2})
    assert np.isfinite(scores(fitted(model, hollow, y), frame)).all()


@pytest.mark.parametrize(
    ("model", "setting"),
    [(SNNClassifier(prototypes=50), "prototypes"), (KNNClassifier(neighbors=50), "neighbors")],
)
def test_too_many_prototypes_or_neighbours_are_capped_with_one_warning(model, setting):
    with pytest.warns(UserWarning, match=setting) as caught:
        model.fit([[0], [0], [1], [1], [2], [2]], [0, 0, 1, 1, 1, 1])
    assert len(caught) == 1
    assert model.predict([[2]]) == [1]


@pytest.mark.parametrize(
    "settings", [{"prototypes": 0.2}, {"hidden": []}, {"dropout": 1}, {"weights": "relief"}]
)
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        DSNNClassifier(**settings).fit([[0], [1]], [0, 1])


def test_works_in_a_pipeline_and_a_grid_search():
    frame, y = mixed_frame()
    grid = {"snnclassifier__prototypes": np.array([1, 30])}
    search = GridSearchCV(make_pipeline(SNNClassifier(random_state=0)), grid, cv=3)
    assert search.fit(frame, y).best_params_ == {"snnclassifier__prototypes": 30}


def test_gower_svm_equals_the_transformer_then_svc():
    (frame, y), (rows, _) = mixed_frame(), mixed_frame(seed=1)
    theirs = make_pipeline(GowerSimilarity(FEATURES, kernel=True), svm.SVC(kernel="precomputed"))
    np.testing.assert_allclose(
        SVMClassifier(FEATURES).fit(frame, y).decision_function(rows),
        theirs.fit(frame, y).decision_function(rows),
    )


def test_gower_knn_equals_manhattan_knn_on_range_scaled_numbers():
    X, y = make_classification(100, 5, random_state=0)
    scaled = X / np.ptp(X, axis=0)
    theirs = neighbors.KNeighborsClassifier(p=1).fit(scaled, y).predict_proba(scaled / 2)
    np.testing.assert_allclose(KNNClassifier(metric="gower").fit(X, y).predict_proba(X / 2), theirs)


def test_the_forest_grown_in_steps_is_scikit_learns():
    X, y = make_classification(100, 5, random_state=0)
    ours = MODELS["rf"](trees=25, scale="none", random_state=0).fit(X, y)
    theirs = ensemble.RandomForestClassifier(25, random_state=ours.forest_.random_state).fit(X, y)
    np.testing.assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))


def test_the_pocket_never_gives_up_its_best_epoch():
    X, y = make_classification(200, 5, flip_y=0.3, random_state=0)
    models = (MODELS["perceptron"](pocket=True, epochs=n, random_state=0) for n in range(1, 20))
    accuracies = [model.fit(X, y).score(X, y) for model in models]
    assert accuracies == sorted(accuracies)
    assert accuracies[0] < accuracies[-1]


def test_the_snn_with_no_ridge_solves_the_normal_equations():
    frame, y = mixed_frame()
    model = SNNClassifier(FEATURES, ridge=0, random_state=0).fit(frame, y)
    hidden = model.layer_.activations(model.schema_.encode(frame))
    expected = LinearRegression().fit(hidden, y[:, None] == model.classes_).predict(hidden)
    found = hidden @ model.readout_.weights + model.readout_.biases
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_explanations_are_the_most_similar_training_rows():
    (frame, y), (rows, _) = mixed_frame(), mixed_frame(5, seed=1)
    model = SNNClassifier(FEATURES, random_state=0).fit(frame, y)
    similarity, found = (
        GowerSimilarity(FEATURES).fit(frame).transform(rows),
        model.explain(rows, top=2),
    )
    np.testing.assert_allclose(found["similarity"], similarity[found["row"], found["prototype"]])
    highest = -np.sort(-similarity[:, model.prototype_rows_])[:, :2]
    np.testing.assert_allclose(found["similarity"], highest.ravel())
