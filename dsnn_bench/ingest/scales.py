"""Recognise levels that have a natural order."""

import re
from collections.abc import Sequence

from dsnn_bench.ingest.numbers import is_number

# Steps are separated by commas, and a step's spellings by bars.
_SCALES = (
    "none|no|zero, very low|vlow, low|lo, medium|med|mid|middle|moderate|normal|average, high|hi, "
    "very high|vhigh, extreme",
    "very small|tiny|xs, small|s, medium|med|mid|m, big|large|l, very big|very large|huge|xl, xxl",
    "none|no|absent, minimal|trace, slight, mild, moderate, marked|significant, severe, "
    "very severe|critical|extreme",
    "very bad|very poor|terrible, bad|poor, fair|average|ok|okay, good, very good|vgood|great, "
    "excellent|outstanding",
    "never, rarely|seldom, occasionally, sometimes, often|frequently, usually|very often, always",
    "strongly disagree, disagree, somewhat disagree, neutral|neither|undecided, somewhat agree, "
    "agree, strongly agree",
    "very dissatisfied, dissatisfied|unsatisfied, neutral, satisfied, very satisfied",
    "freezing, cold, cool, mild|normal, warm, hot",
    "very short, short, medium|average, long|tall, very long|very tall",
    "very slow|very weak, slow|weak|light, medium|moderate|normal, fast|strong|heavy, "
    "very fast|very strong",
    "infant, child, teen|teenager|youth, young, adult, middle aged|middle, old|senior|elderly",
    "beginner|novice, intermediate, advanced, expert",
    "none, primary|elementary, secondary|high school, college|bachelor|bachelors|tertiary, "
    "master|masters, phd|doctorate",
    "first|1st, second|2nd, third|3rd, fourth|4th, fifth|5th",
    "i, ii, iii, iv",
)
_STEPS = [
    {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("|")}
    for scale in _SCALES
]
_BAND = re.compile(
    r"(?P<side><=?|>=?|under |over )? ?(?P<start>[0-9]+(?:\.[0-9]+)?)"
    r"(?: ?(?:-|–|to) ?[0-9]+(?:\.[0-9]+)?| ?\+| ?(?:or )?more)?"
)
_NUDGE = 1e-6
"""This puts `<20` just before a band that starts at 20, and `>20` just after it."""


def natural_order(levels: Sequence[str]) -> tuple[str, ...] | None:
    """Sort the levels from lowest to highest, if they are three or more steps of a known scale.

    Bands of numbers count as a scale too. For any other levels, return None.

    >>> natural_order(["High", "low", "med"]), natural_order(["30-39", "<20", "40+", "20-29"])
    (('low', 'med', 'High'), ('<20', '20-29', '30-39', '40+'))
    """
    words = [re.sub(r"[\s_-]+", " ", level.casefold()) for level in levels]
    rankings: list[Sequence[float | None]] = [
        [steps.get(word) for word in words] for steps in _STEPS
    ]
    if not all(map(is_number, levels)):
        rankings.append([_band_start(level.casefold()) for level in levels])
    for ranks in rankings:
        if None not in ranks and len(set(ranks)) == len(levels) > 2:
            return tuple(level for _, level in sorted(zip(ranks, levels, strict=True)))
    return None


def _band_start(level: str) -> float | None:
    """Return the number by which a band such as `20-29` sorts, or None if the level is no band."""
    if level == "more":
        return float("inf")
    if not (band := _BAND.fullmatch(level)):
        return None
    start = float(band["start"])
    if band["side"] in ("<", "<=", "under "):
        return start - _NUDGE
    if band["side"] in (">", ">=", "over "):
        return start + _NUDGE
    return start
