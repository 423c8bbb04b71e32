"""Describe a run for `run.json`: its request, code and data, its timings and its failures."""

import json
import os
import shlex
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.provenance import code_fingerprint, versions
from dsnn_bench.results.records import (
    CodeRecord,
    DataRecord,
    FailedFit,
    LabelTiming,
    Origin,
    RunRecord,
    Timings,
)
from dsnn_bench.results.run_results import FORMAT_VERSION, parameters_json
from dsnn_bench.runner.evaluation import Fit, FitResult
from dsnn_bench.runner.execution import Execution
from dsnn_bench.runner.interpreting import shuffling_of
from dsnn_bench.runner.plan import LabelFits
from dsnn_bench.scoring.own_metrics import functions_of
from dsnn_bench.spec.experiment import Experiment, Request
from dsnn_bench.spec.grid import typed_settings
from dsnn_bench.table.dataset import Dataset

_FROM_PYTHON = "# From Python: dsnn_bench.run_experiment, with the spec below"


def describe_run(folds: Execution, on_test_file: Execution | None, folder: Path) -> RunRecord:
    """Return the content of `run.json`, from the fits of the folds and those of any test file."""
    experiment = folds.plan.experiment
    executions = [folds, on_test_file] if on_test_file else [folds]
    warnings = [*folds.notes] + [
        f"{label.grid.label}: {warning}"
        for execution in executions
        for label in execution.plan.labels
        for _, result in execution.finished(label.all_fits)
        for warning in result.warnings
    ]
    finished = {label: folds.finished(label.all_fits) for label in folds.plan.labels}
    record = RunRecord(
        format_version=FORMAT_VERSION,
        **dict(describe_request(experiment, folder)),
        **dict(describe_code(experiment)),
        data=_describe(experiment.dataset),
        timings=Timings(
            seconds=round(sum(execution.seconds for execution in executions), 2),
            computed=sum(
                len(execution.results) - len(execution.reused) for execution in executions
            ),
            reused=sum(len(execution.reused) for execution in executions),
            models=[_timing(label, fits) for label, fits in finished.items() if fits],
        ),
        failures=[failure for execution in executions for failure in _failures(execution)],
        findings=list(experiment.findings),
        warnings=list(dict.fromkeys(warnings)),
    )
    record.data.same_as = experiment.spec.dataset.same_as
    if codes := experiment.dataset.event_codes:
        record.data.competing_events = list(codes.competing)
    if own := experiment.task.own_metrics:
        record.magnitudes = {metric.name: metric.magnitude for metric in own}
    if searches := {grid.label: grid.search for grid in experiment.grids if grid.search}:
        record.stock_spaces = {label: dict(search.stock) for label, search in searches.items()}
        record.draws = {
            label: sorted(search.numbers + folds.failed_draws.get(label, []))
            for label, search in searches.items()
        }
        record.portfolio_draws = {
            label: sum(number < search.portfolio_size for number in search.numbers)
            for label, search in searches.items()
        }
    if experiment.test_set:
        record.test_data = _describe(experiment.test_set)
    if experiment.spec.importance:
        record.shuffles, record.shuffled_share = shuffling_of(experiment)
        record.shuffles_all_rows = True
    return record


def describe_code(experiment: Experiment) -> CodeRecord:
    """Return hashes of the shared code and of each model's code, and the libraries' versions."""
    libraries, models = dict(versions()), {}
    for grid in experiment.grids:
        assert grid.code
        libraries |= grid.code.libraries
        name = " ".join([grid.kind.name, *sorted(grid.code.modules)])
        models[name] = grid.code.fingerprint[:16]
    for function in (*functions_of(experiment.task).values(), *experiment.measures.values()):
        libraries |= function.code.libraries
        models[f"function {function.source}"] = function.digest
    return CodeRecord(code=code_fingerprint(), model_code=models, versions=libraries)


