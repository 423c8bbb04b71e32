import numpy as np
import pytest
from every_model import EVERY_MODEL, fitted
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from support import mixed_frame, rare_outcome, refusal, results_of, write_spec

from dsnn_bench.core.sharing import sharing
from dsnn_bench.models.linear import LinearClassifier


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.parametrize("model", EVERY_MODEL, ids=lambda model: type(model).__name__)
def test_a_heavier_class_is_named_more_often(model):
    (frame, y), (new, _) = mixed_frame(200), mixed_frame(200, seed=1)
    y = np.where(np.random.default_rng(0).random(200) < 0.3, np.roll(y, 1), y)
    with sharing():  # The two fits then build any stage that ignores the weights only once.
        light, heavy = (
            fitted(clone(model).set_params(class_weight={"ill": w}), frame, y).predict(new) == "ill"
            for w in (0.2, 5)
        )
    assert heavy.mean() > light.mean() + 0.05


@pytest.mark.parametrize("weights", ["balanced", {"ill": 5}])
def test_the_linear_model_equals_scikit_learns(weights):
    frame, y = rare_outcome()
    X = scale(frame[["marker", "noise"]])
    ours = LinearClassifier(class_weight=weights).fit(X, y)
    theirs = LogisticRegression(class_weight=weights).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


def test_a_spec_names_classes_in_the_setting_and_in_params(tmp_path):
    frame, y = rare_outcome()
    logistic, weights = {"estimator": "sklearn.linear_model.LogisticRegression"}, {"1": 5}
    models = {
        "Linear": {"class_weight": weights},
        "Setting": logistic | {"class_weight": weights},
        "Params": logistic | {"params": {"class_weight": weights}},
        "Plain": logistic,
    }
    y = np.where(y == "ill", 1, 2)  # so that the name 1 is not the index 1
    spec = write_spec(tmp_path, models, frame, y, metrics=["sensitivity"])
    *weighted, plain = results_of(spec).summary["sensitivity"]
    assert weighted == pytest.approx([weighted[0]] * 3)
    assert weighted[0] > plain + 20


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"class_weight": {"il": 5}}, "'ill'"),
        ({"class_weight": {"ill": 0}}, "a number over 0"),
        ({"class_weight": "heavy"}, "expected balanced"),
        (
            {"estimator": "faulty.LabelsOnlyClassifier", "class_weight": "balanced"},
            "takes no weights",
        ),
    ],
)
def test_weights_that_cannot_apply_are_refused(tmp_path, settings, message):
    assert message in refusal("check", write_spec(tmp_path, {"KNN": settings}))
