"""Say what is lost when new results take the place of a folder's."""

import logging
import shlex
from pathlib import Path
from typing import Any

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.scoring.stored.results import Results

log = logging.getLogger(__name__)


def warn_of_replacing(folder: Path, command: str, spec: dict[str, Any]) -> None:
    """`command` and `spec` are as `run.json` will have them. Editing a spec is no cause."""
    try:
        earlier = Results.load(folder).run
    except InputError:
        return
    old, old_file = earlier["spec"], _spec_file(earlier["command"])
    lost = [name for key in ("models", "imputation") for name in old[key] if name not in spec[key]]
    if old != spec and _are_different(old_file, _spec_file(command)):
        loss = f"the results of another spec, {old_file or 'one given in Python'}"
    elif _subject(old) != _subject(spec):
        loss = "the results for {1!r} in {0}".format(*_subject(old))
    elif lost and ("--models" in command or set(spec["models"]) <= set(old["models"])):
        loss = f"fuller results, and drops {listing(lost)}"
    else:
        return
    log.warning("%s: this replaces %s. To keep both, use another --out", folder, loss)


def _spec_file(command: str) -> str:
    return "" if command.startswith("#") else shlex.split(command)[2]


def _are_different(first: str, second: str) -> bool:
    """They may have been typed in different working folders, and one may be a bundled name."""
    if Path(first).is_file() and Path(second).is_file():
        return not Path(first).samefile(second)
    return Path(first).stem != Path(second).stem


def _subject(spec: dict[str, Any]) -> tuple[str, str]:
    dataset = spec["dataset"]
    return Path(dataset.get("path") or dataset["openml"]).name, dataset["target"]["column"]
