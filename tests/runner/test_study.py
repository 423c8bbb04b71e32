import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import OWN_ESTIMATOR, TESTS, cli, mixed_frame, refusal, results_of, snapshot

from dsnn_bench import run_experiment
from dsnn_bench.parallel.progress import Progress
from dsnn_bench.runner import draws, record

COMMON = """\
importance: false
cv: {folds: 3, repeats: 1}
models: {KNN: {neighbors: [3, 9]}, Linear: {}}
"""
STUDY = f"""\
datasets:
  - {{path: north.csv, target: y}}
  - {{path: south.csv, target: y}}
{COMMON}"""
RANKS = Path("results/study/comparison/ranks.csv")


@pytest.fixture(autouse=True)
def _study():
    for seed, name in enumerate(["north", "south", "east"]):
        frame, y = mixed_frame(60, seed=seed)
        frame.assign(y=y).to_csv(f"{name}.csv", index=False)
    Path("study.yaml").write_text(STUDY)


def with_dataset(entry):
    Path("study.yaml").write_text(STUDY.replace("datasets:", f"datasets:\n  - {entry}"))
    return "study.yaml"


def test_fit_takes_the_fits_of_the_studys_run():
    cli("run", "study.yaml", "--jobs", 1)
    said = cli(
        "fit", "study.yaml", "--datasets", "south", "-o", "m.skops", "--include-rows", "--jobs", 1
    ).stderr
    assert "0 fits to run, 9 reused" in said


def test_each_run_is_that_of_its_own_spec_and_the_models_are_ranked():
    assert "Mean rank" in cli("run", "study.yaml", "--jobs", 1).stdout
    accuracies = []
    for name in ("north", "south"):
        Path(f"{name}.yaml").write_text(f"dataset: {{path: {name}.csv, target: y}}\n{COMMON}")
        alone, stored = results_of(f"{name}.yaml"), snapshot(Path("results/study", name))
        assert all(stored[file] == alone.files()[file] for file in ("folds.csv", "summary.csv"))
        accuracies.append(alone.summary.set_index("model")["accuracy_corrected"])
    expected = pd.concat(accuracies, axis=1).rank(ascending=False).mean(axis=1)
    assert pd.read_csv(RANKS).set_index("model")["mean_rank"].to_dict() == expected.to_dict()
    assert RANKS.with_name("critical_difference.png").is_file()


def test_from_python():
    study = run_experiment("study.yaml", jobs=1, quiet=True)
    assert (study.folder, list(study.runs)) == (Path("results/study"), ["north", "south"])
    assert study.summary["experiment"].tolist() == ["north", "north", "south", "south"]
    pd.testing.assert_frame_equal(study.ranks, pd.read_csv(RANKS))
    part = run_experiment("study.yaml", jobs=1, datasets=["south"], seed=1)
    assert (part.folder.name, part.ranks) == ("study-datasets-south-seed-1", None)


def test_one_bar_counts_the_fits_that_are_left_in_the_whole_study(monkeypatch):
    run_experiment("study.yaml", "results", jobs=1, datasets=["south"])
    ended = []
    monkeypatch.setattr(Progress, "__exit__", lambda self, *_: ended.append(self._task))
    run_experiment(with_dataset("{path: east.csv, target: y}"), jobs=1)
    assert [(task.completed, task.total) for task in ended] == [(18, 18)]


@pytest.mark.parametrize("entry", ["east.yaml", "{path: east.csv, target: z}"])
def test_a_bad_dataset_does_not_stop_the_others_and_the_comparison_says_so(entry):
    messages = cli("run", with_dataset(entry), "--jobs", 1, status=2).stderr
    assert messages.index("Error: left out east: ") < messages.index("fits to run")
    assert len(pd.read_csv(RANKS)) == 2
    RANKS.with_name("report.html").unlink()
    cli("report", "results/study")
    assert "are left out: east" in RANKS.with_name("report.html").read_text()


def test_nor_does_a_folder_that_cannot_be_written_or_a_fault_of_ours(monkeypatch):
    Path("results/study").mkdir(parents=True)
    Path("results/study/east").touch()
    plan = draws.plan_fits
    monkeypatch.setattr(draws, "plan_fits", lambda e: 1 / 0 if e.name == "north" else plan(e))
    study = run_experiment(with_dataset("{path: east.csv, target: y}"), jobs=1)
    assert list(study.runs) == ["south"]
    assert "cannot write here" in study.errors["east"]
    assert "division by zero" in study.errors["north"]


