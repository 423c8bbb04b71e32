"""Say what is lost when new results take the place of a folder's."""

import logging
import shlex
from pathlib import Path
from typing import Any

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.scoring.stored.results import Results

log = logging.getLogger(__name__)


def warn_of_replacing(folder: Path, new: dict[str, Any]) -> None:
    """Warn if a new run replaces the results of another spec, dataset or fuller run.

    `new` has the `command`, `spec_file` and `spec` of `run.json`. Merely editing a spec's settings
    causes no warning.
    """
    try:
        earlier = Results.load(folder).run
    except InputError:
        return
    old, spec = earlier["spec"], new["spec"]
    lost = [name for key in ("models", "imputation") for name in old[key] if name not in spec[key]]
    if old != spec and _are_of_different_files(earlier, new):
        loss = f"the results of another spec, {_spec_as_typed(earlier)}"
    elif _subject(old) != _subject(spec):
        file, target = _subject(old)
        loss = f"the results for {target!r} in {file}"
    elif lost and ("--models" in new["command"] or set(spec["models"]) <= set(old["models"])):
        loss = f"fuller results, and drops {listing(lost)}"
    else:
        return
    remedy = "To keep both, use another --out, or another `name` in the spec"
    log.warning("%s: this replaces %s. %s", folder, loss, remedy)


def _are_of_different_files(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """Return whether two runs came from different spec files.

    Earlier releases recorded only the command, so for those the names in the commands are compared.
    """
    if "spec_file" in first and "spec_file" in second:
        return first["spec_file"] != second["spec_file"]
    return Path(_spec_as_typed(first)).stem != Path(_spec_as_typed(second)).stem


def _spec_as_typed(run: dict[str, Any]) -> str:
    """Return the spec's name as the run's command gave it, or "from Python"."""
    return "from Python" if run["command"].startswith("#") else shlex.split(run["command"])[2]


def _subject(spec: dict[str, Any]) -> tuple[str, str]:
    """Return the name of the data file or OpenML dataset, and the target column."""
    dataset = spec["dataset"]
    return Path(dataset.get("path") or dataset["openml"]).name, dataset["target"]["column"]
