"""Draw a run's figures in the workers, unless the last run drew the same ones."""

import io
import zipfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from joblib import delayed

from dsnn_bench.core.files import write_whole
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.parallel.pools import LocalPool, WorkerLostError
from dsnn_bench.report.canvas import Drawing, Picture
from dsnn_bench.report.folder import draw_here
from dsnn_bench.scoring.results import Results


@dataclass(frozen=True)
class Figures:
    results: Results
    figure_pool: LocalPool
    archive: Path
    fresh: bool

    def __call__(self, drawings: list[Drawing]) -> list[Picture]:
        key = self._key()
        if not self.fresh and (kept := self._kept(key, drawings)):
            return kept
        try:
            pictures = list(self.figure_pool.run(delayed(drawing)() for drawing in drawings))
        except WorkerLostError:
            pictures = draw_here(drawings)
        self._keep(key, pictures)
        return pictures

    def _key(self) -> str:
        """No figure shows anything of run.json but the name, and its timings change every time."""
        shown = self.results.files() | {"run.json": self.results.name}
        return fingerprint(shown, metadata.version("matplotlib"))

    def _kept(self, key: str, drawings: list[Drawing]) -> list[Picture]:
        try:
            with zipfile.ZipFile(self.archive) as archive:
                return [
                    Picture(
                        drawing.name,
                        drawing.caption,
                        png=archive.read(f"{key}/{drawing.name}.png"),
                        pdf=archive.read(f"{key}/{drawing.name}.pdf"),
                    )
                    for drawing in drawings
                ]
        except Exception:  # absent, damaged or of other results: draw them again
            return []

    def _keep(self, key: str, pictures: list[Picture]) -> None:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for picture in pictures:
                archive.writestr(f"{key}/{picture.name}.png", picture.png)
                archive.writestr(f"{key}/{picture.name}.pdf", picture.pdf)
        write_whole(self.archive, content.getvalue())
