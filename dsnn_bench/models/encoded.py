"""The base of the models that need numbers."""

from dataclasses import dataclass

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.encoding import Encoder, NumericEncoding, Scale
from dsnn_bench.models.base import Learner
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.table.table import Table

ENCODING_SETTINGS = ("encode", "scale")


@dataclass(kw_only=True, eq=False, repr=False)
class Encoded(Learner):
    encode: NumericEncoding = "onehot"
    scale: Scale = "standard"

    def _needs_complete_rows(self) -> bool:
        return True

    def _learn_numbers(self, table: Table) -> Floats:
        self.encoder_, matrix = Encoder.fit_transform(table, self.encode, self.scale)
        return matrix

    def _numbers(self, table: Table) -> Floats:
        return self.encoder_.matrix(table)

    def footprint(self, size: Size) -> Footprint:
        return size.to_encode(self.encode)
