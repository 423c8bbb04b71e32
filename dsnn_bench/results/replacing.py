"""Decide whether a run may replace the results in a folder: only those of its own spec."""

from pathlib import Path

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.results.records import Origin, RunRecord, StoredSpec
from dsnn_bench.results.run_results import Results

_REMEDY = "To keep both, use another --out, or another `name` in the spec"


def loss_by_replacing(folder: Path, new: Origin, content: str) -> str | None:
    """Refuse to replace another spec's results. Otherwise, say what would be lost, if anything.

    `content` is the hash of the new run's data. Merely editing a spec's settings loses nothing.
    """
    try:
        earlier = Results.load(folder).record
    except InputError:
        return None
    old, spec = earlier.spec, new.spec
    is_same_data = earlier.data.content == content
    if not (old == spec and is_same_data) and _is_of_another_spec(earlier, new, is_same_data):
        first, second = (one.spec_name or "a spec from Python" for one in (earlier, new))
        if first == second:
            first += " in another folder"
        raise InputError(
            f"{folder} holds the results of another spec, {first}, which {second} would replace. "
            f"{_REMEDY}. If the earlier ones may go, delete that folder"
        )
    lost = [label for label in old.models if label not in spec.models]
    lost += [name for name in old.imputation if name not in spec.imputation]
    if _subject(old) != _subject(spec):
        file, target = _subject(old)
        return f"{folder}: this replaces the results for {target!r} in {file}. {_REMEDY}"
    if not is_same_data and (old == spec or new.spec_name is None):
        return f"{folder}: this replaces the results on other data. {_REMEDY}"
    if lost and (new.only_some_labels or set(spec.models) <= set(old.models)):
        return f"{folder}: this replaces fuller results, and drops {listing(lost)}. {_REMEDY}"
    return None


def _is_of_another_spec(earlier: RunRecord, new: Origin, is_same_data: bool) -> bool:
    """Tell specs apart by their files, or if they have none, by what they predict, and how."""
    if not (earlier.spec_file and new.spec_file):  # Format 1 recorded only names.
        return Path(earlier.spec_name or "").stem != Path(new.spec_name or "").stem
    is_from_python = earlier.spec_name is None and new.spec_name is None
    shares_a_label = earlier.spec.models.keys() & new.spec.models.keys()
    is_alike = _subject(earlier.spec) == _subject(new.spec) and (is_same_data or shares_a_label)
    return earlier.spec_file != new.spec_file or (is_from_python and not is_alike)


def _subject(spec: StoredSpec) -> tuple[str, str]:
    """Return the name of the data file or OpenML dataset, and the target column."""
    return Path(spec.dataset.path or str(spec.dataset.openml)).name, spec.dataset.target.column
