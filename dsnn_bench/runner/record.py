"""The content of `run.json`: what ran, on what, how long it took and what went wrong."""

import json
import shlex
from collections import defaultdict
from typing import Any

from dsnn_bench.runner.evaluation import Failure, Fit, Outcome
from dsnn_bench.runner.execution import Execution
from dsnn_bench.runner.plan import GridSearch
from dsnn_bench.runner.provenance import code_fingerprint, foreign_code, versions
from dsnn_bench.scoring.results import FORMAT_VERSION
from dsnn_bench.spec.document import typed
from dsnn_bench.spec.experiment import Experiment, Request


def describe_run(execution: Execution) -> dict[str, Any]:
    experiment = execution.plan.experiment
    dataset, libraries = experiment.dataset, dict(versions())
    for grid in experiment.grids:
        libraries |= foreign_code(grid.estimator_path)
    finished = {search: _finished(search, execution) for search in execution.plan.searches}
    warnings = [
        f"{search.grid.label}: {warning}"
        for search, found in finished.items()
        for _, outcome in found
        for warning in outcome.warnings
    ]
    return {
        "format_version": FORMAT_VERSION,
        "command": _command(experiment.request),
        "spec": json.loads(json.dumps(_resolved_spec(experiment))),  # as it will read back
        "data": {
            "sha256": dataset.sha256,
            "content": dataset.fingerprint,
            "same_as": experiment.spec.dataset.same_as,
            "rows": len(dataset.y),
            "features": len(dataset.features),
        },
        "code": code_fingerprint(),
        "versions": libraries,
        "timings": {
            "seconds": round(execution.seconds, 2),
            "computed": len(execution.outcomes) - execution.reused,
            "reused": execution.reused,
            "models": [_timing(search, found) for search, found in finished.items() if found],
        },
        "failures": [found for search in finished for found in _failures(search, execution)],
        "warnings": list(dict.fromkeys(warnings)),
    }


def _finished(search: GridSearch, execution: Execution) -> list[tuple[Fit, Outcome]]:
    pairs = [(fit, execution.outcomes[fit.key]) for fits in search.fits for fit in fits]
    return [(fit, outcome) for fit, outcome in pairs if isinstance(outcome, Outcome)]


def _timing(search: GridSearch, finished: list[tuple[Fit, Outcome]]) -> dict[str, Any]:
    by_fold: dict[tuple[int, int], float] = defaultdict(float)
    for fit, outcome in finished:
        by_fold[fit.split.repeat, fit.split.fold] += outcome.seconds
    return search.identity | {
        "fits": len(finished),
        "seconds": round(sum(by_fold.values()), 3),
        "fold_seconds": [round(by_fold[fold], 4) for fold in sorted(by_fold)],
    }


def _failures(search: GridSearch, execution: Execution) -> list[dict[str, Any]]:
    return [
        search.identity
        | {"parameters": point, "repeat": fit.split.repeat, "fold": fit.split.fold}
        | {"inner": fit.split.inner, "cause": outcome.cause}
        for point, fits in zip(search.grid.points(), search.fits, strict=True)
        for fit in fits
        if isinstance(outcome := execution.outcomes[fit.key], Failure)
    ]


def _command(request: Request) -> str:
    words = ["dsnn-bench", "run", request.spec]
    if request.datasets:
        words += ["--datasets", ",".join(request.datasets)]
    if request.models:
        words += ["--models", ",".join(request.models)]
    if request.seed is not None:
        words += ["--seed", str(request.seed)]
    if request.data:
        words += ["--data", request.data.name]
    return shlex.join(words)


def _resolved_spec(experiment: Experiment) -> dict[str, Any]:
    """The spec as it ran: defaults filled in, types settled, and overrides applied."""
    spec, labels = experiment.spec, [grid.label for grid in experiment.grids]
    source = {
        key: value for key, value in spec.dataset if value not in (None, ()) or key == "missing"
    }
    source["target"] = spec.dataset.target.model_dump(exclude_none=True)
    source["features"] = {
        name: feature.to_spec() for name, feature in experiment.dataset.features.items()
    }
    source["ignore"] = list(experiment.dataset.ignored)
    if experiment.request.data:
        source.pop("openml", None)
        source["path"] = experiment.request.data.name
    return dict(spec) | {
        "dataset": source,
        "cv": spec.cv.model_dump(exclude_none=True),
        "models": {label: typed(spec.models[label] or {}) for label in labels},
        "reported": {
            imputation: {label: figure for label, figure in figures.items() if label in labels}
            for imputation, figures in spec.reported.items()
        },
    }
