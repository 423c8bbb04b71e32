"""Classifiers that misbehave on purpose, for the error paths."""

import json
import os
import signal
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier


class RaisingClassifier(DummyClassifier):
    def __init__(self, when_rows_are="any"):
        super().__init__()
        self.when_rows_are = when_rows_are

    def fit(self, X, y):
        if self.when_rows_are == "any" or len(X) % 2:
            raise RuntimeError("this <model> is broken")
        return super().fit(X, y)


class KillingClassifier(DummyClassifier):
    """Kills its process: always, or only until the file `marker` exists."""

    def __init__(self, marker=None):
        super().__init__()
        self.marker = marker

    def fit(self, X, y):
        if self.marker is None or not Path(self.marker).exists():
            if self.marker:
                Path(self.marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)


class GatedClassifier(DummyClassifier):
    """Waits while the file `gate` exists, so that a test can stop a run part-way."""

    def __init__(self, gate=""):
        super().__init__()
        self.gate = gate

    def fit(self, X, y):
        deadline = time.monotonic() + 120
        while Path(self.gate).exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        return super().fit(X, y)


class NotingClassifier(DummyClassifier):
    """Notes what its process is like, then waits until a second process has done so too."""

    def __init__(self, folder=""):
        super().__init__()
        self.folder = folder

    def fit(self, X, y):
        threads = [os.environ.get(f"{library}_NUM_THREADS") for library in ("OMP", "NUMBA")]
        note = {"draw": np.random.random(), "threads": threads}
        Path(self.folder, str(os.getpid())).write_text(json.dumps(note))
        deadline = time.monotonic() + 120
        while len(list(Path(self.folder).iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return super().fit(X, y)


class NoClassifier:
    def __init__(self):
        raise AssertionError("must be refused before it is called")


class LabelsOnlyClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.label_ = y[0]
        return self

    def predict(self, X):
        return np.full(len(X), self.label_)


class GuessingClassifier(LabelsOnlyClassifier):
    """A fixed, arbitrary function of the row: a different one for each salt."""

    def __init__(self, salt=0):
        self.salt = salt

    def predict(self, X):
        return np.sin(1e4 * (self.salt + 1) * X[:, 0]) > 0
