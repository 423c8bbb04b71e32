import pytest

from dsnn_bench.learning.wsnn import additive, evidence, training


@pytest.fixture(params=["brief", pytest.param("full", marks=pytest.mark.slow)])
def _wsnn_training(request, monkeypatch):
    """Take every path of the weighted SNN's training, but unless `slow`, in few steps and folds."""
    if request.param == "brief":
        monkeypatch.setattr(evidence, "_MOST_ITERATIONS", 2)
        monkeypatch.setattr(additive, "_EVIDENCE_UPDATES", 1)
        monkeypatch.setattr(additive, "_FOLDS", 2)
        monkeypatch.setattr(training, "_FOLDS", 2)
