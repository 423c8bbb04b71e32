"""Classifiers that misbehave on purpose, for the error paths."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier


class RaisingClassifier(DummyClassifier):
    def __init__(self, when_rows_are="any"):
        super().__init__()
        self.when_rows_are = when_rows_are

    def fit(self, X, y):
        if self.when_rows_are == "any" or len(X) % 2:
            raise RuntimeError("this <model> is broken")
        return super().fit(X, y)


class SmallTablesClassifier(DummyClassifier):
    def fit(self, X, y):
        if len(X) > 100:
            raise MemoryError("too many rows")
        return super().fit(X, y)


class KillingClassifier(DummyClassifier):
    """Kills its process: always, or only until the file `marker` exists."""

    def __init__(self, marker=None, parent_too=False, odd_rows_only=False):
        super().__init__()
        self.marker, self.parent_too, self.odd_rows_only = marker, parent_too, odd_rows_only

    def fit(self, X, y):
        is_spared = self.odd_rows_only and len(X) % 2 == 0
        if not is_spared and (self.marker is None or not Path(self.marker).exists()):
            if self.marker:
                Path(self.marker).touch()
            parent = psutil.Process().parent()
            # If the parent has died, a process outside the test adopts this one. Spare that one.
            if self.parent_too and parent.exe() == psutil.Process().exe():
                parent.kill()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)


class OrphaningClassifier(KillingClassifier):
    def fit(self, X, y):
        with Path("orphans").open("a") as file:
            print(subprocess.Popen(["sleep", "120"]).pid, file=file)
        return super().fit(X, y)


class StuckClassifier(DummyClassifier):
    """Ignores polite signals, starts a child, and keeps the GIL in a regular expression."""

    def __init__(self, flag=""):
        super().__init__()
        self.flag = flag

    def fit(self, X, y):
        if len(X) % 2 and Path(self.flag).exists():
            child = subprocess.Popen(["sleep", "120"])
            Path(self.flag).write_text(f"{os.getpid()} {child.pid}")
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGALRM])
            re.fullmatch("(a+)+b", "a" * 36)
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
    """Notes what its process is like, then waits until `company` others have done so too."""

    def __init__(self, folder="", company=1):
        super().__init__()
        self.folder, self.company = folder, company

    def fit(self, X, y):
        threads = [os.environ.get(f"{library}_NUM_THREADS") for library in ("OMP", "NUMBA")]
        note = {"draw": np.random.random(), "threads": threads}
        Path(self.folder, str(os.getpid())).write_text(json.dumps(note))
        deadline = time.monotonic() + 120
        while (
            len(list(Path(self.folder).iterdir())) <= self.company and time.monotonic() < deadline
        ):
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


class MisansweringClassifier(DummyClassifier):
    def __init__(self, fault=""):
        super().__init__()
        self.fault = fault

    def predict(self, X):
        answer = {"fractions": 0.5, "nan": np.nan, "words": "ill"}.get(self.fault, 0)
        return np.full(len(X) - (self.fault == "too few"), answer)

    def predict_proba(self, X):
        shape = len(X) if self.fault == "one column" else (len(X), 2)
        return np.full(shape, {"percent": 50, "unscaled": 0.25}.get(self.fault, 0.5))


class BackwardsClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression that lists its classes from last to first."""

    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        self.classes_ = self.model_.classes_[::-1]
        return self

    def predict(self, X):
        return self.model_.predict(X)

    def predict_proba(self, X):
        return self.model_.predict_proba(X)[:, ::-1]


class UnseededClassifier(LabelsOnlyClassifier):
    """Gives every row one probability, which it draws."""

    def draw(self):
        return np.random.random()

    def fit(self, X, y):
        self.probability_ = self.draw()
        return super().fit(X, y)

    def predict_proba(self, X):
        return np.tile([self.probability_, 1 - self.probability_], (len(X), 1))


class SeedClassifier(UnseededClassifier):
    def __init__(self, seed=None):
        self.seed = seed

    def draw(self):
        return np.random.default_rng(self.seed).random()


class KeywordsClassifier(SeedClassifier):
    """Takes its seed as XGBoost does."""

    def __init__(self, **kwargs):
        super().__init__(kwargs.get("random_state"))


class ForwardingClassifier(LabelsOnlyClassifier):
    def __init__(self, **kwargs):
        self.kwargs = kwargs

    def fit(self, X, y):
        KNeighborsClassifier(**self.kwargs).fit(X, y)
        return super().fit(X, y)


class PacedClassifier(DummyClassifier):
    """Fails if `pace` is negative, and hangs if it is over 1,000. A test's pool may read it."""

    def __init__(self, pace=1.0, salt=0):
        super().__init__()
        self.pace, self.salt = pace, salt

    def fit(self, X, y):
        if self.pace < 0:
            raise RuntimeError("no such pace")
        if self.pace > 1000:
            time.sleep(self.pace)
        return super().fit(X, y)
