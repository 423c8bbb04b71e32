"""The base of the models that need their input as a matrix of numbers."""

from dataclasses import dataclass

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.encoding import Encoder, NumericEncoding, Scale
from dsnn_bench.models.base import Learner
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.table.table import Table

ENCODING_SETTINGS = ("encode", "scale")


@dataclass(kw_only=True, eq=False, repr=False)
class Encoded(Learner):
    """A model that encodes its table as numbers.

    Parameters
    ----------
    encode
        How columns of levels become numbers. "onehot" gives each level a column. "codes" numbers
        the levels in their declared or sorted order. "ranks" numbers ordered levels, and is one-hot
        for unordered ones.
    scale
        How numbers and codes are scaled, by the training rows. "standard" gives a mean of 0 and a
        standard deviation of 1, and "range" gives values from 0 to 1. One-hot columns stay 0 or 1.
    """

    encode: NumericEncoding = "onehot"
    scale: Scale = "standard"

    def _needs_complete_rows(self) -> bool:
        return True

    def _learn_numbers(self, table: Table) -> Floats:
        """Fit the encoder to the training rows, and return them as a matrix of numbers."""
        self.encoder_, matrix = Encoder.fit_transform(table, self.encode, self.scale)
        return matrix

    def _numbers(self, table: Table) -> Floats:
        """Return new rows as a matrix of numbers, encoded as the training rows were."""
        return self.encoder_.matrix(table)

    def footprint(self, size: Size) -> Footprint:
        return size.to_encode(self.encode)
