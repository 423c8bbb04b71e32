"""From what the user asked for to an experiment, or to a study: an experiment on each dataset."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from dsnn_bench.core.errors import InputError, listing, under
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.ingest.source import file_stem
from dsnn_bench.results.study_results import RESERVED_NAMES
from dsnn_bench.spec.building import build_experiment
from dsnn_bench.spec.document import Node, from_python, read_yaml
from dsnn_bench.spec.experiment import Experiment, Request, Study
from dsnn_bench.spec.heading import check_name
from dsnn_bench.spec.labels import select
from dsnn_bench.spec.sections import Spec
from dsnn_bench.spec.spec_files import DATASET_KEYS, EXTENDS, find_spec

log = logging.getLogger(__name__)

DATASETS = "datasets"
OWN_KEYS = ("name", "imputation", "cv", "threshold", "subgroups", "models", "reported")
"""The spec's keys that an entry of `datasets` may set for itself."""
_MERGED_KEYS = ("cv", "models")


def load_spec(request: Request) -> Experiment | Study:
    """Read and check the requested spec. It is a study if it lists `datasets`."""
    if request.content is None:
        written = read_yaml(find_spec(request.spec))
    else:
        written = from_python(request.content, Path(request.spec))
    if written.get("target") and not written.get("models"):
        raise written.error("this is a dataset file; name it in a spec, under `dataset`")
    written.refuse_other_keys((*Spec.model_fields, DATASETS))
    if DATASETS in written.entries:
        return _build_study(written, request)
    if request.datasets is not None:
        raise InputError(f"{request.spec}: --datasets needs a study, which lists `datasets`")
    return build_experiment(written, request)


def load_experiment(request: Request) -> Experiment:
    """Load a single experiment. For a study, the request must select exactly one dataset."""
    loaded = load_spec(request)
    if isinstance(loaded, Experiment):
        return loaded
    names = [*(experiment.name for experiment in loaded.experiments), *loaded.errors]
    if len(names) > 1:
        raise InputError(f"{request.spec} is a study; give --datasets one of: {listing(names)}")
    return replace(loaded.experiments[0], study_name=loaded.name)


def experiments_of(loaded: Experiment | Study) -> list[Experiment]:
    return loaded.experiments if isinstance(loaded, Study) else [loaded]


def left_out(specs: Iterable[Experiment | Study]) -> list[str]:
    """Return the names of the datasets that cannot run, in any study among these specs."""
    return [name for spec in specs if isinstance(spec, Study) for name in spec.errors]


def _build_study(written: Node, request: Request) -> Study:
    """Build an experiment for each requested dataset.

    A dataset that cannot run is logged and left out. That is an error only if none can run.
    """
    given_name = written.get("name")
    with written.locating_errors(), under("name"):
        name = check_name(given_name.plain() if given_name else written.file.stem)
    specs = specs_by_dataset(written, request.datasets)
    if request.data is not None and len(specs) > 1:
        raise InputError(f"{request.spec}: --data replaces one dataset; choose it with --datasets")
    experiments, errors = [], {}
    for dataset, spec in specs.items():
        try:
            experiments.append(build_experiment(spec, replace(request, datasets=[dataset])))
        except InputError as error:
            errors[dataset] = str(error)
    if not experiments:  # A fault in the keys that all datasets share is reported only once.
        raise InputError("\n".join(dict.fromkeys(errors.values())))
    for dataset, problem in errors.items():
        log.error("left out %s: %s", dataset, problem)
    designs = {
        dataset: fingerprint(spec.plain(), request.models, request.seed)[:16]
        for dataset, spec in specs_by_dataset(written).items()
    }
    return Study(request, name, experiments, errors, designs)


def specs_by_dataset(study: Node, wanted: Sequence[str] | None = None) -> dict[str, Node]:
    """Return, for each requested dataset, the spec that would run that dataset alone."""
    listed = study.entries[DATASETS]
    if study.get("dataset"):
        raise listed.error("give either `dataset` or `datasets`")
    if reported := study.get("reported"):
        raise reported.error("published figures are of one dataset; move them to its entry")
    if not isinstance(listed.value, list) or not listed.value:
        raise listed.error("expected a list, such as [a.yaml, {path: b.csv, target: y}]")
    specs: dict[str, Node] = {}
    for entry in listed.value:
        name = _name_of(entry)
        if name.casefold() in (*RESERVED_NAMES, *map(str.casefold, specs)):
            raise entry.error(f"the name {name!r} is taken; give this dataset another `name`")
        specs[name] = _spec_of(study, entry).updated({"name": replace(entry, value=name)})
    with listed.locating_errors():
        return {name: specs[name] for name in select("dataset", wanted, list(specs))}


def _name_of(entry: Node) -> str:
    """Return the name of an entry of `datasets`.

    Without a `name` key, it is the stem of the entry's dataset file or data file.
    """
    entry.refuse_other_keys((*DATASET_KEYS, *OWN_KEYS))
    origin = entry.get(EXTENDS) or entry.get("path") or entry.get("openml") or entry
    if given := entry.get("name"):
        name = given.plain()
    elif isinstance(origin.value, str):
        name = file_stem(origin.value)
    else:
        raise origin.error("expected a dataset file, or a mapping with `path` and `target`")
    with (given or entry).locating_errors():
        return check_name(name)


def _spec_of(study: Node, entry: Node) -> Node:
    """Combine a study's shared keys with one entry of `datasets` into a spec of one dataset."""
    overrides = {key: node for key in OWN_KEYS if (node := entry.get(key))}
    for key in _MERGED_KEYS:
        if (
            key in overrides
            and isinstance(overrides[key].value, dict)
            and (common := study.get(key))
        ):
            overrides[key] = common.updated(overrides[key].entries)
    dataset = entry.without(*OWN_KEYS) if entry.entries else entry
    return study.without(DATASETS).updated(overrides | {"dataset": dataset})
