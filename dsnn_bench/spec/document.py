"""Read YAML without its surprises: every scalar stays as written, and knows its file and line."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import yaml

from dsnn_bench.core.errors import InputError, KeyPath, SettingError, refuse_unknown
from dsnn_bench.core.importing import PythonObject
from dsnn_bench.ingest.readers.files import decode, read_bytes
from dsnn_bench.models.foreign.description import pack

MOST_BYTES = 2**20
MOST_DEPTH = 32
MOST_NODES = 100_000

_TOO_DEEP = f"over the limit of {MOST_DEPTH} levels of nesting"
_NULLS = {"", "~", "null", "Null", "NULL"}
_MERGE = "<<"
_KEYS_WITH_OBJECTS = {"estimator", "steps", "params"}
"""Under these keys, a spec from Python may have classes, estimators and functions."""


class Bare(str):
    """A scalar written without quotes. Where a setting wants a number, it may be one."""


@dataclass(frozen=True)
class Node:
    """A value, and where it was written. Nodes of several files can make up one spec."""

    value: "dict[str, Node] | list[Node] | str | PythonObject | None"
    file: Path
    line: int
    keys: KeyPath

    @property
    def entries(self) -> dict[str, "Node"]:
        """The entries of a mapping. Any other value has none."""
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> list["Node"]:
        """The items of a list.

        A single value counts as a list of one, and null as an empty list.
        """
        if isinstance(self.value, list):
            return self.value
        return [] if self.value is None else [self]

    def get(self, key: str) -> "Node | None":
        """Return the node under a key, or None if the key is absent or has no value."""
        node = self.entries.get(key)
        return None if node is None or node.value is None else node

    def updated(self, entries: Mapping[str, "Node"]) -> Self:
        return replace(self, value=self.entries | dict(entries))

    def without(self, *keys: str) -> Self:
        kept = {key: node for key, node in self.entries.items() if key not in keys}
        return replace(self, value=kept)

    def plain(self) -> Any:
        """Return the value as plain dicts, lists and scalars, without files and lines."""
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def files(self) -> set[Path]:
        """Return every file that this node, or a node within it, was written in."""
        return {self.file}.union(*(node.files() for node in self._children().values()))

    def error(self, problem: str, keys: KeyPath = ()) -> InputError:
        """Make an error that names the file and line of the value under `keys`.

        If that value was not written, the error names the line of its nearest parent that was.
        """
        if keys and (child := self._children().get(keys[0])):
            return child.error(problem, keys[1:])
        named = SettingError(problem, self.keys + keys)
        place = f"{self.file}, line {self.line}" if self.line else str(self.file)
        return InputError(f"{place}: {named}")

    def refuse_other_keys(self, known: Sequence[str]) -> None:
        with self.locating_errors():
            refuse_unknown("key", self.entries, known)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Turn a `SettingError` raised inside into an error that names its file and line."""
        try:
            yield
        except SettingError as error:
            raise self.error(error.problem, error.path) from None

    def _children(self) -> dict[str, "Node"]:
        if isinstance(self.value, list):
            return {str(index): node for index, node in enumerate(self.value)}
        return self.entries


