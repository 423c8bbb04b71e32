"""The risk of an event by a horizon, with censoring and competing events."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st
from statsmodels.duration.survfunc import CumIncidenceRight
from support import TESTS, cli, experiment_of, refusal, results_of, write_spec

from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions

TARGET = {"time": "years", "event": "y", "horizon": 5}
LINEAR = {"Linear": {}}


def cohort(rows=300, seed=0, competing=0.0):
    """Return the table, how each follow-up ended, and each row's true risk by five years."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    hazard = 0.1 * np.exp(frame["a"].to_numpy())
    rates = np.column_stack(np.broadcast_arrays(0.14, hazard, competing + 1e-12))
    ends = rng.exponential(1 / rates)
    risk = hazard / (hazard + competing) * -np.expm1(-5 * (hazard + competing))
    return frame.assign(years=ends.min(axis=1).round(4)), ends.argmin(axis=1), risk


def spec_of(folder, frame, ending, target=None, dataset=None, **keys):
    dataset = {"target": TARGET | (target or {})} | (dataset or {})
    return write_spec(folder, LINEAR, frame, ending, dataset, **keys)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:statsmodels")
@given(st.integers(0, 999))
def test_the_weighted_share_of_events_is_aalen_and_johansens_even_with_ties(seed):
    frame, ending, _ = cohort(80, seed, competing=0.05)
    years, copies = np.ceil(frame["years"].to_numpy()), 1 + np.arange(80) % 3
    outcomes = Outcomes(
        ((ending == 1) & (years <= 5)).astype(int),
        sample_weight=copies.astype(float),
        follow_up=np.minimum(years, 5),
        is_censored=(ending == 0) & (years < 5),
    )
    assume((years >= 5).any())
    curve = CumIncidenceRight(years.repeat(copies), ending.repeat(copies))
    expected = curve.cinc[0][curve.times <= 5][-1]
    assert np.average(outcomes.y, weights=outcomes.weights) == pytest.approx(expected)


def test_auc_and_brier_score_are_scikit_survivals(tmp_path):
    """The scores are from `cumulative_dynamic_auc` and `brier_score` of scikit-survival 0.28."""
    rows = pd.read_csv(TESTS / "oracles/sksurv_rows.csv")
    for horizon, auc, brier in pd.read_csv(TESTS / "oracles/sksurv_scores.csv").to_numpy():
        frame = rows[["risk", "years"]]
        spec = spec_of(tmp_path, frame, rows["died"], {"horizon": horizon})
        risks = np.column_stack([1 - rows["risk"], rows["risk"]])
        outcomes = experiment_of(spec).dataset.outcomes
        predictions = Predictions(outcomes, risks.argmax(axis=1), risks, True, 1)
        assert METRICS["roc_auc"].of(predictions) / 100 == pytest.approx(auc, abs=1e-6)
        assert METRICS["brier"].of(predictions) == pytest.approx(brier, abs=1e-6)


@pytest.mark.parametrize("competing", [0, 0.08])
def test_the_mean_risk_is_the_true_one_although_many_rows_are_censored(tmp_path, competing):
    frame, ending, risk = cohort(20_000, competing=competing)
    is_censored = (ending == 0) & (frame["years"] < 5)
    names = np.array(["alive", "relapse", "died"])[ending]
    results = results_of(spec_of(tmp_path, frame, names, {"positive": "relapse"}))
    assert results.details["censored_rows"] == is_censored.sum() > 6_000
    assert results.predictions["p_event"].mean() == pytest.approx(risk.mean(), abs=0.01)
    complete_rows = ((ending == 1) & (frame["years"] <= 5))[~is_censored]
    assert complete_rows.mean() > risk.mean() + 0.05


