import numpy as np
import sklearn
from support import mixed_frame, rare_outcome, results_of, write_spec

from dsnn_bench.report.methods_paragraph import methods_paragraph


def absent(phrases, spec):
    paragraph = methods_paragraph(results_of(spec))
    return [phrase for phrase in phrases if phrase not in paragraph]


def test_it_states_what_ran(tmp_path):
    frame, y = mixed_frame()
    cv = {"folds": 3, "repeats": 2, "seed": 7, "group": "patient", "selection": "nested"}
    models = {
        "KNN": {"neighbors": [3, 9]},
        "Bad": {"estimator": "faulty.RaisingClassifier"},
        "SVM": {},
    }
    rows = frame.assign(patient=frame.index // 4)
    spec = write_spec(
        tmp_path, models, rows, y, cv=cv, metrics=["roc_auc", "f1"], imputation="mean"
    )
    phrases = [
        "120 rows in 30 groups and 8 features",
        "ill (60 rows, 50.0%)",
        f"Missing cells ({frame.isna().sum().sum()}, ",
        "filled with the training mean",
        "3-fold cross-validation, repeated 2 times, keeping rows with the same patient in one fold",
        "(seed 7)",
        "KNN (k-nearest neighbours; neighbors 3 or 9)",
        "Fits of Bad failed",
        "The primary metric was ROC AUC; we also report F1.",
        "The positive class is well.",
        "nested cross-validation",
        "a jackknife over whole groups (patient)",
        "model confidence set",
        f"scikit-learn {sklearn.__version__}",
    ]
    assert absent(phrases, spec) == []


def test_it_leaves_out_what_did_not(tmp_path):
    frame, y = rare_outcome()
    cv, y = {"order": "day", "folds": 3}, np.where(frame["noise"] > 1, "unsure", y)
    spec = write_spec(
        tmp_path, {"KNN": {}}, frame.assign(day=frame.index), y, cv=cv, metrics=["npv"]
    )
    said = ["ordered by day and cut into 4 blocks", "No cell was missing", "averaged with equal"]
    unsaid = [
        "stratified",
        "settings were chosen",
        "was tested",
        "test set",
        "importance",
        "positive",
    ]
    assert absent(said + unsaid, spec) == unsaid


def test_it_owns_up_to_a_binned_target_and_rows_never_tested(tmp_path):
    frame, _ = rare_outcome()
    target = {"target": {"column": "y", "bins": 3}}
    table = frame.assign(part=frame.index % 4 - 1), frame.index, target
    spec = write_spec(tmp_path, {"KNN": {}}, *table, cv={"fold_column": "part"}, metrics=["brier"])
    assert absent(["cutting y at its quantiles", "60 further rows", "over all classes"], spec) == []
