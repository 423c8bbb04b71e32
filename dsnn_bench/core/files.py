"""Write files so that a full disk or a kill never leaves one half-written."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from dsnn_bench.core.errors import InputError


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


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write every file beside its place first, and move them in only when all are whole."""
    drafts = {name: folder / f".{name}.{os.getpid()}.part" for name in files}
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            for name, draft in drafts.items():
                draft.write_bytes(files[name])
            for name, draft in drafts.items():
                draft.replace(folder / name)
        finally:
            for draft in drafts.values():
                with suppress(OSError):
                    draft.unlink()


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        with suppress(OSError):
            if output.samefile(path):
                raise InputError(f"{output} is also an input; choose another -o")


def write_whole(path: Path, content: bytes) -> None:
    write_together(path.parent, {path.name: content})