def test_a_fold_learns_nothing_of_its_test_rows_censoring(tmp_path):
    frame, ending, _ = cohort(200)
    frame["fold"], risks = np.arange(200) % 2, []
    for shrinking in (1, 0.7):
        years = frame["years"] * np.where(frame["fold"] == 0, shrinking, 1)
        spec = spec_of(tmp_path, frame.assign(years=years), ending, cv={"fold_column": "fold"})
        risks.append(results_of(spec).predictions.query("fold == 0")["p_event"].tolist())
    assert risks[0] == risks[1]


def test_a_whole_study_from_init_to_predict():
    for name, seed in (("data.csv", 0), ("later.csv", 1)):
        frame, ending, _ = cohort(300, seed)
        frame.assign(sex=np.arange(300) % 2, died=ending).to_csv(name, index=False)
    written = cli("init", "data.csv", "--target", "died", "--time", "years", "--horizon", 5).stdout
    spec = yaml.safe_load(written) | {"models": LINEAR, "cv": {"folds": 3, "repeats": 1}}
    assert list(spec["dataset"]["features"]) == ["a", "b", "sex"]
    spec["dataset"]["test"] = "later.csv"
    spec["metrics"] += ["calibration_slope", "net_benefit", "sensitivity"]
    spec |= {"threshold": {"sensitivity": 80}, "subgroups": ["sex"], "learning_curve": True}
    Path("data.yaml").write_text(yaml.safe_dump(spec))
    cli("run", "data.yaml")

    results = Results.load(Path("results/data"))
    (row,) = results.summary.to_dict("records")
    assert row["sensitivity_low"] < 80 < row["sensitivity_high"]
    assert row["observed_expected_low"] < 1 < row["observed_expected_high"]
    assert 60 < row["test_roc_auc_low"] < row["test_roc_auc"] < row["test_roc_auc_high"]
    assert results.subgroups["roc_auc"].between(60, 95).all()
    assert "assumes that censoring is independent" in Path("results/data/methods.txt").read_text()
    assert (
        f"Censored & {results.assessment.censored_rows} "
        in Path("results/data/data.tex").read_text()
    )
    cli("report", "results/data", "--metric", "brier")
    assert Results.load(Path("results/data")).summary["brier_low"].item() == row["brier_low"]

    cli("fit", "data.yaml", "-o", "model.skops")
    assert "died = 1 by years 5" in cli("check", "model.skops").stdout
    frame[["a", "b"]].assign(sex=0).to_csv("new.csv", index=False)
    said = cli("predict", "model.skops", "new.csv", "-o", "risks.csv").stderr
    assert "p_event is the risk that died = 1 by years 5" in said
    assert pd.read_csv("risks.csv")["p_event"].corr(frame["a"]) > 0.9


def test_a_site_that_no_one_follows_to_the_horizon_is_not_scored_alone(tmp_path):
    frame, ending, _ = cohort(900, competing=0.05)
    frame["site"] = np.tile(["north", "south", "new"], 300)
    is_cut_short = (frame["site"] == "new") & (frame["years"] > 2)
    frame["years"], ending = frame["years"].mask(is_cut_short, 2), np.where(is_cut_short, 0, ending)
    keys = {"cv": {"folds": 3, "repeats": 1, "group": "site"}, "subgroups": ["site"]}
    keys["metrics"] = ["brier", "observed_expected"]
    results = results_of(spec_of(tmp_path, frame, ending, {"positive": 1}, **keys))
    too_small = results.subgroups.set_index("level")["too_small"]
    assert too_small.to_dict() == {"new": True, "north": False, "south": False}
    assert "brier" in results.details["pooled_metrics"]
    assert results.summary["observed_expected"].item() == pytest.approx(1, abs=0.1)

    keys["cv"] = {"folds": 2, "order": "entry"}
    frame["entry"] = np.where(frame["site"] == "new", np.arange(900) % 2 + 1, 0)
    spec = spec_of(
        tmp_path, frame, ending, {"positive": 1}, {"ignore": "site", "reviewed": "entry"}, **keys
    )
    assert "no row that was followed to the horizon" in refusal("check", spec)


