"""A figure that is not what it seems has a note, and an ordinary one has none."""

import re

import numpy as np
import pandas as pd
import pytest
from support import rare_outcome, results_of, write_spec

from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.opening import opening_warnings
from dsnn_bench.report.run_page import confusion_tables
from dsnn_bench.report.score_tables import score_tables

MODELS = {"KNN": {}, "Linear": {}}


def notes_of(results, table=0):
    return " ".join(score_tables(results)[table].notes)


def test_it_says_how_many_folds_count(tmp_path):
    frame, y = rare_outcome(300)
    frame["site"] = frame.index // 30
    keys = {"cv": {"fold_column": "site"}, "metrics": ["roc_auc", "accuracy"]}
    assert "folds can give" not in notes_of(
        results_of(write_spec(tmp_path, MODELS, frame, y, **keys))
    )

    # Some rows only ever train, so that every fold has both classes to learn from.
    frame.loc[frame["site"] == 9, "site"] = -1
    y = np.where(frame["site"] <= 0, y, "well")
    results = results_of(write_spec(tmp_path, MODELS, frame, y, **keys))
    for text in (notes_of(results), methods_paragraph(results)):
        assert re.findall("Only .*? can give .*?\\.", text) == [
            "Only 1 of the 9 folds can give ROC AUC."
        ]
    assert "mean of the 9 folds" not in notes_of(results)
    assert "rests on only 1 of the 9 folds" in " ".join(opening_warnings(results))
    with_grid = results_of(write_spec(tmp_path, {"KNN": {"neighbors": [3, 9]}}, frame, y, **keys))
    assert "KNN is scored at its first grid point" in notes_of(with_grid)


def test_a_class_that_was_never_trained_on_is_named_with_its_cost(tmp_path):
    frame, y = rare_outcome()
    keys = {"cv": {"folds": 3, "order": "day"}, "metrics": ["log_loss"]}
    frame["day"] = frame.index
    assert "training rows" not in notes_of(
        results_of(write_spec(tmp_path, MODELS, frame, y, **keys))
    )
    y = np.where(frame.index >= 230, "novel", y)
    notes = notes_of(results_of(write_spec(tmp_path, MODELS, frame, y, **keys)))
    assert "In 1 of the 3 folds, class novel is among the test rows but not" in notes
    assert "as 1e-15, which costs 34.5" in notes


@pytest.mark.parametrize("repeats", [1, 2, 3])
def test_confusion_counts_add_up_to_the_rows(tmp_path, repeats):
    frame, y = rare_outcome()
    results = results_of(
        write_spec(tmp_path, MODELS, frame, y, cv={"folds": 3, "repeats": repeats})
    )
    for table in confusion_tables(results):
        shown = {line.cells[0]: sum(map(float, line.cells[1:])) for line in table.lines}
        assert shown == pytest.approx(pd.Series(y).value_counts().to_dict())
