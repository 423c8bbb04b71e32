"""Read YAML without its surprises: every scalar stays as written, and every key knows its line."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from dsnn_bench.core.errors import InputError, KeyPath

MOST_DEPTH = 32
MOST_NODES = 100_000

_NULLS = {"", "~", "null", "Null", "NULL"}
_MERGE = "<<"


class Bare(str):
    """A scalar written without quotes. Where a setting wants a number, it may be one."""


@dataclass(frozen=True)
class Document:
    content: Any
    lines: dict[KeyPath, int]

    def line_of(self, path: KeyPath) -> int:
        """The line of the key, or of the nearest one above it that the file has."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)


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
    if value in _NULLS:
        return None
    return {"true": True, "false": False}.get(value.lower(), str(value))


def parse_yaml(source: str, text: str) -> Document:
    try:
        _check_limits(source, text)
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" {error.context}" if error.context else ""
        if error.context_mark and error.context_mark.line + 1 != line:
            context += f" begun at line {error.context_mark.line + 1}"
        raise InputError(
            f"{source}, line {line}: not valid YAML: {error.problem}{context}"
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise InputError(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None
    if root is None:
        raise InputError(f"{source}: the spec is empty; `dsnn-bench init` writes one")
    builder = _Builder(source)
    return Document(builder.build(root, ()), builder.lines)


def _check_limits(source: str, text: str) -> None:
    """On the event stream, before a deep file can overflow the composer's stack."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, Loader=yaml.BaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        line = event.start_mark.line + 1 if event.start_mark else 1
        _refuse_excess(source, line, depth, count // 2)


def _refuse_excess(source: str, line: int, depth: int, nodes: int) -> None:
    if depth > MOST_DEPTH:
        raise InputError(f"{source}, line {line}: over the limit of {MOST_DEPTH} levels of nesting")
    if nodes > MOST_NODES:
        raise InputError(f"{source}: over the limit of {MOST_NODES:,} nodes once aliases expand")


class _Builder:
    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[KeyPath, int] = {}
        self.nodes = 0

    def build(self, node: yaml.Node, path: KeyPath, depth: int = 0) -> Any:
        self.nodes += 1
        _refuse_excess(self.source, node.start_mark.line + 1, depth, self.nodes)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [
                self.build(item, (*path, str(at)), depth + 1) for at, item in enumerate(node.value)
            ]
        if re.search("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]", node.value):
            raise self._error(node, "a control character; remove it")
        return node.value if getattr(node, "style", None) else Bare(node.value)

    def _mapping(self, node: yaml.MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._error(key_node, "a key must be a word, not a list or a mapping")
            key = str(self.build(key_node, path, depth))
            if key in own:
                first = self.lines[(*path, key)]
                raise self._error(key_node, f"the key {key!r} is already at line {first}; keep one")
            self.lines[(*path, key)] = key_node.start_mark.line + 1
            value = self.build(value_node, (*path, key), depth)
            if key != _MERGE:
                own[key] = None if isinstance(value, Bare) and value in _NULLS else value
                continue
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, dict):
                    raise self._error(key_node, "`<<` merges mappings only")
                merged = part | merged
        return merged | own

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self.source}, line {node.start_mark.line + 1}: {problem}")
