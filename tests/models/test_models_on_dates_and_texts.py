"""Every model learns from a date and a text, and speaks of the user's columns."""

import numpy as np
import pandas as pd
import pytest
from every_model import EVERY_MODEL, EVERY_REGRESSOR
from sklearn.base import clone, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from support import reviews

from dsnn_bench import KohonenMap, SNNClassifier, WeightedSNNClassifier, WeightedSNNRegressor
from dsnn_bench.core.sharing import sharing
from dsnn_bench.models.external import ExternalRegressor

FRAME, PRICE = reviews(240)
FEATURES = {"review": "text"}


@pytest.fixture(autouse=True, scope="module")
def _parts_learned_once():
    """Share the parts of the date and the text among the models, as a run does."""
    with sharing():
        yield


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.parametrize("model", EVERY_MODEL + EVERY_REGRESSOR, ids=lambda m: type(m).__name__)
def test_it_learns_and_a_row_does_not_depend_on_its_batch(model):
    y = PRICE if is_regressor(model) else PRICE > 130
    model = clone(model).set_params(features=FEATURES).fit(FRAME[:160], y[:160])
    assert model.score(FRAME[160:], y[160:]) > (0.3 if is_regressor(model) else 0.65)
    together = model.predict(FRAME[160:])[:3].astype(float)
    np.testing.assert_allclose(model.predict(FRAME[160:163]), together, rtol=1e-4)


def test_the_map_needs_no_target():
    assert KohonenMap(FEATURES, size=4, random_state=0).fit_transform(FRAME).shape == (240, 2)


def test_weights_contributions_and_explanations_name_the_users_columns():
    model = WeightedSNNRegressor(FEATURES, random_state=0).fit(FRAME, PRICE)
    shares = model.contributions(FRAME[:10])
    assert list(model.feature_weights_) == list(shares) == list(FRAME)
    assert shares.abs().mean().sort_values().index.tolist() == ["nights", "day", "review"]
    np.testing.assert_allclose(shares.sum(axis=1) + model.base_value_, model.predict(FRAME[:10]))
    named = model.explain(FRAME[:10])["agrees_on"].str.split(", ").explode()
    assert {"review", "day"} <= set(named) <= {*FRAME, ""}


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.parametrize("kind", [WeightedSNNClassifier, SNNClassifier])
def test_a_text_of_weight_zero_has_no_say(kind):
    model = kind(FEATURES, weights={"review": 0}, random_state=0).fit(FRAME, PRICE > 130)
    np.testing.assert_allclose(
        model.predict_proba(FRAME), model.predict_proba(FRAME.assign(review="excellent")), atol=1e-6
    )


def test_a_pipeline_that_picks_columns_gets_the_text_itself():
    picker = ColumnTransformer([("words", CountVectorizer(), "review")])
    frame, price = reviews(gaps=0)
    model = ExternalRegressor(FEATURES, steps=[picker, Ridge()])
    new = pd.concat([frame[:1]] * 2).assign(review=["excellent", "dreadful"])
    praised, blamed = model.fit(frame, price).predict(new)
    assert praised - blamed == pytest.approx(40, abs=6)
