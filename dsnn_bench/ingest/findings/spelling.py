"""Levels, classes, groups and folds that look like spellings of one value, or may mean missing."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import counted
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.ingest.numbers import NOT_A_NUMBER, is_placeholder, read_number
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Discrete

_MEND = "if they are one, spell them alike in the file"
_TIMES_THE_NEXT = 5
"""The largest group is suspect if it has over this many times the rows of the next largest."""


def doubtful_classes(dataset: Dataset, target: str) -> list[Finding]:
    """Report the classes that may mean missing, and two classes that look alike."""
    findings = [
        Finding(f"{name!r} counts as a class", "add it to `dataset.missing` if it is not", target)
        for name in dataset.task.classes
        if name.casefold() in NOT_A_NUMBER
    ]
    if pair := _lookalikes(dataset.task.classes):
        findings.append(
            Finding("{!r} and {!r} count as different classes".format(*pair), _MEND, target)
        )
    return findings


def lookalike_levels(dataset: Dataset) -> list[Finding]:
    """Report each feature that has two levels that look alike.

    A feature whose `levels` are listed is skipped, because whoever listed them has seen them.
    """
    findings = []
    for name, feature in dataset.features.items():
        is_learned = isinstance(feature, Discrete) and not feature.levels
        if is_learned and (pair := _lookalikes(dataset.frame[name].cat.categories)):
            remedy = _MEND
            if pair[0].casefold() == pair[1].casefold():
                remedy += ", or list its `levels`"
            problem = "{!r} and {!r} count as different values".format(*pair)
            findings.append(Finding(problem, remedy, name))
    return findings


def doubtful_labels(levels: pd.Categorical, name: str, noun: str) -> list[Finding]:
    """Report the labels of groups or folds that look alike, or that may mean missing.

    `name` is the column's name, and `noun` is "group" or "fold".
    """
    sizes = levels.value_counts().sort_values(ascending=False)
    labels = levels.categories.tolist()
    findings = []
    if pair := _first_pair(labels, label_keys(labels)):
        problem = "{!r} and {!r} count as different {}s".format(*pair, noun)
        findings.append(Finding(problem, _MEND, name))
    unknown = list(filter(is_placeholder, sizes.index.tolist()))
    # A code for missing, such as 0 or -999, has far more rows than any true subject.
    if noun == "group" and len(sizes) > FEW and sizes.iloc[0] > _TIMES_THE_NEXT * sizes.iloc[1]:
        numbers = np.array([read_number(label, ".") for label in sizes.index], dtype=float)
        if numbers[0] in (numbers.min(), numbers.max()):
            unknown.append(sizes.index[0])
    for label in unknown:
        rows = counted(int(sizes[label]), "row")
        problem = f"{label!r} counts as one {noun} of {rows}, but may mean missing"
        findings.append(Finding(problem, f"if so, give those rows their true {noun}s", name))
    return findings


def label_keys(labels: Sequence[str]) -> list[str]:
    """Return a key for each label that is equal for different spellings of one identifier.

    Programs pad identifiers with zeros, and people punctuate them. There may be millions of labels,
    so they are joined and rewritten as one text.

    >>> label_keys(["P-007", "p7", "1-11", "11-1", "1.05", "A-"])
    ['p7', 'p7', '1-11', '11-1', '1.05', 'a-']
    """
    text = _without_accents("\0".join(labels)).casefold()
    # Drop the separators that stand beside a letter, and then the leading zeros of whole numbers.
    text = re.sub(r"[ _-](?:(?<=[^\W\d].)[ _-]*(?=[^\W_])|(?<=\d.)[ _-]*(?=[^\W\d_]))", "", text)
    return re.sub(r"0(?<![\d.]0)0*(?=\d)", "", text).split("\0")[: len(labels)]


def _lookalikes(levels: Sequence[str]) -> tuple[str, str] | None:
    return _first_pair(levels, [_without_slips(level) or level for level in levels])


def _first_pair(levels: Sequence[str], keys: Sequence[str]) -> tuple[str, str] | None:
    """Return the first two different levels that have the same key, if there are any."""
    seen: dict[str, str] = {}
    for level, key in zip(levels, keys, strict=True):
        other = seen.setdefault(key, level)
        if other != level:
            return other, level
    return None


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u0337]", "", unicodedata.normalize("NFKD", text))


def _without_slips(level: str) -> str:
    """Normalise a level's case, accents, separators between words, and final full stop.

    >>> [_without_slips(level) for level in ("São  Paulo.", "sao-paulo", "A-", "1-2")]
    ['sao paulo', 'sao paulo', 'a-', '1-2']
    """
    plain = _without_accents(level)
    return re.sub(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])", " ", plain.casefold()).rstrip(".")