def test_a_label_that_fails_on_one_dataset_is_not_ranked():
    broken = "models: {Bad: {estimator: faulty.RaisingClassifier}}"
    spec = with_dataset(f"{{path: east.csv, target: y, {broken}}}")
    assert "lack a result on some dataset: Bad" in cli("run", spec, "--jobs", 1, status=1).stderr
    assert pd.read_csv(RANKS)["model"].tolist() == ["KNN", "Linear"]


def test_earlier_results_never_pass_for_the_present_ones():
    cli("run", with_dataset("{path: east.csv, target: y}"), "--jobs", 1)
    Path("study.yaml").write_text(STUDY)
    cli("run", "study.yaml", "--jobs", 1)
    assert "2 models on 2 datasets" in cli("report", "results/study").stdout
    cli("run", "study.yaml", "--jobs", 1, "--models", "KNN", "--out", "results")
    assert not RANKS.exists()


def test_a_part_joins_the_earlier_runs_of_the_same_design():
    def runs(dataset, seed=None):
        study = run_experiment("study.yaml", "results", jobs=1, datasets=[dataset], seed=seed)
        return list(study.runs)

    assert runs("south") == ["south"]
    assert runs("north") == ["north", "south"]
    both = "results/study/north", "results/study/south"
    assert "with --out" in cli("report", *both, status=2).stderr
    cli("verify", "study.yaml", "--datasets", "south", "--against", both[1], "--jobs", 1)
    assert runs("north", seed=1) == ["north"]


def test_an_interrupted_study_is_not_ranked_with_what_an_earlier_one_left(monkeypatch):
    cli("run", with_dataset("{path: east.csv, target: y}"), "--jobs", 1)
    plan = draws.plan_fits

    def interrupted(experiment):
        if experiment.name == "south":
            raise KeyboardInterrupt
        return plan(experiment)

    monkeypatch.setattr(draws, "plan_fits", interrupted)
    cli("run", "study.yaml", "--jobs", 1, "--seed", 3, "--out", "results", status=130)
    assert not RANKS.exists()
    shown = cli("report", "results/study").stdout
    assert "on 2 datasets" in shown
    assert "are left out: south" in shown


def test_report_redraws_a_study_in_place_or_elsewhere():
    cli("run", "study.yaml", "--jobs", 1)
    comparison = snapshot(RANKS.parent)
    shutil.rmtree(RANKS.parent)
    cli("report", "results/study", "--out", "copy")
    assert not RANKS.parent.exists()
    assert snapshot(Path("copy/study/comparison")) == comparison
    cli("report", "copy/study")
    cli("report", *sorted(Path("results/study").iterdir()))
    assert snapshot(RANKS.parent) == comparison
    Path("copy/study/study.json").write_text(json.dumps({"format_version": 2}))
    assert "upgrade" in refusal("report", "copy/study")


def test_verify_takes_a_study_or_a_part_of_it():
    cli("run", "study.yaml", "--jobs", 1)
    verify = "verify", "study.yaml", "--jobs", 1
    assert cli(*verify).stdout.count("0 of 5 accuracies moved") == 2
    folds = pd.read_csv("results/study/south/folds.csv")
    folds.loc[folds["model"] == "Linear", "accuracy"] -= 2
    folds.to_csv("results/study/south/folds.csv", index=False)
    assert "south: 1 of 5" in cli(*verify, "--against", "results/study", status=1).stdout
    cli(*verify, "--models", "KNN")
    cli(*verify, "--datasets", "north")
    cli(*verify, "--datasets", "south", "--models", "Linear", status=1)


def test_a_study_and_a_run_do_not_share_a_folder():
    cli("run", "study.yaml", "--jobs", 1)
    Path("study.yaml").write_text(f"dataset: {{path: east.csv, target: y}}\n{COMMON}")
    assert "holds a study" in refusal("run", "study.yaml")


