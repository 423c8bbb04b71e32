"""The five thesis grids as a competent script would run them, with scikit-learn alone.

It has the same folds, grids, float32 networks, learning rate, batch size, patience and DSNN
projection as dsnn-bench. It draws no figures.
"""

import sys
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import yaml
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler


def gower(a: np.ndarray, b: np.ndarray, spans: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    total, compared = np.zeros((len(a), len(b))), np.zeros((len(a), len(b)))
    for column in range(a.shape[1]):
        gap = np.abs(a[:, column, None] - b[:, column])
        total += gap == 0 if nominal[column] else np.fmax(1 - gap / spans[column], 0)
        compared += ~np.isnan(gap)
    return total / np.maximum(compared, 1)


class Impute(TransformerMixin, BaseEstimator):
    def __init__(self, method: str, nominal: np.ndarray) -> None:
        self.method, self.nominal = method, nominal

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.rows_, self.spans_ = X, np.nanmax(X, axis=0) - np.nanmin(X, axis=0)
        # The nominal columns with gaps are all 0 or 1, so the rounded mean is the mode.
        means = np.nanmean(X, axis=0)
        self.fill_ = np.where(self.nominal, means.round(), means)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        if self.method != "closest":
            return np.where(np.isnan(X), self.fill_, X)
        X, needy = X.copy(), np.flatnonzero(np.isnan(X).any(axis=1))
        similarity = gower(X[needy], self.rows_, self.spans_, self.nominal)
        for column in range(X.shape[1]):
            asking, donors = np.isnan(X[needy, column]), ~np.isnan(self.rows_[:, column])
            closest = similarity[asking][:, donors].argmax(axis=1)
            X[needy[asking], column] = self.rows_[donors, column][closest]
        return X


class SimilarityLayer(TransformerMixin, BaseEstimator):
    def __init__(self, nominal: np.ndarray, share: float = 0.1) -> None:
        self.nominal, self.share = nominal, share

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        points = one_hot(self.nominal, MinMaxScaler()).fit_transform(X)
        centres = KMeans(int(self.share * len(X)), random_state=0).fit(points).cluster_centers_
        self.prototypes_, self.spans_ = X[pairwise_distances_argmin(centres, points)], np.ptp(X, 0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        offset = gower(X, self.prototypes_, self.spans_, self.nominal) - 0.5
        psi = -0.25 + 0.5 * np.sqrt(0.65)
        return 0.5 + 0.1 / psi * offset / (np.abs(offset) + psi)


class Components(TransformerMixin, BaseEstimator):
    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.pca_ = PCA(min(96, X.shape[1]), svd_solver="covariance_eigh").fit(X)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.pca_.transform(X) * np.sqrt(16 / self.pca_.explained_variance_.sum())


def one_hot(columns: np.ndarray, remainder: Any = "passthrough") -> ColumnTransformer:
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer([("levels", encoder, columns)], remainder=remainder)


def read(path: Path, dataset: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if isinstance(dataset, str):
        path = path.parent / dataset
        dataset = yaml.safe_load(path.read_text())
    frame, types = pd.read_csv(path.parent / dataset["path"], na_values="?"), []
    for name, feature in dataset["features"].items():
        feature = feature if isinstance(feature, dict) else {"type": feature}
        types.append(feature["type"])
        column = frame[name].mask(frame[name].isin(feature.get("missing", [])))
        if feature["type"] != "numeric":
            levels = [str(level) for level in feature.get("levels", [])] or None
            column = pd.Series(pd.Categorical(column, levels).codes).replace(-1, np.nan)
        frame[name] = column
    y = frame[dataset["target"]].factorize()[0]
    return frame[list(dataset["features"])].to_numpy(float), y, np.array(types)


def run(path: Path) -> None:
    spec = yaml.safe_load(path.read_text())
    X, y, types = read(path, spec["dataset"])
    nominal = np.isin(types, ["nominal", "binary"])
    single = FunctionTransformer(np.float32)
    network = MLPClassifier(
        (800,),
        "logistic",
        batch_size=128,
        learning_rate_init=0.005,
        early_stopping=True,
        validation_fraction=0.15,
        n_iter_no_change=15,
        random_state=0,
    )
    shares, written = {"similaritylayer__share": [0.1, 0.2, 0.3]}, spec["models"]
    models = {
        "SNN": ([SimilarityLayer(nominal), RidgeClassifierCV(np.logspace(-4, 2, 16))], shares),
        "DSNN": (
            [SimilarityLayer(nominal), StandardScaler(), Components(), single, network],
            shares,
        ),
        "MLP": (
            [one_hot(types != "numeric"), single, network],
            {"mlpclassifier__hidden_layer_sizes": written["MLP"]["hidden"]},
        ),
        "KNN": (
            [KNeighborsClassifier()],
            {"kneighborsclassifier__n_neighbors": written["KNN"]["neighbors"]},
        ),
        "RF": (
            [RandomForestClassifier(random_state=0)],
            {"randomforestclassifier__n_estimators": written["RF"]["trees"]},
        ),
    }
    folds = RepeatedStratifiedKFold(n_splits=8, n_repeats=2, random_state=0)
    for imputation in spec.get("imputation", ["none"]):
        for label, (steps, grid) in models.items():
            pipeline = make_pipeline(Impute(imputation, nominal), *steps)
            search = GridSearchCV(
                pipeline, grid, cv=folds, n_jobs=2, refit=False, error_score="raise"
            )
            print(
                path.stem, imputation, label, f"{100 * search.fit(X, y).best_score_:.2f}", sep=","
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for argument in sys.argv[1:]:
        run(Path(argument))