def test_follow_up_that_ends_at_the_horizon_is_not_censored(tmp_path):
    frame, ending, _ = cohort()
    ending = np.where(frame["years"] < 5, 1, 0)
    spec = spec_of(tmp_path, frame.assign(years=frame["years"].clip(upper=5)), ending)
    assert (experiment_of(spec).dataset.outcomes.weights == 1).all()


@pytest.mark.parametrize(
    ("names", "target"),
    [
        (["no", "yes"], {}),
        (["Alive", "Dead"], {}),
        ([False, True], {}),
        ([1, 2], {"positive": 2}),
        ([2, 1], {"censored": 2}),
    ],
)
def test_the_event_is_read_however_it_is_written(tmp_path, names, target):
    frame, ending, _ = cohort(100)
    dataset = experiment_of(spec_of(tmp_path, frame, np.array(names)[ending], target)).dataset
    assert dataset.y.tolist() == ((ending == 1) & (frame["years"] <= 5)).tolist()


@pytest.mark.parametrize(
    ("names", "target", "problem"),
    [
        ([0, 1, 1], {"horizon": 500}, "no row is followed to the horizon of 500"),
        ([0, 1, 1], {"horizon": 1e-9}, "no row has the event by the horizon"),
        ([0, 1, 1], {"horizon": None}, "add 'horizon'"),
        ([0, 1, 1], {"time": "b"}, "column 'b': a time cannot be negative"),
        ([0, 1, 1], {"time": "y"}, "name another column"),
        ([1, 2, 2], {}, "name the event as `positive`"),
        ([0, 1, 2], {}, "name the event as `positive`"),
        (["p", "q", "r"], {"positive": "q"}, "that had no event as `censored`"),
        (["alive", "dead", "Dead"], {"positive": "dead"}, "count as different classes"),
        (["alive", "dead", "NA"], {"positive": "dead"}, "'NA' counts as a class"),
        ([0, 1, 1], {"positive": 3}, "unknown value '3'"),
    ],
)
def test_an_outcome_that_cannot_be_known_is_refused(tmp_path, names, target, problem):
    frame, ending, _ = cohort(100, competing=0.1)
    assert problem in refusal("check", spec_of(tmp_path, frame, np.array(names)[ending], target))


def test_a_column_named_censored_is_not_taken_for_the_event(tmp_path):
    frame, ending, _ = cohort(100)
    spec = spec_of(
        tmp_path, frame.assign(censored=1 - ending), 0, {"event": "censored"}, {"ignore": "y"}
    )
    assert "name the event as `positive`" in refusal("check", spec)


@pytest.mark.parametrize("time", ["years", "futime", "dtime", "FollowUp (days)", "os_months"])
def test_an_event_and_its_time_do_not_predict_each_other(time):
    frame, ending, _ = cohort(2000)
    frame = frame.rename(columns={"years": time}).assign(death=ending, protime=frame["b"].abs())
    frame.to_csv("data.csv", index=False)
    pairs = [("death", time)] + [(time, "death")] * (time != "years")
    for target, leak in pairs:
        dataset = yaml.safe_load(cli("init", "data.csv", "--target", target).stdout)["dataset"]
        assert dataset["ignore"] == [leak]
        spec = {"dataset": {"path": "data.csv", "target": dataset["target"]}, "models": LINEAR}
        Path("spec.yaml").write_text(yaml.safe_dump(spec))
        assert f"column {leak!r}: it looks like" in refusal("run", "spec.yaml")


def test_what_follow_up_shows_is_stopped_under_a_horizon(tmp_path):
    frame, ending, _ = cohort(600)
    rng = np.random.default_rng(1)
    frame["chapter"] = np.where(ending == 1, rng.choice(["heart", "lung"], 600), "?")
    frame["entry"] = np.where(
        ending == 0, 2020 - frame["years"].round(), rng.integers(2000, 2020, 600)
    )
    message = refusal("check", spec_of(tmp_path, frame, ending))
    assert "'chapter': it tells the class" in message
    assert "'entry': it tells which rows were censored" in message
    assert "'a'" not in message
