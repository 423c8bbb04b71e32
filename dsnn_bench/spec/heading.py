"""A spec's version and name. `init` writes them, and imports no model to do so."""

import re
from typing import Any

from dsnn_bench.core.errors import SettingError

SPEC_VERSION = 1
MOST_NAME_BYTES = 120


def check_name(name: Any) -> str:
    fits = isinstance(name, str) and len(name.encode()) <= MOST_NAME_BYTES
    if not fits or not re.fullmatch(r'(?![. ])[^/\\:*?"<>|\n\t]+(?<![. ])', name):
        raise SettingError(f"{name!r:.60} cannot name a folder; use letters, digits, - and _")
    return str(name)


def check_version(version: Any) -> int:
    if str(version) != str(SPEC_VERSION):
        raise SettingError(f"this release reads version {SPEC_VERSION}; upgrade dsnn-bench")
    return SPEC_VERSION
