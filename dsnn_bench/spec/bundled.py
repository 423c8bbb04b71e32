"""The experiments and datasets that come with the package."""

from pathlib import Path
from typing import NamedTuple

from dsnn_bench.core.errors import InputError, unknown

_PACKAGE = Path(__file__).resolve().parents[1]
_TOO_LONG_FOR_A_NAME = 200
"""Text of this length is taken as a path, without a look at the files or the bundled names."""
_FORMER_FOLDERS = {"fair": "benchmark", "fair/ablation": "ablation"}
"""Folders that held one spec for each dataset, and the study that has replaced each folder."""


class FormerSpec(NamedTuple):
    """One dataset of a study, asked for by a former name: `fair/car` runs as `fair_car`."""

    study: Path
    dataset: str
    name: str


def bundled_specs() -> dict[str, Path]:
    """Return the paths of the bundled experiments, by names such as `pima` or `slides/servo`."""
    return _bundled("experiments")


def bundled_datasets() -> dict[str, Path]:
    return _bundled("datasets")


def find_spec(name: str | Path) -> Path | FormerSpec:
    """Resolve a spec's path or name. A file of that name wins over a bundled experiment."""
    path, bundled = Path(name), bundled_specs()
    if path.suffix or len(str(name)) >= _TOO_LONG_FOR_A_NAME or path.is_file():
        return path
    if str(name) in bundled:
        return bundled[str(name)]
    folder, _, dataset = str(name).rpartition("/")
    if folder in _FORMER_FOLDERS:
        prefix = folder.rpartition("/")[2]
        return FormerSpec(bundled[_FORMER_FOLDERS[folder]], dataset, f"{prefix}_{dataset}")
    if not path.exists():
        raise InputError(f"{name}: no such file, and {unknown('experiment', str(name), bundled)}")
    return path


def _bundled(kind: str) -> dict[str, Path]:
    """Return the bundled YAML files of one kind, by name.

    A wheel has them inside the package, and a checkout has them beside it.
    """
    inside = _PACKAGE / "bundled" / kind
    folder = inside if inside.is_dir() else _PACKAGE.parent / kind
    paths = sorted(folder.rglob("*.yaml"), key=lambda path: (len(path.parts), path))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}
