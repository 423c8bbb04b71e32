"""`fit` saves a stacked ensemble in place of a member whose lead may be luck."""

import pytest
from support import cli, results_of, write_spec

from dsnn_bench import load_model

NEARLY_AS_GOOD = {"model": "linear", "C": 0.3}
STACKED = {"members": ["First", "Linear"], "weights": "stacked"}


def fitted(spec, *options):
    """Return the run's summary, in which Linear must come first, and what `fit` saves and says."""
    summary = results_of(spec).summary.set_index("model")
    assert summary["rank"].idxmin() == "Linear"
    said = cli("fit", spec, "-o", "m.skops", "--jobs", 1, *options).stderr
    return summary, load_model("m.skops").label, said


def spec_with(folder, first=NEARLY_AS_GOOD, ensemble=STACKED):
    models = {"First": first, "Linear": {}, "E": ensemble}
    return write_spec(folder, models, metrics=["log_loss"])


def test_the_ensemble_is_saved_with_its_own_score(tmp_path):
    summary, saved, said = fitted(spec_with(tmp_path))
    assert summary["may_be_best"]["E"]
    assert saved == "E"
    assert "add --model Linear" in said
    assert f"log loss {summary['log_loss_corrected']['E']:.3f}" in cli("check", "m.skops").stdout


def test_a_member_that_is_named_is_saved(tmp_path):
    assert fitted(spec_with(tmp_path), "--model", "Linear")[1] == "Linear"


def test_a_member_that_is_significantly_better_is_saved(tmp_path):
    # Stacking minimises log loss, so it has little use for a member that leans to one class.
    models = {"First": NEARLY_AS_GOOD, "Linear": {"class_weight": {"ill": 100}}, "E": STACKED}
    dataset = {"target": {"column": "y", "positive": "ill"}}
    summary, saved, _ = fitted(
        write_spec(tmp_path, models, dataset=dataset, metrics=["sensitivity"])
    )
    assert not summary["may_be_best"]["E"]
    assert saved == "Linear"


@pytest.mark.parametrize(
    "ensemble",
    [{"members": ["Linear", "First"]}, {"members": ["First"]}, {"weights": "equal"}],
    ids=["the first member", "no member", "equal weights"],
)
def test_any_other_best_label_is_saved(tmp_path, ensemble):
    summary, saved, _ = fitted(spec_with(tmp_path, ensemble=STACKED | ensemble))
    assert summary["may_be_best"]["E"]
    assert saved == "Linear"


@pytest.mark.parametrize(("options", "expected"), [([], "Linear"), (["--include-rows"], "E")])
def test_an_ensemble_that_holds_rows_needs_the_option(tmp_path, options, expected):
    spec = spec_with(tmp_path, {"model": "knn", "neighbors": 25})
    assert fitted(spec, *options)[1] == expected
