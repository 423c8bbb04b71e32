"""The experiments that come with the package."""

from pathlib import Path

from dsnn_bench.core.errors import InputError, unknown

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled_specs() -> dict[str, Path]:
    """By name: `pima`, `slides/servo`. A wheel carries them inside; a checkout, beside."""
    inside = _PACKAGE / "bundled" / "experiments"
    folder = inside if inside.is_dir() else _PACKAGE.parent / "experiments"
    paths = sorted(folder.rglob("*.yaml"), key=lambda path: (len(path.parts), path))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}


def find_spec(name: str | Path) -> Path:
    """A file of that name wins over a bundled experiment."""
    path, bundled = Path(name), bundled_specs()
    if str(name) in bundled and not path.is_file():
        return bundled[str(name)]
    if not path.suffix and len(str(name)) < 200 and not path.exists():
        raise InputError(f"{name}: no such file, and {unknown('experiment', str(name), bundled)}")
    return path
