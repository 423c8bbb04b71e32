"""Tell our output from the user's files, so that we replace or remove only what we wrote.

A run's `run.json` lists its files. A study and a comparison always write the same few names.
"""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.files import OutputFolder, refuse_overwriting, writing_to
from dsnn_bench.report.run_page import run_page
from dsnn_bench.results.run_results import STORED_FILES, Results
from dsnn_bench.results.study_results import COMPARISON, STUDY_FILE

CACHE = ".cache"
RANKS, PAIRS, METHODS = "ranks.csv", "pairs.csv", "methods.txt"
DATA_TABLE = "data.tex"

_READABLE = ("report.html", "table.md", "table.tex")
_OF_A_RUN = (*_READABLE, METHODS)
_DIAGRAM = ("critical_difference.png", "critical_difference.pdf")
_OF_AN_EARLIER_COMPARISON = (*_READABLE, RANKS, *_DIAGRAM)
_OF_A_COMPARISON = (*_OF_AN_EARLIER_COMPARISON, PAIRS, METHODS)
_REMEDY = "choose another --out, or another `name` in the spec"


def check_run_folder(path: Path, inputs: Collection[Path] = ()) -> None:
    refuse_overwriting([path / name for name in (*STORED_FILES, *_OF_A_RUN)], inputs, _REMEDY)
    if not _is_run_folder(path):
        _refuse_unless_empty(path)


def run_folder(path: Path) -> OutputFolder:
    check_run_folder(path)
    if not (path / "run.json").exists():
        return OutputFolder(path, ())
    # The list is read apart from the results, as it holds even if another file is damaged.
    if isinstance(listed := _record(path / "run.json").get("files"), list):
        return OutputFolder(path, [entry.name for entry in _entries(path) if entry.name in listed])
    try:
        earlier = Results.load(path)
        figures = [name for plot in run_page(earlier).plots for name in plot.file_names]
    except (InputError, LookupError, ValueError):
        return OutputFolder(path, None)
    return OutputFolder(path, {*unlisted_files(earlier), *_OF_A_RUN, *figures})


def unlisted_files(results: Results) -> list[str]:
    """Name the files that a folder of format 4 or earlier has besides today's report.

    Those releases plotted the default metric's estimates, whichever metric was the primary one.
    """
    default = results.task.default_metric
    return [*results.file_names, f"{default}.png", f"{default}.pdf"]


def check_study_folder(
    path: Path, datasets: Collection[str], inputs: Collection[Path] = ()
) -> None:
    """Refuse a folder that is not a study's. Each dataset's folder is checked when it runs."""
    names = [STUDY_FILE, *(f"{COMPARISON}/{name}" for name in _OF_A_COMPARISON)]
    refuse_overwriting([path / name for name in names], inputs, _REMEDY)
    if not _is_study_folder(path):
        _refuse_unless_empty(path, datasets)


def study_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, [STUDY_FILE] if _is_study_folder(path) else [])


def comparison_folder(path: Path) -> OutputFolder:
    if _is_run_folder(path):
        raise InputError(f"{path} holds a run; draw the comparison elsewhere with --out")
    if _has_mark(path, {PAIRS: b"model,other,wins,", "report.html": b"Each pair of models"}):
        return OutputFolder(path, _OF_A_COMPARISON)
    # Earlier releases wrote no pairs or methods here, so files of those names would be the user's.
    if _has_mark(path, {RANKS: b"model,mean_rank,", "report.html": b"dsnn-bench</title>"}):
        return OutputFolder(path, _OF_AN_EARLIER_COMPARISON)
    if not (path.parent / STUDY_FILE).exists():
        _refuse_unless_empty(path)
    return OutputFolder(path, ())


def _has_mark(path: Path, marks: Mapping[str, bytes]) -> bool:
    return any(mark in _content(path / name) for name, mark in marks.items())


def _is_run_folder(path: Path) -> bool:
    """Tell whether we wrote this folder for a run. An interrupted run leaves only its cache."""
    has_cache = _content(path / CACHE / ".gitignore") == b"*\n"
    return has_cache or _is_record(path / "run.json", "spec")


def _is_study_folder(path: Path) -> bool:
    """Tell whether a folder has a study's record or, should that be damaged, only runs."""
    entries = [entry for entry in _entries(path) if entry.name not in (STUDY_FILE, COMPARISON)]
    has_only_runs = bool(entries) and all(map(_is_run_folder, entries))
    return has_only_runs or _is_record(path / STUDY_FILE, "designs")


def _is_record(path: Path, key: str) -> bool:
    return {"format_version", key} <= _record(path).keys()


def _record(path: Path) -> dict[str, Any]:
    """Read a JSON object. A file that is absent or holds none gives an empty one."""
    with suppress(ValueError, TypeError):
        return dict(json.loads(_content(path)))
    return {}


def _content(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""


def _entries(path: Path) -> list[Path]:
    """List a folder, without the hidden files that file managers and Git leave everywhere."""
    with writing_to(path):
        entries = sorted(path.iterdir()) if path.exists() else []
    return [
        entry for entry in entries if not entry.name.startswith((".", "Thumbs.db", "desktop.ini"))
    ]


def _refuse_unless_empty(path: Path, allowed: Collection[str] = ()) -> None:
    if entries := [entry for entry in _entries(path) if entry.name not in allowed]:
        raise InputError(
            f"{path} is not a folder of our results, and holds {entries[0].name}; {_REMEDY}"
        )
