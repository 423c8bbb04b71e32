"""Replace what stands between `<!-- table: NAME -->` and `<!-- end -->` in the README and docs."""

import re
from pathlib import Path

from scripts import (
    comparison_tables,
    conclusion_tables,
    date_and_text_tables,
    decision_tables,
    error_rate_tables,
    held_out_tables,
    performance_tables,
    race_tables,
    thesis_tables,
    tuning_tables,
    tutorial_parts,
    weight_tables,
)
from scripts.stored import ROOT

TABLES = {
    table.__name__: table
    for module in (
        thesis_tables,
        conclusion_tables,
        comparison_tables,
        race_tables,
        held_out_tables,
        date_and_text_tables,
        performance_tables,
        error_rate_tables,
        decision_tables,
        tuning_tables,
        tutorial_parts,
        weight_tables,
    )
    for table in module.TABLES
}
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("results/tables/*.md")),
]
_SLOT = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def filled(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    return _SLOT.sub(lambda slot: f"{slot[1]}\n{TABLES[slot[2]]()}\n{slot[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page), encoding="utf-8")
