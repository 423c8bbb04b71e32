"""The code that one label's fits run, apart from the code that every fit runs."""

from dataclasses import dataclass

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.own_code import OwnCode
from dsnn_bench.models.foreign.code import ForeignCode


@dataclass(frozen=True)
class ModelCode:
    """The modules of this package, and any foreign ones, that a label's model can reach."""

    own: OwnCode
    foreign: ForeignCode | None

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.own, self.foreign)

    def load(self) -> None:
        """Make sure that this worker runs the code that was hashed into the fits' cache keys."""
        self.own.check()
        if self.foreign:
            self.foreign.load()
