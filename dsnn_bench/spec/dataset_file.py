"""Dataset files: a spec's `dataset` mapping in a file of its own, for several specs to name."""

import logging
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from dsnn_bench.core.errors import InputError, under, unknown
from dsnn_bench.core.levels import match_all
from dsnn_bench.ingest.source import Source, located
from dsnn_bench.spec.bundled import bundled_datasets
from dsnn_bench.spec.document import Node, read_yaml
from dsnn_bench.spec.heading import check_version

log = logging.getLogger(__name__)

EXTENDS = "extends"
DATASET_KEYS = (EXTENDS, *Source.model_fields)
_SUFFIXES = (".yaml", ".yml", ".json")


def resolve_dataset(written: Node) -> Node:
    """Return a spec's whole `dataset` mapping, reading any dataset file that it names.

    The `path` in the result is relative to the file that contains `written`.
    """
    if isinstance(written.value, list):
        raise written.error("expected one dataset; list several under `datasets`")
    if isinstance(written.value, str):
        return _read(written)
    written.refuse_other_keys(DATASET_KEYS)
    if reference := written.get(EXTENDS):
        return _extended(_read(reference), written.without(EXTENDS))
    return written


def _read(reference: Node) -> Node:
    """Read the dataset file that a node names, and make its paths relative to the spec."""
    relative = _find(reference)
    try:
        dataset = read_yaml(reference.file.parent / relative)
    except InputError as error:
        raise reference.error(str(error)) from None
    if section := dataset.get("dataset"):  # The file is a whole spec, such as `init` writes.
        if cv := dataset.get("cv"):
            for key in ("group", "group_duplicates", "order", "fold_column"):
                if cv.get(key):
                    message = "%s: only its `dataset` is used here, and not its `cv.%s`"
                    log.warning(message, dataset.file, key)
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
