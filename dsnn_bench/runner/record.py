"""The content of `run.json`: what ran, on what, how long it took and what went wrong."""

import json
import shlex
from collections import defaultdict
from typing import Any

from dsnn_bench.runner.evaluation import Failure, Outcomes
from dsnn_bench.runner.plan import Fit
from dsnn_bench.runner.provenance import code_fingerprint, foreign_code, versions
from dsnn_bench.scoring.results import FORMAT_VERSION
from dsnn_bench.spec.document import typed
from dsnn_bench.spec.experiment import Experiment


def describe_run(
    experiment: Experiment, fits: list[Fit], outcomes: Outcomes, reused: int, seconds: float
) -> dict[str, Any]:
    failures, notes = [], []
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    for fit in fits:
        outcome = outcomes[fit.key]
        if isinstance(outcome, Failure):
            failure = {
                "imputation": fit.imputation,
                "model": fit.grid.label,
                "parameters": fit.point,
            }
            coordinates = {
                "repeat": fit.split.repeat,
                "fold": fit.split.fold,
                "inner": fit.split.inner,
            }
            failures.append(failure | coordinates | {"cause": outcome.cause})
        else:
            times[fit.imputation, fit.grid.label].append(outcome.seconds)
            notes += [f"{fit.grid.label}: {note}" for note in outcome.warnings]
    libraries = dict(versions())
    for grid in experiment.grids:
        libraries |= foreign_code(grid.estimator_path)
    dataset, source = experiment.dataset, experiment.spec.dataset
    return {
        "format_version": FORMAT_VERSION,
        "command": _command(experiment),
        "spec": json.loads(json.dumps(_resolved_spec(experiment))),  # as it will read back
        "data": {
            "sha256": dataset.sha256,
            "content": dataset.fingerprint,
            "same_as": source.same_as,
            "rows": len(dataset.y),
            "features": len(dataset.features),
        },
        "code": code_fingerprint(),
        "versions": libraries,
        "timings": {
            "seconds": round(seconds, 2),
            "computed": len(outcomes) - reused,
            "reused": reused,
            "models": [
                {
                    "imputation": imputation,
                    "model": label,
                    "fits": len(each),
                    "seconds": round(sum(each), 3),
                }
                for (imputation, label), each in times.items()
            ],
        },
        "failures": failures,
        "warnings": list(dict.fromkeys(notes)),
    }


def _command(experiment: Experiment) -> str:
    words, overrides = ["dsnn-bench", "run", experiment.given_as], experiment.overrides
    if overrides.models:
        words += ["--models", ",".join(overrides.models)]
    if overrides.seed is not None:
        words += ["--seed", str(overrides.seed)]
    if overrides.data:
        words += ["--data", overrides.data.name]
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
    if experiment.overrides.data:
        source.pop("openml", None)
        source["path"] = experiment.overrides.data.name
    return dict(spec) | {
        "dataset": source,
        "cv": spec.cv.model_dump(exclude_none=True),
        "models": {label: typed(spec.models[label] or {}) for label in labels},
        "reported": {
            imputation: {label: figure for label, figure in figures.items() if label in labels}
            for imputation, figures in spec.reported.items()
        },
    }
