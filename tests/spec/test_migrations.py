"""Spec files of earlier releases keep their meaning. Add samples; never rewrite them.

The expected scores are those that release 0.1.0 gave.
"""

import sys
from pathlib import Path

import pytest
import yaml
from sklearn.linear_model import LogisticRegression
from support import experiment_of, rare_outcome, refusal, results_of, write_spec

from dsnn_bench import InputError

SAMPLES = Path(__file__).parent / "samples"


def test_a_file_may_number_the_classes_of_its_weights(caplog):
    results = results_of(SAMPLES / "numbered-classes.yaml")
    released = [0.250162, 0.155565, 0.137001, 0.140595, 0.13373, 0.142754]
    assert results.folds["brier"].tolist() == pytest.approx(released, abs=1e-5)
    assert "write their names: ill, well" in caplog.text


def test_a_dict_must_name_the_classes_of_its_weights():
    path = SAMPLES / "numbered-classes.yaml"
    with pytest.raises(InputError, match="unknown class '0'"):
        experiment_of(path, content=yaml.safe_load(path.read_text()))


def test_numbers_that_are_names_of_classes_stay_names(tmp_path):
    frame, _ = rare_outcome(60)
    spec = write_spec(tmp_path, {"Linear": {"class_weight": {"1": 9}}}, frame, [1, 2] * 30)
    assert experiment_of(spec).grids[0].points == [{"class_weight": {"1": 9}}]


def test_weights_that_could_be_by_name_or_by_number_are_refused(tmp_path):
    frame, _ = rare_outcome(60)
    spec = write_spec(tmp_path, {"Linear": {"class_weight": {"0": 1, "1": 9}}}, frame, [1, 2] * 30)
    assert "unknown class '0'" in refusal("check", spec)


def test_a_file_may_name_a_class_of_the_running_script(monkeypatch):
    mine = type("Mine", (LogisticRegression,), {"__module__": "__main__"})
    monkeypatch.setattr(sys.modules["__main__"], "Mine", mine, raising=False)
    scores = results_of(SAMPLES / "script-class.yaml").folds["brier"]
    assert scores.tolist() == pytest.approx([0.159157, 0.13039, 0.158126, 0.142041], abs=1e-5)
