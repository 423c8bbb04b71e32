"""The errors that a user can correct, and the wording that their messages share."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

KeyPath = tuple[str, ...]
_CHOICES_SHOWN = 15
AS_MISSING = "add it to `missing`"


class InputError(ValueError):
    """A spec, table, setting or folder that cannot be used.

    The message says what is wrong and how to correct it. This is a subclass of `ValueError`.

    Examples
    --------
    >>> from dsnn_bench import KNNClassifier
    >>> try:
    ...     KNNClassifier(metric="gover").fit([[0], [1]], ["no", "yes"])
    ... except InputError as error:
    ...     print(error)
    metric: unknown value 'gover'; did you mean 'gower'? Choose from: euclidean, gower
    """


class FitError(RuntimeError):
    """Training failed, and there is no table of results in which to report the failure."""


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
    """A value that its column cannot hold. The caller adds the line and the column's name.

    `in_spec` is a further remedy, for a command that has a spec.
    """

    def __init__(self, cell: str, problem: str, in_spec: str = "") -> None:
        super().__init__(cell, problem, in_spec)
        self.cell = cell
        self.in_spec = in_spec
        self.problem = problem

    def message(self, *, has_spec: bool) -> str:
        other = self.in_spec
        if not has_spec:
            other = "leave the cell empty" if other.endswith("`missing`") else ""
        return f"{self.cell[:60]!r} {self.problem}" + (f", or {other}" if other else "")

    def __str__(self) -> str:
        return self.message(has_spec=True)


@contextmanager
def under(*keys: str) -> Iterator[None]:
    """Put these keys in front of the path of any `SettingError` that the block raises."""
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
    shown = ", ".join(names[:_CHOICES_SHOWN])
    hidden = len(names) - _CHOICES_SHOWN
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def unknown(noun: str, name: object, choices: Iterable[str], likeness: float = 0.5) -> str:
    """Say that a name is not valid, and offer the nearest one, if it has at least this likeness.

    >>> unknown("type", "numerc", ["numeric", "nominal"])
    "unknown type 'numerc'; did you mean 'numeric'? Choose from: numeric, nominal"
    """
    choices = list(choices)
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name)[:100].casefold(), by_folded, 1, likeness)
    hint = f"; did you mean {by_folded[nearest[0]]!r}?" if nearest else "."
    return f"unknown {noun} {name!r}{hint} Choose from: {listing(choices)}"


def refuse_unknown(noun: str, keys: Iterable[object], known: Collection[str]) -> None:
    """Raise a `SettingError` at the first of a mapping's keys that is not known."""
    for key in keys:
        if key not in known:
            raise SettingError(unknown(noun, key, known), (str(key),))


def failure_of(subject: str, error: BaseException) -> str:
    """Say that the user's own code raised this error."""
    return f"{subject} failed with {type(error).__name__} ({error})"
