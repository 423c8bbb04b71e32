"""Find the files that a spec is read from, among the user's or those that come with the package.

A dataset file holds a spec's `dataset` mapping, so that several specs can name it.
"""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from dsnn_bench.core.errors import InputError, under, unknown
from dsnn_bench.core.levels import match_all
from dsnn_bench.ingest.source import Source, located
from dsnn_bench.spec.document import Node, read_yaml
from dsnn_bench.spec.heading import check_version

EXTENDS = "extends"
DATASET_KEYS = (EXTENDS, *Source.model_fields)
_PACKAGE = Path(__file__).resolve().parents[1]
_TOO_LONG_FOR_A_NAME = 200
"""Text of this length is taken as a path, without a look at the files or the bundled names."""
_SUFFIXES = (".yaml", ".yml", ".json")


def bundled_specs() -> dict[str, Path]:
    """Return the paths of the bundled experiments, by names such as `pima` or `slides/servo`."""
    return _bundled("experiments")


def bundled_datasets() -> dict[str, Path]:
    return _bundled("datasets")


def find_spec(name: str | Path) -> Path:
    """Resolve a spec's path or name. A file of that name wins over a bundled experiment."""
    path, bundled = Path(name), bundled_specs()
    if path.suffix or len(str(name)) >= _TOO_LONG_FOR_A_NAME or path.is_file():
        return path
    if str(name) in bundled:
        return bundled[str(name)]
    if not path.exists():
        raise InputError(f"{name}: no such file, and {unknown('experiment', str(name), bundled)}")
    return path


def _bundled(folder_name: str) -> dict[str, Path]:
    """Return the bundled YAML files of one folder, by name.

    A wheel has them inside the package, and a checkout has them beside it.
    """
    inside = _PACKAGE / "bundled" / folder_name
    folder = inside if inside.is_dir() else _PACKAGE.parent / folder_name
    paths = sorted(folder.rglob("*.yaml"), key=lambda path: (len(path.parts), path))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}


def resolve_dataset(written: Node, cv: Node | None) -> Node:
    """Return a spec's whole `dataset` mapping, reading any dataset file that it names.

    The `path` in the result is relative to the file that contains `written`. `cv` is that spec's.
    """
    if isinstance(written.value, list):
        raise written.error("expected one dataset; list several under `datasets`")
    if isinstance(written.value, str):
        return _read_dataset_file(written, cv)
    written.refuse_other_keys(DATASET_KEYS)
    if reference := written.get(EXTENDS):
        return _extended(_read_dataset_file(reference, cv), written.without(EXTENDS))
    return written


def _read_dataset_file(reference: Node, cv: Node | None) -> Node:
    """Read the dataset file that a node names, and make its paths relative to the spec."""
    relative = _find_dataset_file(reference)
    try:
        dataset = read_yaml(reference.file.parent / relative)
    except InputError as error:
        raise reference.error(str(error)) from None
    if section := dataset.get("dataset"):  # The file is a whole spec, such as `init` writes.
        for key in ("group", "order", "fold_column"):
            design = its_cv.get(key) if (its_cv := dataset.get("cv")) else None
            if design and not (cv and key in cv.entries):
                raise reference.error(
                    f"only the `dataset` of {dataset.file} is used here; repeat its design with "
                    f"`cv: {{{key}: {design.value}}}`, or go without it by `cv: {{{key}: null}}`"
                )
        dataset = section
    if chained := dataset.get(EXTENDS):
        raise chained.error(
            "a dataset file that is named by another file cannot use `extends`; "
            "write its keys out in full"
        )
    if not dataset.entries:
        raise dataset.error("expected a mapping, with keys such as `path` and `target`")
    if version := dataset.get("version"):
        with dataset.locating_errors(), under("version"):
            check_version(version.plain())
    for key in ("path", "test"):
        if (path := dataset.get(key)) and isinstance(path.value, str):
            from_spec = located(relative.parent, path.value).as_posix()
            dataset = dataset.updated({key: replace(path, value=from_spec)})
    return dataset.without("version")


def _find_dataset_file(reference: Node) -> Path:
    name, bundled = reference.value, bundled_datasets()
    if not isinstance(name, str):
        raise reference.error("expected the path of a dataset file")
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if path.suffix.lower() in _SUFFIXES:
        return path
    if name in bundled:
        return bundled[name]
    if path.suffix:
        raise reference.error(
            f"a dataset file ends in .yaml; for the data, write {{path: {name}, target: ...}}"
        )
    raise reference.error(f"not a .yaml file, and {unknown('bundled dataset', name, bundled)}")


def _extended(base: Node, changes: Node) -> Node:
    """Apply the keys written beside `extends` to the mapping of a dataset file.

    Each key replaces the file's key, except that `features` and `ignore` change only the columns
    that they name.
    """
    if changes.get("path") or changes.get("openml"):
        base = base.without("path", "openml")
    dataset = base.updated(changes.entries)
    features, ignore = changes.get("features"), changes.get("ignore")
    retyped = features.entries if features else {}
    dropped = ignore.items if ignore else []
    is_mapping = features and isinstance(features.value, dict)
    if (declared := base.get("features")) and (is_mapping or "features" not in changes.entries):
        spelt = partial(_as_spelt_in, list(declared.entries))
        kept = declared.without(*(spelt(str(column.value)) for column in dropped))
        changed = {spelt(name): feature for name, feature in retyped.items()}
        dataset = dataset.updated({"features": kept.updated(changed)})
    if ignored := base.get("ignore"):
        still_ignored = [
            entry
            for entry in ignored.items
            if match_all([str(entry.value)], list(retyped)) == [None]
        ]
        dataset = dataset.updated({"ignore": replace(ignored, value=still_ignored + dropped)})
    return dataset


def _as_spelt_in(columns: list[str], name: str) -> str:
    """Return the name as `columns` spells it, or unchanged if no column matches it."""
    (index,) = match_all([name], columns)
    return name if index is None else columns[index]
