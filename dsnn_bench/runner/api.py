"""Run specs, for the `run` command and for Python. Each spec writes its own folder of results."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.fingerprint import shortened
from dsnn_bench.ingest.source import file_stem
from dsnn_bench.report.ownership import check_run_folder, check_study_folder
from dsnn_bench.results.replacing import loss_by_replacing
from dsnn_bench.results.run_results import Results, holds_run
from dsnn_bench.results.study_results import StudyResults, holds_study
from dsnn_bench.runner.execution import RunOptions, open_executor
from dsnn_bench.runner.record import identity_of
from dsnn_bench.runner.run import run_into, run_study_into
from dsnn_bench.spec.experiment import Experiment, Request, Study
from dsnn_bench.spec.loading import experiments_of, load_spec

StrPath = str | PathLike[str]
DEFAULT_OUT = Path("results")
_UNNAMED = "experiment"
_MOST_SUFFIX_BYTES = 100


def run_experiment(
    spec: StrPath | Mapping[str, Any],
    out: StrPath | None = None,
    *,
    jobs: int | None = None,
    models: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    seed: int | None = None,
    budget: float | None = None,
    data: StrPath | pd.DataFrame | None = None,
    fresh: bool = False,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Results | StudyResults:
    """Cross-validate the models of a spec, write the report, and return the results.

    This is `dsnn-bench run` as a function. Finished fits are stored, so a second call computes only
    what has changed.

    Parameters
    ----------
    spec : str, path or dict
        A spec's file, the name of a bundled experiment, or a spec as a dict. The paths in a dict
        are relative to the working folder, and its `name` defaults to "experiment".
    out : str, path or None, default=None
        The results are written to `out/<name>/`. None means `results/<name>/`. There, a run that
        changes the spec with the arguments below gets a folder of its own, such as
        `results/pima-seed-1/`, and leaves the full results alone.
    jobs : int or None, default=None
        The number of worker processes. None means one for each core.
    models : list of str or None, default=None
        Run only these labels, and the members of any ensemble among them.
    datasets : list of str or None, default=None
        Run only these datasets of a study.
    seed : int or None, default=None
        A seed to use in place of the spec's `cv.seed`.
    budget : float or None, default=None
        The seconds for the whole run, in place of the spec's `budget`.
    data : str, path, DataFrame or None, default=None
        Data to use in place of the spec's `dataset.path`. A DataFrame is read as a file would be.
    fresh : bool, default=False
        Whether to ignore the stored fits, and compute them again.
    scheduler : str or None, default=None
        The address of a Dask scheduler to run the fits on. None runs them on this computer.
    quiet : bool, default=False
        Whether to hide the progress.

    Returns
    -------
    Results or StudyResults
        A spec of one dataset gives `Results`, with these attributes:

        - `summary` (DataFrame): the scores of each label under each imputation. A fit that fails
          raises no error, so look at the column `status`.
        - `folds` (DataFrame): the scores in each fold.
        - `corrected_predictions` (DataFrame): each label's out-of-fold predictions, at the grid
          points behind its corrected estimates.
        - `predictions` (DataFrame): the out-of-fold predictions behind its plain means, which are
          optimistic if the label has a grid.
        - `data`, `importance`, `effects`, `learning_curve`, `subgroups`, `coefficients` (DataFrame
          or None): the CSV files of those names, if the run wrote them.
        - `details`, `run` (dict): the contents of `details.json` and `run.json`.
        - `folder` (Path): where the files are.

        A study, which is a spec with `datasets`, gives `StudyResults`, with these attributes:

        - `runs` (dict): the `Results` of each dataset, by name.
        - `summary` (DataFrame): the rows of all their summaries.
        - `ranks`, `pairs` (DataFrame or None): the labels' ranks across the datasets, and their
          pairwise comparisons. They are None if there is too little to compare.
        - `errors` (dict): for each dataset that was left out, the reason.
        - `folder` (Path): where the files are.

    Raises
    ------
    InputError
        If the spec or its dataset cannot be used. A study's bad dataset raises nothing as long as
        another can run. It is listed in `errors`.

    Examples
    --------
    >>> import tempfile
    >>> import pandas as pd
    >>> data = pd.DataFrame({"age": [23, 35, 47, 59, 71] * 12, "outcome": ["well", "ill"] * 30})
    >>> spec = {
    ...     "dataset": {"target": "outcome"},
    ...     "cv": {"folds": 3, "repeats": 1},
    ...     "models": {"KNN": {"neighbors": 3}},
    ... }
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     results = run_experiment(spec, folder, data=data, jobs=1, quiet=True)
    >>> results.summary[["model", "status"]]
      model status
    0   KNN     ok
    """
    if not isinstance(data, str | PathLike | pd.DataFrame | None):
        raise InputError(f"`data` is a path or a DataFrame, not a {type(data).__name__}")
    if isinstance(models, str) or isinstance(datasets, str):
        raise InputError('`models` and `datasets` are lists of names, such as ["KNN", "RF"]')
    request = Request(
        _UNNAMED if isinstance(spec, Mapping) else str(spec),
        models=models,
        datasets=datasets,
        seed=seed,
        budget=budget,
        data=data if data is None or isinstance(data, pd.DataFrame) else Path(data),
        content=spec if isinstance(spec, Mapping) else None,
    )
    options = RunOptions(jobs, scheduler, fresh, quiet)
    (results,) = run_specs([request], None if out is None else Path(out), options)
    return results


def run_specs(
    requests: Sequence[Request], out: Path | None, options: RunOptions
) -> Iterator[Results | StudyResults]:
    """Run the specs in turn, and yield their results. All are checked before any trains."""
    by_folder: dict[Path, Experiment | Study] = {}
    inputs: list[Path] = []
    for request in requests:
        loaded = load_spec(replace(request, runs_here=options.scheduler is None))
        folder = out / loaded.name if out else DEFAULT_OUT / f"{loaded.name}{_suffix(loaded)}"
        if other := by_folder.get(folder):
            both = f"{other.request.spec} and {request.spec}"
            raise InputError(f"{both} would both write {folder}; give one another `name`")
        if isinstance(loaded, Study):
            holds_other_kind, kind = holds_run(folder), "one dataset's run"
        else:
            holds_other_kind, kind = holds_study(folder), "a study"
        if holds_other_kind:
            raise InputError(f"{folder} holds {kind}; move it, or give this spec another `name`")
        by_folder[folder] = loaded
        inputs += [file for experiment in experiments_of(loaded) for file in experiment.files]
    for folder, loaded in by_folder.items():
        if isinstance(loaded, Study):
            check_study_folder(folder, loaded.designs, inputs)
            _refuse_another_study(folder, loaded)
        else:
            check_run_folder(folder, inputs)
            loss_by_replacing(folder, *identity_of(loaded, folder))
    for folder, loaded in by_folder.items():
        results: Results | StudyResults
        with open_executor(options, loaded.name, loaded.fit_count) as executor:
            if isinstance(loaded, Study):
                results = run_study_into(folder, loaded, executor)
            else:
                results = run_into(folder, loaded, executor)
        yield results


def _refuse_another_study(folder: Path, study: Study) -> None:
    """Refuse a folder with a run of another spec, even on a dataset that this study lacks."""
    by_name = {experiment.name: experiment for experiment in study.experiments}
    for run in filter(holds_run, folder.glob("*")):
        if run.name in by_name or study.request.content is None:
            loss_by_replacing(run, *identity_of(by_name.get(run.name, study.experiments[0]), run))


def _suffix(loaded: Experiment | Study) -> str:
    """Return an ending for the default folder's name that tells how the request changes the spec.

    A changed run thereby leaves the full results alone.
    """
    request, experiments = loaded.request, experiments_of(loaded)
    parts = []
    if request.datasets:
        parts += ["datasets", *(experiment.name for experiment in experiments)]
    if request.data_name and request.content is None:
        parts += ["data", file_stem(request.data_name)]
    if request.seed is not None:
        parts += ["seed", str(request.seed)]
    if request.models:
        parts += ["models", *experiments[0].asked_for]
    suffix = re.sub(r"[^\w.-]+", "_", "".join(f"-{part}" for part in parts), flags=re.ASCII)
    return shortened(suffix, _MOST_SUFFIX_BYTES)
