"""The model file. Loading one builds only types that are on our list, or that the user names."""

import io
import json
import logging
import sys
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from sklearn.exceptions import InconsistentVersionWarning

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.importing import FolderFinder
from dsnn_bench.deploy.final_model import FinalModel, version_advice
from dsnn_bench.deploy.migrations import SCHEMA, migrated, with_present_names
from dsnn_bench.deploy.trusted_types import TRUSTED_TYPES, trust_options
from dsnn_bench.ingest.readers.files import read_bytes
from dsnn_bench.models.base import Learner

log = logging.getLogger(__name__)

FORMAT = "dsnn-bench model"
FORMAT_VERSION = 6
_NEVER_RELEASED = (2, 3)
_MOST_BYTES = 8 * 2**30


def to_bytes(model: FinalModel) -> bytes:
    from skops import io as skops

    content = {field.name: getattr(model, field.name) for field in fields(model)}
    stamped = {"format": FORMAT, "format_version": FORMAT_VERSION} | content
    return skops.dumps(stamped, compression=zipfile.ZIP_DEFLATED)


def load_file(path: Path, trusted: Sequence[str] = ()) -> FinalModel:
    """Load a model file. A trusted type's module may be beside it, or in the working folder."""
    for folder in (path.resolve().parent, Path.cwd()):
        finder = FolderFinder(folder)
        if finder.holds_any(trusted) and finder not in sys.meta_path:
            sys.meta_path.append(finder)
    return from_bytes(read_file(path), str(path), trusted)


def read_file(path: Path) -> bytes:
    return read_bytes(path, _MOST_BYTES, "8 GB")


def from_bytes(stored: bytes, path: str, trusted: Sequence[str]) -> FinalModel:
    """Load a model from a file's content. `path` only names the file in messages."""
    with blaming(path):
        schema = schema_of(stored, path)
        has_scikit_learn = b'"sklearn.' in zipfile.ZipFile(io.BytesIO(stored)).read(SCHEMA)
        advice = version_advice(_libraries_in(schema, has_scikit_learn))
    with blaming(path, advice):
        stored = with_present_names(stored)
        if untrusted := [name for name in untrusted_types(stored) if name not in trusted]:
            raise InputError(
                f"{path}: not loaded, as it holds untrusted types: {', '.join(untrusted)}. Loading "
                "them runs their code. If you trust the file and these types, add "
                f"{trust_options(untrusted)}, or in Python list them in `trusted`{advice}"
            )
        model = FinalModel(**_content(stored, trusted))
    if advice:
        log.warning("%s: its predictions may have changed%s", path, advice)
    return model


def schema_of(stored: bytes, path: str) -> Any:
    """Return the JSON in which skops lists a file's objects, if this release reads its format."""
    archive = zipfile.ZipFile(io.BytesIO(stored))
    if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
        raise InputError(f"{path}: over the limit of 8 GB once unpacked")
    schema = json.loads(archive.read(SCHEMA))
    if (version := stated(schema, "format_version") or 1) > FORMAT_VERSION:
        raise InputError(
            f"{path}: a model in format {version}, but this release reads up to "
            f"format {FORMAT_VERSION}; upgrade dsnn-bench"
        )
    if version in _NEVER_RELEASED:
        raise InputError(f"{path}: no release wrote model format {version}; run `fit` again")
    return schema


@contextmanager
def blaming(path: str, advice: str = "") -> Iterator[None]:
    """Turn any error in reading a model file into an `InputError` that names it."""
    try:
        yield
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path}: it needs the module {error.name}; install that, or put it beside this "
            f"file or in the working folder{advice}"
        ) from None
    except Exception as error:  # A damaged archive can fail in any way.
        verdict = "cannot be loaded" if advice else "not a whole model file from `dsnn-bench fit`"
        raise InputError(f"{path}: {verdict} ({type(error).__name__}: {error}){advice}") from None


def untrusted_types(stored: bytes) -> list[str]:
    """Return the types in a model file that neither skops nor this package trusts."""
    from skops import io as skops

    return sorted(set(skops.get_untrusted_types(data=stored)) - TRUSTED_TYPES)


def _content(stored: bytes, trusted: Sequence[str]) -> dict[str, Any]:
    """Build the objects in a model file, and return its fields in the present format."""
    from skops import io as skops

    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        content = skops.loads(stored, trusted=[*TRUSTED_TYPES, *trusted])
    if content.pop("format") != FORMAT or not isinstance(content["estimator"], Learner):
        raise ValueError("another program's file")
    return migrated(content, content.pop("format_version"))


def _libraries_in(schema: Any, has_scikit_learn: bool) -> dict[str, str]:
    """Return the versions that a file states, without scikit-learn's if it holds none of that."""
    versions = stated(schema, "origin", "versions") or {}
    return {name: versions[name] for name in versions if has_scikit_learn or name != "scikit-learn"}


def stated(node: Any, *keys: str) -> Any:
    """Return the plain value under these keys in a skops schema, or None if it is not there.

    Nothing is built. An object gives its attributes, and its name under `__class__`.
    """
    with suppress(LookupError, TypeError, ValueError):
        loader, content = node["__loader__"], node["content"]
        if loader == "ObjectNode":
            return (
                stated(content, *keys)
                if keys
                else {"__class__": node["__class__"]} | stated(content)
            )
        if keys:
            return stated(content[keys[0]], *keys[1:])
        if loader == "DictNode":
            return {key: stated(item) for key, item in content.items()}
        return list(map(stated, content)) if isinstance(content, list) else json.loads(content)
    return None
