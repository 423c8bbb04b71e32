"""Fill a run's folder with what people read."""

from collections.abc import Iterable, Mapping

from dsnn_bench.core.files import write_together, writing_to
from dsnn_bench.report.canvas import Picture
from dsnn_bench.report.drawings import FIGURE_FILE
from dsnn_bench.report.page import run_page
from dsnn_bench.report.run_tables import accuracy_tables
from dsnn_bench.report.tables import TextTable, to_latex, to_markdown
from dsnn_bench.scoring.results import Results


def publish(results: Results, pictures: list[Picture], stored: Mapping[str, bytes]) -> None:
    """Write the report, and the `stored` files with it, replacing nothing until all are ready."""
    files = readable_files(accuracy_tables(results), pictures, run_page(results, pictures))
    write_together(results.folder, files | dict(stored))
    with writing_to(results.folder):
        for path in results.folder.iterdir():
            if FIGURE_FILE.fullmatch(path.name) and path.name not in files:
                path.unlink()


def readable_files(
    tables: list[TextTable], pictures: Iterable[Picture], page: bytes
) -> dict[str, bytes]:
    files = {
        "table.md": "\n".join(map(to_markdown, tables)).encode(),
        "table.tex": "\n".join(["% Needs booktabs and graphicx.", *map(to_latex, tables)]).encode(),
        "report.html": page,
    }
    for picture in pictures:
        files |= {f"{picture.name}.png": picture.png, f"{picture.name}.pdf": picture.pdf}
    return files
