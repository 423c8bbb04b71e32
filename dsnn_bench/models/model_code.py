"""All the code that one label's fits run, besides what every fit does."""

from dataclasses import dataclass

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.own_code import OwnCode
from dsnn_bench.models.foreign.code import ForeignCode


@dataclass(frozen=True)
class ModelCode:
    own: OwnCode
    foreign: ForeignCode | None

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.own, self.foreign)

    def load(self) -> None:
        """Make sure that this worker runs the very code that the fits' keys name."""
        self.own.check()
        if self.foreign:
            self.foreign.load()
