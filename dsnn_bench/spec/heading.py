"""Check a spec's version and name.

This module is separate so that `init` can write both without importing any model.
"""

import re
from typing import Any

from dsnn_bench.core.errors import SettingError

SPEC_VERSION = 1
MOST_NAME_BYTES = 120


def check_name(name: Any) -> str:
    """Return a spec's name, or refuse it if it cannot be the name of a folder."""
    is_short_text = isinstance(name, str) and len(name.encode()) <= MOST_NAME_BYTES
    if not is_short_text or not re.fullmatch(r'(?![. ])[^/\\:*?"<>|\n\t]+(?<![. ])', name):
        raise SettingError(f"{name!r:.60} cannot name a folder; use letters, digits, - and _")
    return str(name)


def check_version(version: Any) -> int:
    if str(version) != str(SPEC_VERSION):
        raise SettingError(f"this release reads version {SPEC_VERSION}; upgrade dsnn-bench")
    return SPEC_VERSION
