"""The errors that a user can mend, and the wording they share."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

KeyPath = tuple[str, ...]
_CHOICES_SHOWN = 15


class InputError(ValueError):
    """A spec, table, setting or folder that cannot be used. The message says how to mend it."""


class FitError(RuntimeError):
    """Training failed where there is no table to show the failure in."""


class NeedsFreshProcess(Exception):
    """A worker has imported another version of the user's code, so a new one must take the call."""


class SettingError(InputError):
    """A wrong value at a known place in a spec or among an estimator's parameters."""

    def __init__(self, problem: str, path: KeyPath = ()) -> None:
        super().__init__(problem, path)
        self.problem = problem
        self.path = path

    def __str__(self) -> str:
        return f"{'.'.join(self.path)}: {self.problem}" if self.path else self.problem


class CellError(InputError):
    """A value that its column cannot hold. The caller knows the line and the column."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(cell, problem)
        self.cell = cell
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.cell[:60]!r} {self.problem}"


@contextmanager
def under(*keys: str) -> Iterator[None]:
    """Place any `SettingError` raised inside under these keys."""
    try:
        yield
    except SettingError as error:
        raise SettingError(error.problem, (*keys, *error.path)) from None


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """Write a count with its noun, in the singular or the plural.

    >>> counted(1, "row"), counted(1200, "row"), counted(2, "guess needs", "guesses need")
    ('1 row', '1,200 rows', '2 guesses need')
    """
    noun = singular if count == 1 else plural or f"{singular}s"
    return f"{count:,} {noun}"


def listing(names: Iterable[str]) -> str:
    """Join names with commas, cutting a long list short."""
    names = list(names)
    hidden = len(names) - _CHOICES_SHOWN
    return ", ".join(names[:_CHOICES_SHOWN]) + (f" and {hidden} more" if hidden > 0 else "")


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Say that a name is not valid, and offer the nearest one.

    >>> unknown("type", "numerc", ["numeric", "nominal"])
    "unknown type 'numerc'; did you mean 'numeric'? Choose from: numeric, nominal"
    """
    choices = list(choices)
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name)[:100].casefold(), by_folded, n=1, cutoff=0.5)
    hint = f"; did you mean {by_folded[nearest[0]]!r}?" if nearest else "."
    return f"unknown {kind} {name!r}{hint} Choose from: {listing(choices)}"