def test_a_study_has_pairs_and_a_methods_paragraph():
    study = run_experiment(with_dataset("{path: east.csv, target: y, cv: {folds: 4}}"), jobs=1)
    pd.testing.assert_frame_equal(study.pairs, pd.read_csv(RANKS.with_name("pairs.csv")))
    estimates = study.summary.pivot(
        index="experiment", columns="model", values="accuracy_corrected"
    )
    assert study.pairs["wins"][0] == (estimates["KNN"] > estimates["Linear"]).sum()
    methods = RANKS.with_name("methods.txt").read_text()
    assert methods.startswith("We compared 2 models on 3 datasets: east (60 rows), north")
    assert "For east: Models were compared by stratified 4-fold" in methods
    assert "For north and south: Models were compared by stratified 3-fold" in methods
    for phrase in ("neighbors 3 or 9", "on the other folds", "Wilcoxon's", "scikit-learn"):
        assert methods.count(phrase) == 1


def test_a_users_own_methods_beside_an_earlier_comparison_are_kept():
    shutil.copytree(TESTS / "samples/study-1/study", "earlier")
    Path("earlier/comparison/methods.txt").write_text("Mine")
    assert "not ours to replace" in cli("report", "earlier", status=2).stderr
    assert Path("earlier/comparison/methods.txt").read_text() == "Mine"


@pytest.mark.parametrize("edited", ["the user's model", "our own code"])
def test_a_run_by_older_code_is_left_out_and_named(monkeypatch, edited):
    Path("mine.py").write_text(f"{OWN_ESTIMATOR}\nANSWER = 0\n")
    Path("study.yaml").write_text(STUDY.replace("Linear: {}", "Mine: {estimator: mine.Own}"))
    cli("run", "study.yaml", "--jobs", 1)
    part = "run", "study.yaml", "--jobs", 1, "--datasets", "north", "--out", "results"
    assert "outdated" not in cli(*part).stderr
    assert RANKS.exists()
    if edited == "our own code":
        monkeypatch.setattr(record, "code_fingerprint", lambda: "edited")
    else:
        Path("mine.py").write_text(f"{OWN_ESTIMATOR}\nANSWER = 1  # edited\n")
    assert "the outdated runs of south are left out" in cli(*part).stderr
    assert not RANKS.exists()
    said = cli("report", "results/study/north", "results/study/south", "--out", "both").stderr
    assert "north and south, were made by different code" in said


def test_a_positive_class_that_differs_between_datasets_is_named():
    for name, ill in (("north", 20), ("south", 40)):
        mixed_frame(60)[0].assign(y=["ill"] * ill + ["well"] * (60 - ill)).to_csv(
            f"{name}.csv", index=False
        )

    def is_warned(study):
        Path("study.yaml").write_text(study)
        said = cli("run", "study.yaml", "--jobs", 1).stderr
        return "The positive class is ill in north and well in south" in said

    assert is_warned(f"{STUDY}metrics: [sensitivity]")
    assert not is_warned(f"{STUDY}metrics: [roc_auc]")
    declared = STUDY.replace("target: y", "target: {column: y, positive: ill}")
    assert not is_warned(f"{declared}metrics: [sensitivity]")


@pytest.mark.parametrize("edited", ["east.csv", "east.yaml"])
def test_a_run_on_data_that_has_been_edited_is_left_out_and_named(edited):
    Path("east.yaml").write_text("path: east.csv\ntarget: y\n")
    cli("run", with_dataset("east.yaml"), "--jobs", 1)
    text = Path(edited).read_text()
    Path(edited).write_text(
        text + "ignore: [age]" if "yaml" in edited else text.replace("ill", "x", 9)
    )
    said = cli("run", "study.yaml", "--datasets", "south", "--out", "results", "--jobs", 1).stderr
    assert "the outdated runs of east are left out" in said
    assert "left out: east" in Path("results/study/comparison/table.md").read_text()


def test_another_study_of_the_same_name_is_refused_and_nothing_is_lost():
    cli("run", "study.yaml", "--jobs", 1)
    before = snapshot(Path("results/study")), RANKS.read_text()
    Path("other.yaml").write_text(
        f"name: study\ndatasets: [{{path: east.csv, target: y}}]\n{COMMON}"
    )
    assert "another spec, study.yaml, which other.yaml" in refusal("run", "other.yaml")
    assert (snapshot(Path("results/study")), RANKS.read_text()) == before


def test_the_shared_repeats_are_for_the_datasets_that_can_repeat():
    with_dataset("{path: east.csv, target: y, cv: {order: row}}")
    pd.read_csv("east.csv").rename_axis("row").to_csv("east.csv")
    Path("study.yaml").write_text(
        Path("study.yaml").read_text().replace("repeats: 1", "repeats: 2")
    )
    assert "on 3 datasets" in cli("check", "study.yaml").stdout
