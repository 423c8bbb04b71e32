"""Say what is lost when new results take the place of a folder's."""

import logging
from pathlib import Path

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.scoring.stored.records import Origin, StoredSpec
from dsnn_bench.scoring.stored.results import Results

log = logging.getLogger(__name__)


def warn_of_replacing(folder: Path, new: Origin) -> None:
    """Warn if a new run replaces the results of another spec, dataset or fuller run.

    Merely editing a spec's settings causes no warning.
    """
    try:
        earlier = Results.load(folder).record
    except InputError:
        return
    old, spec = earlier.spec, new.spec
    lost = [label for label in old.models if label not in spec.models]
    lost += [name for name in old.imputation if name not in spec.imputation]
    if old != spec and _are_of_different_files(earlier, new):
        loss = f"the results of another spec, {earlier.spec_name or 'from Python'}"
    elif _subject(old) != _subject(spec):
        file, target = _subject(old)
        loss = f"the results for {target!r} in {file}"
    elif lost and (new.only_some_labels or set(spec.models) <= set(old.models)):
        loss = f"fuller results, and drops {listing(lost)}"
    else:
        return
    remedy = "To keep both, use another --out, or another `name` in the spec"
    log.warning("%s: this replaces %s. %s", folder, loss, remedy)


def _are_of_different_files(first: Origin, second: Origin) -> bool:
    """Return whether two runs came from different spec files. Format 1 recorded only names."""
    if first.spec_file and second.spec_file:
        return first.spec_file != second.spec_file
    return Path(first.spec_name or "").stem != Path(second.spec_name or "").stem


def _subject(spec: StoredSpec) -> tuple[str, str]:
    """Return the name of the data file or OpenML dataset, and the target column."""
    return Path(spec.dataset.path or str(spec.dataset.openml)).name, spec.dataset.target.column
