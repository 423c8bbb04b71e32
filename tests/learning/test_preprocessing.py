import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import FEATURES, mixed_frame, typed

from dsnn_bench.learning.encoding import Encoder
from dsnn_bench.learning.imputation import fit_imputer
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.table.schema import Schema


def imputed(train, rows, method, features=None):
    train, rows = pd.DataFrame(train), pd.DataFrame(rows)
    schema = Schema.learn(train, features)
    return fit_imputer(schema.encode(train), method)[0].fill(schema.encode(rows)).frame()


def test_mean_imputation_uses_the_training_mean_mode_and_direction():
    train = {"x": [1, 2, 6], "c": ["a", "b", "b"], "hour": [23, 3, 1]}
    rows = {"x": [None, 100], "c": [None, "a"], "hour": [None, 12]}
    filled = imputed(train, rows, "mean", {"hour": FEATURES["hour"]})
    assert filled.iloc[0].tolist() == [3, "b", pytest.approx(1)]


def test_closest_imputation_takes_the_first_most_similar_row_that_has_the_cell():
    train = {"x": [5, 4, 6, 0], "z": [None, 10, 20, 30]}
    assert imputed(train, {"x": [5, 1], "z": [None, None]}, "closest")["z"].tolist() == [10, 30]


def test_closest_imputation_equals_a_plain_search():
    table = typed(mixed_frame(40, 0.3)[0], FEATURES)
    similarity, expected = Gower.fit(table).between(table, table).round(12), table.values.copy()
    for row, column in np.argwhere(np.isnan(table.values)):
        donors = np.flatnonzero(~np.isnan(table.values[:, column]))
        expected[row, column] = table.values[donors[similarity[row, donors].argmax()], column]
    np.testing.assert_array_equal(fit_imputer(table, "closest")[1].values, expected)


def test_indicator_imputation():
    rows = {"x": [1, None, 3], "c": ["a", None, "b"], "whole": [1, 2, 3]}
    assert imputed(rows, rows, "indicator").to_dict("list") == {
        "x": [1, 2, 3],
        "c": ["a", "(missing)", "b"],
        "whole": [1, 2, 3],
        "x is missing": ["no", "yes", "no"],
    }


def test_encoding_equals_scikit_learns():
    train, rows = (mixed_frame(30, 0, seed)[0][["age", "region"]] for seed in (0, 1))
    rows.loc[0, "region"] = "unseen"
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    theirs = make_column_transformer((StandardScaler(), ["age"]), (one_hot, ["region"])).fit(train)
    schema = Schema.learn(train, None)
    ours, matrix = Encoder.fit_transform(schema.encode(train), "onehot", "standard")
    np.testing.assert_allclose(matrix, theirs.transform(train))
    np.testing.assert_allclose(ours.matrix(schema.encode(rows)), theirs.transform(rows))


@pytest.mark.parametrize("encode", ["onehot", "codes", "ranks", "native"])
def test_the_training_matrix_is_that_of_the_fitted_encoder(encode):
    table = typed(mixed_frame(30)[0].assign(pulse=np.nan, region=None), FEATURES)
    encoder, matrix = Encoder.fit_transform(table, encode, "range")
    np.testing.assert_array_equal(matrix, encoder.matrix(table))


def test_codes_follow_the_declared_order_else_the_sorted_one():
    frame = pd.DataFrame({"stage": ["high", "low", "med"], "c": ["10", "9", "b"]})
    table = typed(frame, {"stage": FEATURES["stage"]})
    assert Encoder.fit_transform(table, "codes", "none")[1].tolist() == [[2, 1], [0, 0], [1, 2]]