def describe_request(experiment: Experiment, folder: Path) -> Origin:
    """Return the command, the resolved spec and a hash that identifies the spec's file.

    The hash is of the file's path relative to the results folder. So it is the same from any
    working folder, and it reveals no path.
    """
    file = experiment.files[0].resolve()
    with suppress(ValueError):  # There is no relative path to a file on another drive.
        file = Path(os.path.relpath(file, folder.resolve()))
    # The round trip through JSON gives the spec just as it will be read back from run.json.
    spec = json.loads(json.dumps(_resolved_spec(experiment), default=str))
    request = experiment.request
    is_from_python = request.content is not None or isinstance(request.data, pd.DataFrame)
    return Origin(
        command=_FROM_PYTHON if is_from_python else _command(request),
        spec_name=None if is_from_python else request.spec,
        only_some_labels=bool(request.models),
        spec_file=fingerprint(file.as_posix())[:16],
        spec=spec,
    )


def identity_of(experiment: Experiment, folder: Path) -> tuple[Origin, str]:
    """Return what tells a run from others in that folder: its request, and a hash of its data."""
    return describe_request(experiment, folder), experiment.dataset.fingerprint


def _describe(dataset: Dataset) -> DataRecord:
    return DataRecord(
        sha256=dataset.sha256,
        content=dataset.fingerprint,
        rows=len(dataset.y),
        features=len(dataset.features),
        missing_cells=int(np.isnan(dataset.table().values).sum()),
        groups=dataset.outcomes.group_count,
        rows_left_out=dataset.rows_left_out,
    )


def _timing(label: LabelFits, finished: list[tuple[Fit, FitResult]]) -> LabelTiming:
    by_fold: dict[tuple[int, int], float] = defaultdict(float)
    for fit, result in finished:
        by_fold[fit.split.repeat, fit.split.fold] += result.seconds
    return LabelTiming(
        **label.identity,
        fits=len(finished),
        seconds=round(sum(by_fold.values()), 3),
        fold_seconds=[round(by_fold[fold], 4) for fold in sorted(by_fold)],
    )


def _failures(execution: Execution) -> list[FailedFit]:
    on_test_file = execution.plan.test_set is not None
    return [
        FailedFit(
            **label.identity,
            parameters=json.loads(parameters_json(point)),
            repeat=None if on_test_file else fit.split.repeat,
            fold="test" if on_test_file else fit.split.fold,
            inner=fit.split.inner,
            cause=cause,
        )
        for label in execution.plan.labels
        for point, fits in zip(label.points, label.fits, strict=True)
        for fit, cause in execution.failed(fits)
    ]


def _command(request: Request) -> str:
    """Return the command line that repeats a request."""
    words = ["dsnn-bench", "run", request.spec]
    if request.datasets:
        words += ["--datasets", ",".join(request.datasets)]
    if request.models:
        words += ["--models", ",".join(request.models)]
    if request.seed is not None:
        words += ["--seed", str(request.seed)]
    if request.budget is not None:
        words += ["--budget", f"{request.budget:g}"]
    if request.data_name:
        words += ["--data", request.data_name]
    return shlex.join(words)


def _resolved_spec(experiment: Experiment) -> dict[str, Any]:
    """Return the spec as it ran: defaults filled in, types settled, and overrides applied."""
    spec, dataset, labels = experiment.spec, experiment.dataset, experiment.labels
    models = {label: typed_settings(spec.models[label]) for label in labels}
    models |= {ensemble.label: ensemble.settings for ensemble in experiment.ensembles}
    source = {
        key: value for key, value in spec.dataset if value not in (None, ()) or key == "missing"
    }
    source["target"] = spec.dataset.target.model_dump(exclude_none=True)
    if codes := dataset.event_codes:
        source["target"] |= {"positive": codes.event, "censored": codes.censored}
    source["features"] = {name: feature.to_spec() for name, feature in dataset.features.items()}
    for name, function in experiment.measures.items():
        source["features"][name]["measure"] = {"function": function.source}
    source["ignore"] = list(dataset.ignored)
    if experiment.request.data_name:
        source.pop("openml", None)
        source["path"] = experiment.request.data_name
    resolved = {key: value for key, value in spec if value is not None}
    resolved["metrics"] = [one if isinstance(one, str) else dict(one) for one in spec.metrics]
    if spec.threshold:
        resolved["threshold"] = spec.threshold.to_spec()
    return resolved | {
        "dataset": source,
        "cv": spec.cv.model_dump(exclude_none=True),
        "models": models,
        "reported": {
            imputation: {label: figure for label, figure in figures.items() if label in labels}
            for imputation, figures in spec.reported.items()
        },
    }
