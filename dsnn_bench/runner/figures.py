"""Draw a run's figures in the workers, unless the last run drew the same ones."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from dsnn_bench.core.files import write_whole
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.own_code import code_reached_from
from dsnn_bench.parallel.pools import LocalPool
from dsnn_bench.report.drawings import drawings_of
from dsnn_bench.report.figures.canvas import Drawing, Picture
from dsnn_bench.runner.execution import Executor
from dsnn_bench.scoring.stored.results import ARCHIVE, Results


def draw_figures(results: Results, executor: Executor, archive: Path) -> list[Picture]:
    drawings = drawings_of(results)
    key = _key(results)
    if not executor.options.fresh and (cached := _read_cached(archive, key, drawings)):
        return cached
    pictures = _draw(drawings, executor.options.workers)
    if not any(picture.undrawn for picture in pictures):  # A missing font may be installed later.
        _write_cache(archive, key, pictures)
    return pictures


def _draw(drawings: list[Drawing], workers: int) -> list[Picture]:
    """Draw in workers if there are several, and draw in this process whatever they did not."""
    batches = [[drawing] for drawing in drawings] if workers > 1 else []
    results = (result for _, (result,) in LocalPool(workers).map(_draw_each, batches))
    drawn = {result.name: result for result in results if isinstance(result, Picture)}
    return [drawn.get(drawing.name) or drawing() for drawing in drawings]


def _draw_each(drawings: list[Drawing]) -> Iterator[Picture]:
    return (drawing() for drawing in drawings)


def _key(results: Results) -> str:
    """Hash all that the figures depend on: the results and the code that draws them.

    Of run.json, only the name and the spec count. No figure shows the rest, and its timings change
    with every run.
    """
    shown = results.files() | {ARCHIVE: None, "run.json": (results.name, results.run["spec"])}
    return fingerprint(shown, code_reached_from("dsnn_bench.report.drawings"))


def _read_cached(path: Path, key: str, drawings: list[Drawing]) -> list[Picture]:
    """Return the pictures stored under this key, or an empty list unless all are there."""
    try:
        with zipfile.ZipFile(path) as archive:
            return [
                Picture(
                    drawing.name,
                    drawing.caption,
                    png=archive.read(f"{key}/{drawing.name}.png"),
                    pdf=archive.read(f"{key}/{drawing.name}.pdf"),
                )
                for drawing in drawings
            ]
    except Exception:  # The archive is absent, damaged or from other results, so draw again.
        return []


def _write_cache(path: Path, key: str, pictures: list[Picture]) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for picture in pictures:
            archive.writestr(f"{key}/{picture.name}.png", picture.png)
            archive.writestr(f"{key}/{picture.name}.pdf", picture.pdf)
    write_whole(path, content.getvalue())
