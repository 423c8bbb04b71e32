"""Apply the fixes of findings to a spec, and write them as YAML for `init` and for a stop."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.levels import match_all
from dsnn_bench.ingest.findings.duplicates import SPLIT_COPIES
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.misread import GROUP_LOOKALIKES
from dsnn_bench.ingest.source import Source
from dsnn_bench.scoring.designs import CrossValidation

_PLAIN_TEXT = re.compile(r"([A-Za-z_]|\.*/)[\w./-]*( [\w./-]+)*")
_KEYWORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
"""YAML may read these words as something other than text."""


def left_by(cv: CrossValidation, findings: list[Finding]) -> Iterator[Finding]:
    """Drop the findings that `cv` mends. Copies that it splits on purpose are only warned of."""
    for finding in findings:
        if finding.fix == SPLIT_COPIES and cv.group_duplicates is False:
            yield replace(finding, stops=False)
        elif not (finding.fix == GROUP_LOOKALIKES and cv.group_lookalikes):
            yield finding


def way_to_pass(finding: Finding) -> dict[str, Any]:
    """Return the keys that let a finding pass, with the data left as it is.

    A finding about no column or file cannot be listed under `reviewed`, so its fix holds the keys.
    """
    return {"reviewed": [finding.reviewed_as]} if finding.reviewed_as else dict(finding.fix)


def with_keys(
    source: Source, cv: CrossValidation, keys: Mapping[str, Any]
) -> tuple[Source, CrossValidation]:
    """Apply the keys of a fix to the sections that have them. A list is added to what is there."""
    for key, value in keys.items():
        if key in CrossValidation.model_fields:
            cv = cv.model_copy(update={key: value})
        elif key == "missing":
            codes = (*(source.target.missing or ()), *value)
            target = source.target.model_copy(update={key: codes})
            source = source.model_copy(update={"target": target})
        else:
            names = dict.fromkeys([*getattr(source, key), *value])
            source = source.model_copy(update={key: tuple(names)})
    return source, cv


def stop(
    spec: str, source: Source, cv: CrossValidation, findings: Sequence[tuple[str, Finding]]
) -> InputError:
    """Make the error for findings, each with the name of the file that it was found in."""
    lines = [f"{spec}: nothing was trained, as the result would be wrong or unsafe."]
    lines += [f"{place}: {finding.about(finding.advice)}." for place, finding in findings]
    passes = [way_to_pass(finding) for _, finding in findings]
    # A spec has only one `cv.group`. The likeliest column comes first, so it is applied last.
    fixes = [finding.fix for _, finding in reversed(findings) if finding.fix not in passes]
    if fixes := list(filter(None, fixes)):
        lines += ["To mend this, set these keys in the spec:", *_lines(source, cv, fixes)]
    moved = [name for fix in fixes for name in [fix.get("group"), *fix.get("ignore", ())] if name]
    indices = match_all(moved, list(source.features or ()))
    if listed := [name for name, index in zip(moved, indices, strict=True) if index is not None]:
        lines.append(f"Also remove from `dataset.features`: {', '.join(map(as_yaml, listed))}")
    lines += ["If all is right as it is, set this, and the report will say so:"]
    return InputError("\n".join([*lines, *_lines(source, cv, passes)]))


def _lines(source: Source, cv: CrossValidation, fixes: Sequence[Mapping[str, Any]]) -> list[str]:
    """Write as YAML the keys that these fixes change."""
    fixed_source, fixed_cv = source, cv
    for keys in fixes:
        fixed_source, fixed_cv = with_keys(fixed_source, fixed_cv, keys)
    lines = []
    for name, old, new in (("dataset", source, fixed_source), ("cv", cv, fixed_cv)):
        changed = {key for key, value in new if value != getattr(old, key)}
        if values := new.model_dump(include=changed, exclude_none=True):
            lines += [f"  {name}:", *(f"    {key}: {as_yaml(values[key])}" for key in values)]
    # A spec reads a bare number as the text that it is, so a code needs no quotes.
    return [re.sub(r'(?<=[\[ ])"(-?[\d.]+)"(?=[,\]])', r"\1", line) for line in lines]


def as_yaml(value: Any) -> str:
    """Write a value as YAML on one line. A text is quoted if any reader could misread it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_yaml, value)) + "]"
    if isinstance(value, str) and _PLAIN_TEXT.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    return "".join(
        char if char.isprintable() else f"\\U{ord(char):08x}"
        for char in json.dumps(value, ensure_ascii=False)
    )
