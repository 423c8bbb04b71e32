"""Dataset files: a spec's `dataset` mapping in a file of its own, for several specs to name."""

import os
from dataclasses import replace
from pathlib import Path

from dsnn_bench.core.errors import under, unknown
from dsnn_bench.spec.bundled import bundled_datasets
from dsnn_bench.spec.document import Node, read_yaml
from dsnn_bench.spec.sections import check_version

EXTENDS = "extends"
_SUFFIXES = (".yaml", ".yml", ".json")


def resolve_dataset(written: Node) -> Node:
    """The whole mapping, with its `path` relative to the file that `written` stands in."""
    if isinstance(written.value, str):
        return _read(written)
    if reference := written.get(EXTENDS):
        return _extended(_read(reference), written.without(EXTENDS))
    return written


def _read(reference: Node) -> Node:
    relative = _find(reference)
    dataset = read_yaml(reference.file.parent / relative)
    if "models" in dataset.entries:
        raise reference.error(
            f"{relative} is a whole spec; a dataset file holds only what stands under `dataset`"
        )
    if not dataset.entries:
        raise dataset.error("expected a mapping, with keys such as `path` and `target`")
    if version := dataset.get("version"):
        with dataset.locating_errors(), under("version"):
            check_version(version.plain())
    if (path := dataset.get("path")) and isinstance(path.value, str):
        from_spec = relative.parent / os.path.expanduser(path.value)  # noqa: PTH111
        dataset = dataset.updated({"path": replace(path, value=from_spec.as_posix())})
    return dataset.without("version")


def _find(reference: Node) -> Path:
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
    """A key replaces the file's. But `features` and `ignore` change only the columns they name."""
    if changes.get("path") or changes.get("openml"):
        base = base.without("path", "openml")
    dataset = base.updated(changes.entries)
    features, ignore = changes.get("features"), changes.get("ignore")
    retyped, dropped = features.entries if features else {}, ignore.items if ignore else []
    is_mapping = features and isinstance(features.value, dict)
    if (declared := base.get("features")) and (is_mapping or "features" not in changes.entries):
        kept = declared.without(*(str(column.value) for column in dropped))
        dataset = dataset.updated({"features": kept.updated(retyped)})
    if ignored := base.get("ignore"):
        still = [column for column in ignored.items if str(column.value) not in retyped]
        dataset = dataset.updated({"ignore": replace(ignored, value=still + dropped)})
    return dataset
