"""Fill a run's folder with what people read."""

from collections.abc import Iterable, Mapping

from dsnn_bench.core.files import write_together, writing_to
from dsnn_bench.report.drawings import FIGURE_FILE
from dsnn_bench.report.figures.canvas import Picture
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.page import run_page
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.report.tables import TextTable, to_latex, to_markdown
from dsnn_bench.scoring.stored.results import IMPORTANCE, Results


def publish(results: Results, pictures: list[Picture], stored: Mapping[str, bytes]) -> None:
    """Write the report, and the `stored` files with it, replacing nothing until all are ready."""
    files = readable_files(score_tables(results), pictures, run_page(results, pictures))
    files |= {"methods.txt": f"{methods_paragraph(results)}\n".encode(), **stored}
    write_together(results.folder, files)
    with writing_to(results.folder):
        for path in results.folder.iterdir():
            if FIGURE_FILE.fullmatch(path.name) and path.name not in files:
                path.unlink()
        if results.importance is None:
            (results.folder / IMPORTANCE).unlink(missing_ok=True)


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
