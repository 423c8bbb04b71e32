"""Write files safely. All of the package's writing goes through this module.

No input is replaced, no file is left half-written, and only files that we wrote are removed.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from dsnn_bench.core.errors import InputError

DRAFT = re.compile(r"\..+\.(csv|html|json|md|npz|pdf|png|tex|txt|zip)(\.[0-9]+)+\.part")
"""Matches the name of a temporary file, which a killed command may have left behind."""


@dataclass(frozen=True)
class OutputFolder:
    """A folder in which only the files that this package wrote may be replaced or removed."""

    path: Path
    ours: Collection[str] | None
    """The files that an earlier command wrote here. None if its record of them is damaged."""

    def write(self, files: Mapping[str, bytes], keep: Collection[str] = ()) -> None:
        """Write these files, and remove our earlier files except those in `keep`."""
        for name in files:
            if self.ours is not None and name not in self.ours and (self.path / name).exists():
                raise InputError(f"{self.path / name} is not ours to replace; move it away")
        _write_together(self.path, {self.path / name: content for name, content in files.items()})
        with writing_to(self.path):
            for name in set(self.ours or ()) - {*files, *keep}:
                (self.path / name).unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that it is either complete or unchanged."""
    _write_together(path, {path: content})


def refuse_overwriting(outputs: Iterable[Path], inputs: Collection[Path], remedy: str) -> None:
    """Refuse an output that is one of the inputs, under any name or link.

    Call this before the work starts. A terminal or a pipe may be both an input and an output.
    """
    for output in filter(Path.is_file, outputs):
        for path in inputs:
            with suppress(OSError):
                if output.samefile(path):
                    raise InputError(f"{output} is also an input; {remedy}")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into a message that names the place."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: cannot write here ({error.strerror or error}). Earlier files are unchanged; "
            "free some space or choose another place"
        ) from None


def _write_together(place: Path, files: Mapping[Path, bytes]) -> None:
    """Write every file beside its place first, and move them in only when all are whole."""
    drafts: dict[Path, Path] = {}
    with writing_to(place):
        try:
            for path, content in files.items():
                if _is_stream(path):
                    path.write_bytes(content)
                    continue
                target = Path(os.path.realpath(path))  # Write through a link, and keep the link.
                target.parent.mkdir(parents=True, exist_ok=True)
                name = f".{target.name[:50]}.{len(drafts)}.{os.getpid()}.part"
                drafts[target] = draft = target.with_name(name)
                draft.write_bytes(content)
                with suppress(OSError):
                    shutil.copymode(target, draft)
            for target, draft in drafts.items():
                draft.replace(target)
        finally:
            for draft in drafts.values():
                with suppress(OSError):
                    draft.unlink()


def _is_stream(path: Path) -> bool:
    """Return whether a path is a FIFO, a device or an open file such as /dev/stdout.

    Such a path can be written to, but not replaced.
    """
    return path.exists() and (not path.is_file() or path.parent.as_posix() in ("/dev", "/dev/fd"))
