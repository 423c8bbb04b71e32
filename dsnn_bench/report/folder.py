"""Fill a run's folder with what people read."""

import logging
from collections.abc import Mapping

from dsnn_bench.report.contents import all_tables
from dsnn_bench.report.figures.canvas import Picture
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.ownership import METHODS, run_folder
from dsnn_bench.report.page import run_page
from dsnn_bench.report.tables import TextTable, to_latex, to_markdown
from dsnn_bench.scoring.stored.results import Results

log = logging.getLogger(__name__)


def publish(results: Results, pictures: list[Picture], stored: Mapping[str, bytes]) -> None:
    """Write the report, and the `stored` files with it, replacing nothing until all are ready."""
    files = readable_files(all_tables(results), pictures, run_page(results, pictures))
    files |= {METHODS: f"{methods_paragraph(results)}\n".encode(), **stored}
    run_folder(results.folder).write(files, keep=results.file_names)


def readable_files(
    tables: list[TextTable], pictures: list[Picture], page: bytes
) -> dict[str, bytes]:
    files = {
        "table.md": "\n".join(map(to_markdown, tables)).encode(),
        "table.tex": "\n".join(["% Needs booktabs and graphicx.", *map(to_latex, tables)]).encode(),
        "report.html": page,
    }
    if undrawn := "".join(dict.fromkeys("".join(picture.undrawn for picture in pictures))):
        log.warning(
            "no installed font has %r, so the figures show boxes there; install one that does, "
            "such as Noto Sans, and draw them again with `report`",
            undrawn[:20],
        )
    for picture in pictures:
        files |= {f"{picture.name}.png": picture.png, f"{picture.name}.pdf": picture.pdf}
    return files
