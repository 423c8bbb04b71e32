"""Levels and classes that differ only as slips of the pen do, or that may stand for no class."""

import re
import unicodedata
from collections.abc import Sequence

from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.numbers import NOT_A_NUMBER
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Discrete

_MEND = "if they are one, spell them alike in the file"


def doubtful_classes(dataset: Dataset, target: str) -> list[Finding]:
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
    """Whoever lists a column's levels has seen them."""
    findings = []
    for name, feature in dataset.features.items():
        is_learned = isinstance(feature, Discrete) and not feature.levels
        if is_learned and (pair := _lookalikes(dataset.frame[name].cat.categories)):
            by_case = ", or list its `levels`" * (pair[0].casefold() == pair[1].casefold())
            problem = "{!r} and {!r} count as different values".format(*pair)
            findings.append(Finding(problem, _MEND + by_case, name))
    return findings


def lookalike_labels(labels: Sequence[str]) -> tuple[str, str] | None:
    """Among the names of subjects or folds."""
    return _first_pair(labels, label_keys(labels))


def label_keys(labels: Sequence[str]) -> list[str]:
    """Equal for the spellings of one identifier, which programs pad, and people punctuate.

    There may be millions, so they are rewritten as one text.

    >>> label_keys(["P-007", "p7", "1-11", "11-1", "1.05", "A-"])
    ['p7', 'p7', '1-11', '11-1', '1.05', 'a-']
    """
    text = _without_accents("\0".join(labels)).casefold()
    text = re.sub(r"[ _-](?:(?<=[^\W\d].)[ _-]*(?=[^\W_])|(?<=\d.)[ _-]*(?=[^\W\d_]))", "", text)
    return re.sub(r"0(?<![\d.]0)0*(?=\d)", "", text).split("\0")[: len(labels)]


def _lookalikes(levels: Sequence[str]) -> tuple[str, str] | None:
    return _first_pair(levels, [_without_slips(level) or level for level in levels])


def _first_pair(levels: Sequence[str], keys: Sequence[str]) -> tuple[str, str] | None:
    seen: dict[str, str] = {}
    for level, key in zip(levels, keys, strict=True):
        if (other := seen.setdefault(key, level)) != level:
            return other, level
    return None


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u0337]", "", unicodedata.normalize("NFKD", text))


def _without_slips(level: str) -> str:
    """
    >>> [_without_slips(level) for level in ("São  Paulo.", "sao-paulo", "A-", "1-2")]
    ['sao paulo', 'sao paulo', 'a-', '1-2']
    """
    plain = _without_accents(level)
    return re.sub(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])", " ", plain.casefold()).rstrip(".")
