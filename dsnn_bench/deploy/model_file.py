"""The model file. Loading one builds only types from a fixed list, and runs none of its code."""

import io
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.deploy.former_names import with_present_names
from dsnn_bench.deploy.trusted_types import TRUSTED_TYPES
from dsnn_bench.ingest.readers.files import read_bytes
from dsnn_bench.models.base import Classifier

FORMAT = "dsnn-bench model"
FORMAT_VERSION = 2
_MOST_BYTES = 8 * 2**30


@dataclass(frozen=True, eq=False)
class SavedModel:
    estimator: Classifier
    """Fitted, with its schema and preprocessing. Its classes are indices in `classes`."""
    classes: list[str]
    missing: list[str]
    decimal: str | None
    had_decimal_commas: bool
    columns: list[str]
    """The training file's columns, if it had no header."""
    target: str
    prototypes: dict[str, Any]
    """Arrays of each prototype's `index` among the training rows, `line`, `class` and `row`."""
    origin: dict[str, Any]
    """The experiment, label and settings that it came from, and the library versions."""

    def to_bytes(self) -> bytes:
        from skops import io as skops

        content = {field.name: getattr(self, field.name) for field in fields(self)}
        stamped = {"format": FORMAT, "format_version": FORMAT_VERSION} | content
        return skops.dumps(stamped, compression=zipfile.ZIP_DEFLATED)

    @classmethod
    def load(cls, path: Path) -> Self:
        from skops import io as skops

        stored = read_bytes(path, _MOST_BYTES, "8 GB")
        try:
            if (
                sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(stored)).infolist())
                > _MOST_BYTES
            ):
                raise InputError(f"{path}: over the limit of 8 GB once unpacked")
            stored = with_present_names(stored)
            if strangers := untrusted_types(stored):
                raise InputError(
                    f"{path}: not loaded, as it holds untrusted types: {listing(strangers)}"
                )
            content = skops.loads(stored, trusted=sorted(TRUSTED_TYPES))
            if content.pop("format") != FORMAT:
                raise ValueError("another program's file")
            if (version := content.pop("format_version")) not in range(1, FORMAT_VERSION + 1):
                raise InputError(
                    f"{path}: a model in format {version}, but this release reads up to "
                    f"format {FORMAT_VERSION}; upgrade dsnn-bench"
                )
            if not isinstance(content["estimator"], Classifier):
                raise ValueError("it holds no classifier")
            if version == 1 and (prototypes := content["prototypes"]):
                prototypes["index"] = prototypes.pop("place")
            return cls(**content)
        except InputError:
            raise
        except Exception as error:  # a damaged archive can fail in any way
            problem = f"{type(error).__name__}: {error}"
            raise InputError(
                f"{path}: not a whole model file from `dsnn-bench fit` ({problem})"
            ) from None


def untrusted_types(stored: bytes) -> list[str]:
    from skops import io as skops

    return sorted(set(skops.get_untrusted_types(data=stored)) - TRUSTED_TYPES)
