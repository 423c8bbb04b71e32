"""Put each warning or error of a fit on one line, which reads the same in every fold."""

import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from dsnn_bench.models.base import IdleSettingWarning

_LONGEST_WARNING = 1000
_LONGEST_CAUSE = 300
_TIME_AND_PLACE = re.compile(r"^\[\d\d:\d\d:\d\d\] (WARNING: )?\S+:\d+:")
"""XGBoost starts a message with a time and a source line, which would make each one distinct."""


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """Record the distinct warnings of a block. The yielded list is filled when the block ends."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        # Settings that have no effect were already reported when the spec was checked.
        warnings.simplefilter("ignore", IdleSettingWarning)
        yield notes
    texts = (_text(warning.message) for warning in caught)
    notes += dict.fromkeys(textwrap.shorten(text, _LONGEST_WARNING) for text in texts)


def cause_of_error(error: BaseException) -> str:
    first_line = _text(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:_LONGEST_CAUSE]}"


def _text(message: object) -> str:
    return _TIME_AND_PLACE.sub("", str(message)).strip()
