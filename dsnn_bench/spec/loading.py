"""From what the user asked for to an experiment or a study."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.spec.building import build_experiment
from dsnn_bench.spec.bundled import FormerSpec, find_spec
from dsnn_bench.spec.document import Node, from_python, read_yaml
from dsnn_bench.spec.experiment import Experiment, Request
from dsnn_bench.spec.sections import Spec
from dsnn_bench.spec.study import DATASETS, Study, build_study, specs_by_dataset


def load_spec(request: Request) -> Experiment | Study:
    """Read and check the requested spec. It is a study if it lists `datasets`."""
    written = _read(request)
    if written.get("target") and not written.get("models"):
        raise written.error("this is a dataset file; name it in a spec, under `dataset`")
    written.refuse_other_keys((*Spec.model_fields, DATASETS))
    if DATASETS in written.entries:
        return build_study(written, request)
    if request.datasets is not None:
        raise InputError(f"{request.spec}: --datasets needs a study, which lists `datasets`")
    return build_experiment(written, request)


def _read(request: Request) -> Node:
    if request.content is not None:
        return from_python(request.content, Path(request.spec))
    spec = find_spec(request.spec)
    if not isinstance(spec, FormerSpec):
        return read_yaml(spec)
    (written,) = specs_by_dataset(read_yaml(spec.study), [spec.dataset]).values()
    return written.updated({"name": replace(written, value=spec.name)})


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
