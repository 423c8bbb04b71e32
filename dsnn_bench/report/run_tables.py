"""The further tables of a run's page: tests, time and failures."""

from collections import Counter

from dsnn_bench.report import wording
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.scoring.stored.results import Results


def pair_tables(results: Results) -> list[TextTable]:
    tables = []
    for imputation, _ in results.by_imputation():
        lines, pairs = [], results.pairs(imputation)
        for first, second, difference, t, p, adjusted, _ in pairs.values:
            figures = [
                wording.score(results.metric, difference, "+"),
                wording.number(t),
                wording.p_value(p),
                wording.p_value(adjusted),
            ]
            lines.append(Line([first, second, *figures], (5,) if adjusted < LEVEL else ()))
        if lines:
            headers = ["Model", "Against", "Difference", "t", "p", "p (Holm)"]
            title = f"{wording.heading(results, imputation)}: each pair of models"
            tables.append(TextTable(title, headers, 2, lines, wording.no_spread_note(pairs)))
    return tables


def time_table(results: Results) -> TextTable:
    leaky = results.summary.set_index(["imputation", "model"])["leaky"]
    lines = []
    for entry in results.run["timings"]["models"]:
        label = wording.marked(entry["model"], leaky[entry["imputation"], entry["model"]])
        figures = [
            str(entry["fits"]),
            f"{entry['seconds'] / entry['fits']:.3f}",
            f"{entry['seconds']:.1f}",
        ]
        lines.append(Line([label, entry["imputation"], *figures]))
    notes = [
        "A fit trains one grid point without one fold, and predicts that fold, on one thread. "
        "Where several fits shared some work, each is charged all of it."
    ]
    if any(map(results.is_ensemble, results.summary["model"])):
        notes.append("An ensemble has no fits of its own, so it costs what its members cost.")
    headers = ["Model", "Imputation", "Fits", "Seconds a fit", "Seconds in all"]
    return TextTable("Time to train and predict", headers, 2, lines, notes)


def failure_tables(results: Results) -> list[TextTable]:
    """Return a table that counts the failed fits by their cause, if there are any."""
    if not results.run["failures"]:
        return []
    causes = Counter((f["model"], f["imputation"], f["cause"]) for f in results.run["failures"])
    lines = [Line([*key, str(count)]) for key, count in causes.items()]
    note = "Mend the cause and run the spec again. The fits that finished are not repeated."
    return [TextTable("Failed fits", ["Model", "Imputation", "Cause", "Fits"], 3, lines, [note])]
