"""The types with which a model estimates the memory that its fit needs."""

from collections.abc import Sequence
from typing import NamedTuple, Self, get_args

from dsnn_bench.learning.encoding import Encoding, encoded_width
from dsnn_bench.table.features import Compound, Feature

_BYTES_PER_ENCODED_CELL = 32.0


class Footprint(NamedTuple):
    """Roughly the memory that a fit needs, and the setting that lowers it."""

    bytes: float
    setting: str


class Size(NamedTuple):
    """A training table's number of rows, and its number of columns under each encoding."""

    rows: int
    widths: dict[Encoding, int]

    @classmethod
    def of(cls, features: Sequence[Feature], rows: int) -> Self:
        parts = sum(feature.most_parts for feature in features if isinstance(feature, Compound))
        widths = {encode: encoded_width(features, encode) + parts for encode in get_args(Encoding)}
        return cls(rows, widths)

    def to_encode(self, encode: Encoding) -> Footprint:
        """Estimate the memory needed to encode the table in this way."""
        return Footprint(_BYTES_PER_ENCODED_CELL * self.rows * self.widths[encode], "encode")
