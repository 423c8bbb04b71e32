"""Race `init`, `run` and `fit` against AutoGluon, and score both on rows that neither saw.

Each side reads the same file, finds the columns' types by itself, and has the whole machine.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import click
import pandas as pd
import yaml
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

from benchmarks.timing import BENCH, ROOT
from dsnn_bench import load_model

FILE = ROOT / "results/race.csv"
_TABLES = ROOT / "build/tables"
_STUDIES = ("held_out.yaml", "held_out_regression.yaml")
_AUTOGLUON = [ROOT / "build/autogluon/bin/python", ROOT / "benchmarks/autogluon_side.py"]
_LEAST_SECONDS_FOR_STACKING = 300
_MODEL = "model.skops"
_TEST_SHARE = 1 / 3
_SHARE_FOR_THE_RUN = 0.8
"""The budget of `run` is this share of the time. The rest is left for `init` and `fit`."""


class Course(NamedTuple):
    """A table that has been split into train.csv and test.csv, in a folder of its own."""

    folder: Path
    target: str
    task: str

    @classmethod
    def of(cls, table: str, folder: Path) -> "Course":
        target = yaml.safe_load((_TABLES / f"{table}.yaml").read_text())["target"]
        course = cls(folder, target["column"], target["task"])
        rows = pd.read_csv(_TABLES / f"{table}.csv", dtype=str, keep_default_na=False)
        classes = None
        if course.task == "classification":
            # The two sides spell a class such as "1.0" differently, but both leave a word alone.
            classes = rows[course.target] = "class " + rows[course.target]
        parts = train_test_split(rows, test_size=_TEST_SHARE, random_state=0, stratify=classes)
        for name, part in zip(("train.csv", "test.csv"), parts, strict=True):
            part.to_csv(folder / name, index=False)
        return course

    def call(self, *words: object) -> float:
        """Run a command in the folder, and return its seconds."""
        started = time.perf_counter()
        subprocess.run(map(str, words), cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    def loss(self, file: str) -> float:
        """Score a file of predictions by log loss or RMSE, with no code of dsnn-bench."""
        truth = pd.read_csv(self.folder / "test.csv", dtype=str)[self.target]
        predictions = pd.read_csv(self.folder / file)
        if self.task == "regression":
            return root_mean_squared_error(truth.astype(float), predictions["prediction"])
        classes = sorted(truth.unique())
        shares = predictions[[f"p_{name}" for name in classes]]
        return log_loss(truth, shares.div(shares.sum(axis=1), axis=0), labels=classes)

    def fit(self, *options: str) -> float:
        """Save a model of our spec, and return the seconds that this took."""
        return self.call(
            *BENCH, "fit", "spec.yaml", "--include-rows", "-o", _MODEL, "--quiet", *options
        )

    def loss_of_saved_model(self) -> float:
        self.call(*BENCH, "predict", _MODEL, "test.csv", "-o", "ours.csv")
        return self.loss("ours.csv")


def our_side(course: Course, seconds: int) -> dict[str, Any]:
    budget = _SHARE_FOR_THE_RUN * seconds
    options = ["--target", course.target, "--task", course.task, "--budget", budget]
    for_init = course.call(*BENCH, "init", "train.csv", *options, "-o", "spec.yaml")
    for_run = course.call(*BENCH, "run", "spec.yaml", "--quiet")
    for_fit = course.fit()
    saved = load_model(course.folder / _MODEL).label
    losses = {saved: course.loss_of_saved_model()}

    summary = pd.read_csv(course.folder / "results/spec/summary.csv", index_col="model")
    estimates = summary["rmse_corrected" if course.task == "regression" else "log_loss_corrected"]
    members = estimates.drop("Ensemble")
    # These controls come after the clock has stopped, and have no say in what was saved.
    for label in {"Ensemble", members.idxmin()} - {saved}:
        course.fit("--model", label)
        losses[label] = course.loss_of_saved_model()
    return {
        "loss": losses[saved],
        "saved": saved,
        "seconds": for_init + for_run + for_fit,
        "budget": budget,
        "run_seconds": for_run,
        "draws": summary["draws"].sum(),
        "ensemble_estimate": estimates["Ensemble"],
        "best_member": members.idxmin(),
        "best_member_estimate": members.min(),
        "ensemble_loss": losses["Ensemble"],
        "best_member_loss": losses[members.idxmin()],
    }


def rival_options(seconds: float) -> dict[str, Any]:
    """Return the preset that AutoGluon recommends without a GPU, adjusted so that it trains more.

    On two cores, starting a process for each fold takes much of its time. In a short race, so does
    its trial of whether stacking helps.
    """
    in_one_process = {"fold_fitting_strategy": "sequential_local"}
    options: dict[str, Any] = {"presets": "best_quality", "ag_args_ensemble": in_one_process}
    if seconds < _LEAST_SECONDS_FOR_STACKING:
        options |= {"dynamic_stacking": False, "num_stack_levels": 0}
    return options


def rival_side(course: Course, seconds: float) -> dict[str, Any]:
    course.call(
        *_AUTOGLUON, course.target, course.task, seconds, json.dumps(rival_options(seconds))
    )
    facts = json.loads((course.folder / "rival.json").read_text())
    return {f"rival_{name}": value for name, value in facts.items()} | {
        "rival_loss": course.loss("rival.csv")
    }


def race(table: str, seconds: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        course = Course.of(table, Path(folder))
        ours = our_side(course, seconds)
        # If our side overruns, AutoGluon gets that time too.
        rival = rival_side(course, max(seconds, ours["seconds"]))
        rows = len(pd.read_csv(course.folder / "train.csv"))
    return {"limit": seconds, "table": table, "task": course.task, "rows": rows} | ours | rival


def held_out_tables() -> list[str]:
    studies = [yaml.safe_load((ROOT / "benchmarks" / name).read_text()) for name in _STUDIES]
    return [Path(entry).stem for study in studies for entry in study["datasets"]]


@click.command()
@click.argument("seconds", type=int)
@click.argument("tables", nargs=-1)
@click.option("--out", type=Path, default=FILE, help="The file that gets a line for each race.")
def main(seconds: int, tables: tuple[str, ...], out: Path) -> None:
    """Give each side SECONDS on each of TABLES, or on every held-out table."""
    for table in tables or held_out_tables():
        line = race(table, seconds)
        click.echo(f"{table}: our loss is {line['loss'] / line['rival_loss']:.3f} of AutoGluon's")
        earlier = pd.read_csv(out).to_dict("records") if out.exists() else []
        lines = pd.DataFrame([*earlier, line]).drop_duplicates(["limit", "table"], keep="last")
        in_order = lines.sort_values(["limit", "task", "rows"])
        in_order.to_csv(out, index=False, float_format="%.6g", lineterminator="\n")


if __name__ == "__main__":
    main()
