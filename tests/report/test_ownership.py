"""No command replaces an input, or removes a file that it did not write."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import COMMAND, TESTS, cli, mixed_frame, refusal, snapshot, write_spec

from dsnn_bench import InputError, run_experiment

posix = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's special files")
KNN = {"KNN": {}}


def run(spec, *words):
    return cli("run", spec, "--jobs", 1, *words).stderr


def test_a_folder_that_is_not_ours_is_refused(tmp_path):
    spec = write_spec(tmp_path, KNN, name="study", dataset={"path": "study/summary.csv"})
    Path("study").mkdir()
    Path("study/map-clinics.png").write_text("mine")
    shutil.copy("data.csv", "study/summary.csv")
    before = snapshot(Path("study"))
    assert "study/summary.csv is also an input" in refusal("run", spec, "--out", ".")
    elsewhere = write_spec(tmp_path, KNN, name="study")
    assert "not a folder of our results" in refusal("run", elsewhere, "--out", ".")
    shutil.copytree(TESTS / "samples/results-1", "old/study")
    assert "not a folder of our results" in refusal("report", "old/study", "--out", ".")
    assert "not a folder" in refusal("report", TESTS / "samples/study-1/study", "--out", ".")
    assert snapshot(Path("study")) == before
    assert len(list(Path("study").iterdir())) == 2


def test_in_our_folder_only_our_files_go(tmp_path):
    run(write_spec(tmp_path, {"KNN": {"neighbors": [3, 5]}}, importance=True))
    folder, theirs = Path("results/spec"), ["map-clinics.png", ".notes.part", ".cache/mine/a.npz"]
    (folder / ".cache/mine").mkdir()
    for name in theirs:
        (folder / name).write_text("mine")
    run(write_spec(tmp_path, KNN))
    assert not {"boxplot-knn.png", "importance.csv"} & set(snapshot(folder))
    theirs.append("importance.csv")
    (folder / "importance.csv").write_text("mine")
    cli("report", folder)
    wanting_it = write_spec(tmp_path, KNN, importance=True)
    assert "not ours to replace" in cli("run", wanting_it, "--jobs", 1, status=2).stderr
    assert [(folder / name).read_text() for name in theirs] == ["mine"] * 4


def listed(folder):
    return set(json.loads((folder / "run.json").read_text())["files"])


def test_a_folder_lists_its_files_and_only_those_are_removed(tmp_path):
    run(write_spec(tmp_path, KNN, metrics=["brier", "f1"]))
    folder = Path("results/spec")
    assert listed(folder) == set(before := snapshot(folder))
    cli("report", folder)
    assert snapshot(folder) == before

    (folder / "accuracy.png").write_text("mine")
    cli("report", folder, "--metric", "f1")
    assert listed(folder) == set(snapshot(folder)) - {"accuracy.png"}
    assert listed(folder) & {"f1.png", "brier.png"} == {"f1.png"}
    assert (folder / "accuracy.png").read_text() == "mine"


def test_the_list_serves_despite_damaged_results_and_reaches_no_other_folder(tmp_path):
    run(write_spec(tmp_path, {"KNN": {"neighbors": [3, 5]}}))
    folder, outside = Path("results/spec"), Path("results/notes.txt")
    outside.write_text("mine")
    record = json.loads((folder / "run.json").read_text())
    record["files"].append("../notes.txt")
    (folder / "run.json").write_text(json.dumps(record))
    (folder / "summary.csv").write_text("{")
    run(write_spec(tmp_path, KNN))
    assert not (folder / "boxplot-knn.png").exists()
    assert outside.exists()


def test_a_folder_of_format_4_keeps_its_files_until_its_results_are_replaced(tmp_path):
    folder = Path(shutil.copytree(TESTS / "samples/decisions-4", "results/spec"))
    for name in ("accuracy.png", "decision_curve.png", "map-clinics.png"):
        (folder / name).write_text("earlier")
    before = snapshot(folder)
    cli("report", folder)
    after = snapshot(folder)
    assert {name for name in before if after[name] != before[name]} == {"decision_curve.png"}

    # The sample passes for a run of this spec's file once it has that file's hash.
    run(spec := write_spec(tmp_path, KNN, metrics=["f1"]), "--out", "elsewhere")
    ours, its = (
        json.loads(Path(one, "run.json").read_text()) for one in ("elsewhere/spec", folder)
    )
    (folder / "run.json").write_text(json.dumps(its | {"spec_file": ours["spec_file"]}))
    run(spec)
    assert set(snapshot(folder)) - listed(folder) == {"map-clinics.png"}


@pytest.mark.parametrize("name", ["run.json", "summary.csv"])
def test_damaged_results_can_be_run_again(tmp_path, name):
    run(spec := write_spec(tmp_path, KNN))
    Path("results/spec", name).write_text("{")
    run(spec)
    cli("report", "results/spec")


def test_a_comparison_folder_that_is_not_ours_is_refused():
    runs = shutil.copytree(
        TESTS / "samples/study-1/study", "all", ignore=lambda *_: ["study.json", "comparison"]
    )
    Path("all/comparison").mkdir()
    Path("all/comparison/report.html").write_text("mine")
    folders = [Path(runs, name) for name in ("dataset", "fewer")]
    assert "not a folder of our results" in cli("report", *folders, status=2).stderr
    assert snapshot(Path("all/comparison")) == {"report.html": b"mine"}


@pytest.mark.parametrize("stem", ["a_rather_long_name_for_an_experiment_", "long" * 40])
def test_long_names_stay_distinct(tmp_path, stem):
    write_spec(tmp_path, KNN)
    names = set()
    for ending in "12":
        cli("init", "data.csv", "--target", "y", "-o", f"{stem}{ending}.yaml")
        cli("check", f"{stem}{ending}.yaml")
        names.add(Path(f"{stem}{ending}.yaml").read_text().splitlines()[2])
    assert len(names) == 2


def test_a_run_says_what_it_replaces(tmp_path):
    spec = write_spec(tmp_path, KNN | {"Linear": {}}, name="same")
    assert "Warning" not in run(spec) + run(
        write_spec(tmp_path, KNN | {"Linear": {"C": 2}}, name="same")
    )
    assert "replaces fuller results, and drops Linear" in run(
        spec, "--models", "KNN", "--out", "results"
    )
    Path("other.yaml").write_text(json.dumps(json.loads(spec.read_text()) | {"metrics": "brier"}))
    before = snapshot(Path("results/same"))
    assert f"holds the results of another spec, {spec}, which other.yaml" in refusal(
        "run", "other.yaml"
    )
    assert snapshot(Path("results/same")) == before


def test_a_copy_of_a_spec_may_replace_its_results_only_if_its_data_is_the_same(tmp_path):
    run(write_spec(tmp_path, KNN))
    copy = Path(shutil.copytree(tmp_path, tmp_path / "copy", ignore=lambda *_: ["copy", "results"]))
    run(copy / "spec.yaml")
    pd.read_csv("data.csv")[1:].to_csv("data.csv", index=False)
    assert "another spec" in refusal("run", "spec.yaml")


def test_a_redrawn_run_does_not_replace_another_specs_results(tmp_path):
    run(write_spec(tmp_path, KNN))
    shutil.copytree(TESTS / "samples/decisions-5", "elsewhere/spec")
    assert "another spec" in refusal("report", "elsewhere/spec", "--out", "results")


def test_specs_from_python_are_told_apart_by_what_they_predict():
    frame, y = mixed_frame()

    def run_for(target, **keys):
        spec = {"dataset": {"target": target}, "cv": {"folds": 2}, "models": KNN} | keys
        return run_experiment(spec, data=frame.assign(y=y), jobs=1, quiet=True)

    run_for("y")
    assert run_for("y", metrics=["brier"]).metric.name == "brier"
    with pytest.raises(InputError, match="another `name`"):
        run_for("region")
    frame = frame[::-1]
    with pytest.raises(InputError, match="another `name`"):
        run_for("y", models={"Linear": {}})


@posix
def test_a_link_a_fifo_and_a_device_are_written_through(tmp_path):
    write_spec(tmp_path, KNN)
    init = ("init", "data.csv", "--target", "y", "-o")
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    Path("null").symlink_to(os.devnull)
    os.mkfifo("fifo")
    with os.fdopen(os.open("fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as reading:
        for name in ("link", "null", "fifo"):
            cli(*init, name)
        assert b"name: fifo" in reading.read()
    assert "name: link" in Path("real").read_text()
    assert stat.S_IMODE(Path("real").stat().st_mode) == 0o600
    assert [Path("link").is_symlink(), Path("null").is_char_device(), Path("fifo").is_fifo()] == [
        True
    ] * 3


def test_a_legacy_console_that_is_redirected_gets_utf_8(tmp_path):
    frame, y = mixed_frame()
    spec = write_spec(tmp_path, KNN, frame.rename(columns={"age": "Łódź"}), y)
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252"}
    for words in (["init", "data.csv", "--target", "y"], ["check", spec]):
        assert "Łódź" in subprocess.check_output([*COMMAND, *words], env=legacy).decode()


@posix
def test_a_full_disk_under_the_output():
    model, rows = TESTS / "samples/models-1/knn.skops", TESTS / "samples/new_rows.csv"
    for words in (["predict", model, rows], ["list"]):
        with Path("/dev/full").open("w") as full:
            done = subprocess.run(
                [*COMMAND, *words], stdout=full, stderr=subprocess.PIPE, text=True
            )
        assert done.returncode == 2
        assert done.stderr.endswith("Error: cannot write the output (No space left on device)\n")


def test_an_interrupted_run_owns_only_its_cache(tmp_path):
    run(spec := write_spec(tmp_path, KNN))
    for name in snapshot(folder := Path("results/spec")):
        (folder / name).unlink()
    (folder / "table.md").write_text("mine")
    assert "not ours to replace" in cli("run", spec, "--jobs", 1, status=2).stderr
    assert snapshot(folder) == {"table.md": b"mine"}


def test_specs_of_one_name_in_different_working_folders(tmp_path, monkeypatch):
    for neighbors, name in enumerate("ab", start=1):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        write_spec(Path(), {"KNN": {"neighbors": neighbors}})
        said = cli("run", "spec.yaml", "--out", "../out", status=0 if name == "a" else 2).stderr
    assert "another spec, spec.yaml in another folder" in said
