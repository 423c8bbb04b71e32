"""The content of `run.json`: what ran, on what, how long it took and what went wrong."""

import json
import os
import shlex
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.runner.evaluation import Failure, Fit, FitResult
from dsnn_bench.runner.execution import Execution
from dsnn_bench.runner.importance import SHUFFLES
from dsnn_bench.runner.plan import GridSearch
from dsnn_bench.runner.provenance import code_fingerprint, versions
from dsnn_bench.scoring.stored.results import FORMAT_VERSION, parameters_json
from dsnn_bench.spec.experiment import Experiment, Request
from dsnn_bench.spec.grid import typed_settings
from dsnn_bench.table.dataset import Dataset


def describe_run(executions: Sequence[Execution], folder: Path) -> dict[str, Any]:
    """Return the content of `run.json`.

    The first execution is the cross-validation. A second, if there is one, predicted the test file.
    """
    folds, *final = executions
    experiment = folds.plan.experiment
    warnings = [
        f"{search.grid.label}: {warning}"
        for execution in executions
        for search in execution.plan.searches
        for _, outcome in _finished(search, execution)
        for warning in outcome.warnings
    ]
    finished = {search: _finished(search, folds) for search in folds.plan.searches}
    on_test_file = {"repeat": None, "fold": "test"}
    failures = _failures(folds)
    for execution in final:
        failures += [failure | on_test_file for failure in _failures(execution)]
    record = {
        "format_version": FORMAT_VERSION,
        **describe_request(experiment, folder),
        "data": _describe(experiment.dataset) | {"same_as": experiment.spec.dataset.same_as},
        **describe_code(experiment),
        "timings": {
            "seconds": round(sum(execution.seconds for execution in executions), 2),
            "computed": sum(len(execution.outcomes) - execution.reused for execution in executions),
            "reused": sum(execution.reused for execution in executions),
            "models": [_timing(search, fits) for search, fits in finished.items() if fits],
        },
        "failures": failures,
        "findings": [str(finding) for finding in experiment.findings],
        "warnings": list(dict.fromkeys(warnings)),
    }
    if spaces := {grid.label: grid.search.stock for grid in experiment.grids if grid.search}:
        record["stock_spaces"] = spaces
    if experiment.test_set:
        record["test_data"] = _describe(experiment.test_set)
    if experiment.spec.importance:
        record["shuffles"] = SHUFFLES
        record["shuffles_all_rows"] = not experiment.dataset.is_split_by_row
    return record


def describe_code(experiment: Experiment) -> dict[str, Any]:
    """Return hashes of the shared code and of each model's code, and the libraries' versions."""
    libraries, models = dict(versions()), {}
    for grid in experiment.grids:
        assert grid.code
        name = grid.kind.name
        if foreign := grid.code.foreign:
            libraries |= foreign.libraries
            name = " ".join([name, *sorted(foreign.modules.named | foreign.modules.used)])
        models[name] = grid.code.fingerprint[:16]
    return {"code": code_fingerprint(), "model_code": models, "versions": libraries}


def describe_request(experiment: Experiment, folder: Path) -> dict[str, Any]:
    """Return the command, the resolved spec and a hash that identifies the spec's file.

    The hash is of the file's path relative to the results folder. So it is the same from any
    working folder, and it reveals no path.
    """
    file = experiment.files[0].resolve()
    with suppress(ValueError):  # There is no relative path to a file on another drive.
        file = Path(os.path.relpath(file, folder.resolve()))
    # The round trip through JSON gives the spec just as it will be read back from run.json.
    spec = json.loads(json.dumps(_resolved_spec(experiment), default=str))
    return {
        "command": _command(experiment.request),
        "spec_file": fingerprint(file.as_posix())[:16],
        "spec": spec,
    }


def _describe(dataset: Dataset) -> dict[str, Any]:
    return {
        "sha256": dataset.sha256,
        "content": dataset.fingerprint,
        "rows": len(dataset.y),
        "features": len(dataset.features),
        "missing_cells": int(np.isnan(dataset.table().values).sum()),
        "groups": dataset.outcomes.group_count,
    }


def _finished(search: GridSearch, execution: Execution) -> list[tuple[Fit, FitResult]]:
    pairs = [(fit, execution.outcomes[fit.key]) for fits in search.fits for fit in fits]
    return [(fit, outcome) for fit, outcome in pairs if isinstance(outcome, FitResult)]


def _timing(search: GridSearch, finished: list[tuple[Fit, FitResult]]) -> dict[str, Any]:
    by_fold: dict[tuple[int, int], float] = defaultdict(float)
    for fit, outcome in finished:
        by_fold[fit.split.repeat, fit.split.fold] += outcome.seconds
    return search.identity | {
        "fits": len(finished),
        "seconds": round(sum(by_fold.values()), 3),
        "fold_seconds": [round(by_fold[fold], 4) for fold in sorted(by_fold)],
    }


def _failures(execution: Execution) -> list[dict[str, Any]]:
    return [
        search.identity
        | {"parameters": json.loads(parameters_json(point))}
        | {"repeat": fit.split.repeat, "fold": fit.split.fold}
        | {"inner": fit.split.inner, "cause": outcome.cause}
        for search in execution.plan.searches
        for point, fits in zip(search.points, search.fits, strict=True)
        for fit in fits
        if isinstance(outcome := execution.outcomes[fit.key], Failure)
    ]


def _command(request: Request) -> str:
    """Return the command line that repeats a request, or a comment if it came from Python."""
    if request.content is not None or isinstance(request.data, pd.DataFrame):
        return "# From Python: dsnn_bench.run_experiment, with the spec below"
    words = ["dsnn-bench", "run", request.spec]
    if request.datasets:
        words += ["--datasets", ",".join(request.datasets)]
    if request.models:
        words += ["--models", ",".join(request.models)]
    if request.seed is not None:
        words += ["--seed", str(request.seed)]
    if request.data_name:
        words += ["--data", request.data_name]
    return shlex.join(words)


def _resolved_spec(experiment: Experiment) -> dict[str, Any]:
    """Return the spec as it ran: defaults filled in, types settled, and overrides applied."""
    spec, labels = experiment.spec, experiment.labels
    models = {label: typed_settings(spec.models[label]) for label in labels}
    models |= {ensemble.label: ensemble.settings for ensemble in experiment.ensembles}
    source = {
        key: value for key, value in spec.dataset if value not in (None, ()) or key == "missing"
    }
    source["target"] = spec.dataset.target.model_dump(exclude_none=True)
    source["features"] = {
        name: feature.to_spec() for name, feature in experiment.dataset.features.items()
    }
    source["ignore"] = list(experiment.dataset.ignored)
    if experiment.request.data_name:
        source.pop("openml", None)
        source["path"] = experiment.request.data_name
    resolved = {key: value for key, value in spec if value is not None}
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
