"""The experiments and datasets that come with the package."""

from pathlib import Path
from typing import NamedTuple

from dsnn_bench.core.errors import InputError, unknown

_PACKAGE = Path(__file__).resolve().parents[1]
_FORMER_FOLDERS = {"fair": "benchmark", "fair/ablation": "ablation"}
"""These held a spec for each dataset of what is now a study."""


class FormerSpec(NamedTuple):
    """What a name such as `fair/car` still runs: one dataset of a study, as `fair_car`."""

    study: Path
    dataset: str
    name: str


def bundled_specs() -> dict[str, Path]:
    """By name: `pima`, `slides/servo`."""
    return _bundled("experiments")


def bundled_datasets() -> dict[str, Path]:
    return _bundled("datasets")


def find_spec(name: str | Path) -> Path | FormerSpec:
    """A file of that name wins over a bundled experiment."""
    path, bundled = Path(name), bundled_specs()
    if path.suffix or len(str(name)) >= 200 or path.is_file():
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
    """A wheel carries them inside; a checkout, beside."""
    inside = _PACKAGE / "bundled" / kind
    folder = inside if inside.is_dir() else _PACKAGE.parent / kind
    paths = sorted(folder.rglob("*.yaml"), key=lambda path: (len(path.parts), path))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}
