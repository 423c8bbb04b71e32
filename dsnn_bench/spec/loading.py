"""From what the user asked for to an experiment or a study."""

from collections.abc import Iterable
from dataclasses import replace

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.spec.bundled import FormerSpec, find_spec
from dsnn_bench.spec.document import read_yaml
from dsnn_bench.spec.experiment import Experiment, Request, build_experiment
from dsnn_bench.spec.sections import Spec
from dsnn_bench.spec.study import DATASETS, Study, build_study, specs_by_dataset


def load_spec(request: Request) -> Experiment | Study:
    found = find_spec(request.spec)
    if isinstance(found, FormerSpec):
        (written,) = specs_by_dataset(read_yaml(found.study), [found.dataset]).values()
        written = written.updated({"name": replace(written, value=found.name)})
    else:
        written = read_yaml(found)
    if written.get("target") and not written.get("models"):
        raise written.error("this is a dataset file; name it in a spec, under `dataset`")
    written.refuse_other_keys((*Spec.model_fields, DATASETS))
    if DATASETS in written.entries:
        return build_study(written, request)
    if request.datasets is not None:
        raise InputError(f"{request.spec}: --datasets needs a study, which lists `datasets`")
    return build_experiment(written, request)


def load_experiment(request: Request) -> Experiment:
    """Of a study, the one dataset that was asked for."""
    loaded = load_spec(request)
    if isinstance(loaded, Experiment):
        return loaded
    names = [*(experiment.name for experiment in loaded.experiments), *loaded.errors]
    if len(names) > 1:
        raise InputError(f"{request.spec} is a study; give --datasets one of: {listing(names)}")
    return loaded.experiments[0]


def experiments_of(loaded: Experiment | Study) -> list[Experiment]:
    return loaded.experiments if isinstance(loaded, Study) else [loaded]


def left_out(specs: Iterable[Experiment | Study]) -> list[str]:
    """The datasets that cannot run."""
    return [name for spec in specs if isinstance(spec, Study) for name in spec.errors]