def typed(value: Any) -> Any:
    """Give bare scalars their YAML 1.2 types. Keys stay text.

    >>> typed([Bare("1e-3"), Bare("010"), Bare("no"), Bare("true"), "7"])
    [0.001, 10, 'no', True, '7']
    """
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(typed, value))
    if not isinstance(value, Bare):
        return value
    if re.fullmatch(r"[-+]?[0-9]{1,30}", value):
        return int(value)
    if re.fullmatch(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?", value):
        return float(value)
    # YAML writes `.inf` and `.nan`, and Python's JSON writes `Infinity` and `NaN`.
    if re.fullmatch(r"[-+]?(\.(inf|Inf|INF|nan|NaN|NAN)|Infinity)|NaN", value):
        return float(value.replace(".", ""))
    if value in _NULLS:
        return None
    return {"true": True, "false": False}.get(value.lower(), str(value))


def from_python(value: Any, file: Path, keys: KeyPath = ()) -> Node:
    """Convert a spec that was given as a dict into nodes. Their line is 0, for none."""
    node = Node(None, file, 0, keys)
    if len(keys) > MOST_DEPTH:
        raise node.error(_TOO_DEEP)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        entries = {
            str(key): from_python(item, file, (*keys, str(key))) for key, item in value.items()
        }
        return replace(node, value=entries)
    if isinstance(value, list | tuple | range):
        items = [from_python(item, file, (*keys, str(index))) for index, item in enumerate(value)]
        return replace(node, value=items)
    if isinstance(value, int | float):
        return replace(node, value=Bare(value if isinstance(value, int) else json.dumps(value)))
    if isinstance(value, str | PathLike):
        return replace(node, value=str(value))
    is_of_a_model = "models" in keys and not _KEYS_WITH_OBJECTS.isdisjoint(keys)
    if value is not None and (is_of_a_model or keys[-1:] == ("function",)):
        with node.locating_errors():
            return replace(node, value=pack(value))
    if value is not None:
        given = type(value).__name__
        raise node.error(f"expected text, a number, a list or a dict, as in YAML; got a {given}")
    return node


def read_yaml(path: Path) -> Node:
    """Read a YAML file into nodes, or raise an `InputError` that says where it is wrong."""
    text = decode(str(path), read_bytes(path, MOST_BYTES, "1 MB"))
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" {error.context}" if error.context else ""
        if error.context_mark and error.context_mark.line + 1 != line:
            context += f" begun at line {error.context_mark.line + 1}"
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}{context}") from None
    except RecursionError:
        raise InputError(f"{path}: {_TOO_DEEP}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    if root is None:
        raise InputError(f"{path}: the file is empty; `dsnn-bench init` writes a spec")
    return replace(_Builder(path).build(root, ()), line=1)


class _Builder:
    """Converts PyYAML's nodes into ours, and counts them so that aliases cannot expand forever."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.nodes = 0

    def build(self, node: yaml.Node, keys: KeyPath, depth: int = 0) -> Node:
        self.nodes += 1
        if depth > MOST_DEPTH:
            raise self._error(node, _TOO_DEEP)
        if self.nodes > MOST_NODES:
            raise self._error(node, f"over the limit of {MOST_NODES:,} nodes once aliases expand")
        return Node(self._value(node, keys, depth + 1), self.file, node.start_mark.line + 1, keys)

    def _value(self, node: yaml.Node, keys: KeyPath, depth: int) -> Any:
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys, depth)
        if isinstance(node, yaml.SequenceNode):
            return [
                self.build(item, (*keys, str(index)), depth)
                for index, item in enumerate(node.value)
            ]
        if re.search("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]", node.value):
            raise self._error(node, "a control character; remove it")
        return node.value if getattr(node, "style", None) else Bare(node.value)

    def _mapping(self, node: yaml.MappingNode, keys: KeyPath, depth: int) -> dict[str, Node]:
        """Build a mapping. Its own keys win over merged ones, and an earlier merge over a later."""
        merged: dict[str, Node] = {}
        entries: dict[str, Node] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._error(key_node, "a key must be a word, not a list or a mapping")
            written = self.build(key_node, keys, depth)
            key = str(written.value)
            if key in entries:
                first = entries[key].line
                raise self._error(key_node, f"the key {key!r} is already at line {first}; keep one")
            if key != _MERGE:
                child = self.build(value_node, (*keys, key), depth)
                if isinstance(child.value, Bare) and child.value in _NULLS:
                    child = replace(child, value=None)
                entries[key] = replace(child, line=written.line)
                continue
            several = isinstance(value_node, yaml.SequenceNode)
            for source in value_node.value if several else [value_node]:
                included = self.build(source, keys, depth)
                if not isinstance(included.value, dict):
                    raise self._error(key_node, "`<<` merges mappings only")
                merged = included.value | merged
        return merged | entries

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self.file}, line {node.start_mark.line + 1}: {problem}")
