"""What a report says of the data themselves: the target, the features and the missing cells."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from dsnn_bench.core.errors import counted
from dsnn_bench.report import wording
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.results.records import TargetRecord
from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.catalogue import stored_task
from dsnn_bench.tasks.task import Task

_STATISTICS = {"mean": "Mean", "sd": "SD", "least": "Least", "median": "Median", "most": "Most"}
_IMPUTATIONS = {
    "none": "left to each model (one that needs complete rows got an extra level, or the training "
    "mean and a flag)",
    "mean": "filled with the training mean or commonest level",
    "closest": "filled from the most similar training row",
    "indicator": "given a level of their own, or the training mean and a flag",
}
_PARTS = {
    "date": "Each date was split into its time, weekday, season and time of day, as far as the "
    "training dates covered them, and into the days of the year with an unusual target.",
    "text": "Each text was represented by the TF-IDF of its words, word pairs and runs of three "
    "and four characters, reduced to its leading singular vectors and, where it was related to the "
    "target, to the cross-fitted scores of a ridge regression.",
}


def target_table(title: str, details: dict[str, Any]) -> TextTable:
    """Tabulate a target, as `Task.details` describes it."""
    task, target = stored_task(details), TargetRecord.model_validate(details)
    notes = list(rows_that_count(target))
    if not task.classes:
        statistics = _statistics(task, target)
        line = Line([task.name, *(statistics[name] for name in _STATISTICS)])
        return TextTable(title, ["Task", *_STATISTICS.values()], 1, [line], notes)
    lines = [
        Line([name, str(n), f"{target.shares[name]:.1%}"]) for name, n in target.classes.items()
    ]
    if target.positive is not None:
        notes.append(f"The positive class is {target.positive}.")
    share = "Weighted share" if target.weighted_shares else "Share"
    return TextTable(title, ["Class", "Rows", share], 1, lines, notes)


def target_clause(results: Results, target: TargetRecord) -> str:
    """Describe the target of the dataset or of the test file, in words that follow "the"."""
    column = results.spec.dataset.target.column
    if not results.task.classes:
        spread = "a mean of {mean} (SD {sd}, median {median}, range {least} to {most})"
        if "weighted_mean" in target.target:
            spread += " and a weighted mean of {weighted_mean}"
        return f"target, {column}, had {spread.format_map(_statistics(results.task, target))}"
    weighted = " after weighting" if target.weighted_shares else ""
    counts = [
        f"{name} ({n:,} rows, {target.shares[name]:.1%}{weighted})"
        for name, n in target.classes.items()
    ]
    return f"classes of {column} were {wording.joined(counts)}"


def _statistics(task: Task, target: TargetRecord) -> dict[str, str]:
    metric = task.metric(task.default_metric)
    return {name: wording.score(metric, value) for name, value in target.target.items()}


def weighting_sentences(results: Results) -> Iterator[str]:
    """Say what any horizon means, and how the rows were weighted, if they were."""
    target = results.spec.dataset.target
    if target.horizon:
        yield (
            f"The class “event” means that {target.column} became “{target.positive}” by the time "
            f"that {target.time} reached {target.horizon:g}, the horizon."
        )
    if competing := results.record.data.competing_events:
        values = wording.joined([f"“{value}”" for value in competing], "or")
        yield f"The value {values} was a competing event, and counted as “no_event”."
    if column := results.spec.dataset.weights:
        yield f"Each row was weighted by the column {column}, in training and in every score."
    yield from rows_that_count(results.assessment)


def rows_that_count(target: TargetRecord) -> Iterator[str]:
    if count := target.censored_rows:
        yield (
            f"Before the horizon, {counted(count, 'row was', 'rows were')} censored. The other "
            "rows are weighted to stand in for them."
        )
    if target.effective_rows is not None:
        yield (
            f"The effective number of rows is {target.effective_rows:,.0f}, which is the size of "
            "an unweighted sample that would be as precise."
        )


def data_sentences(results: Results) -> Iterator[str]:
    """Describe the dataset for the methods paragraph."""
    data, dataset = results.record.data, results.spec.dataset
    types = Counter(feature["type"] for feature in dataset.features.values())
    by_type = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in types.items())
    groups = f" in {data.groups:,} groups" if data.groups else ""
    features = counted(data.features, "feature")
    yield f"The dataset had {data.rows:,} rows{groups} and {features} ({by_type})."
    yield from left_out_sentences(results)
    yield f"The {target_clause(results, results.assessment)}."
    yield from weighting_sentences(results)
    if dataset.target.horizon:
        yield (
            "Each row that was not censored was weighted by the inverse of its Kaplan-Meier "
            "probability of remaining uncensored, estimated on the training rows for training, and "
            "on the scored rows for scoring. This assumes that censoring is independent of both "
            "the outcome and the features."
        )
    if dataset.target.bins:
        column = dataset.target.column
        yield f"These came from cutting {column} at its quantiles, over all of these rows."
    yield from (sentence for name, sentence in _PARTS.items() if name in types)
    for name, feature in dataset.features.items():
        if isinstance(measure := feature.get("measure"), dict) and "function" in measure:
            yield f"The models that use similarity compared {name} by {measure['function']}."
    handled = imputation_words(results)
    if missing := data.missing_cells:
        share = missing / (data.rows * data.features)
        yield f"Missing cells ({missing:,}, {share:.1%} of all) were {handled}."
    elif missing == 0:
        yield (
            "The rows that were used lacked no feature."
            if data.rows_left_out
            else "No cell was missing."
        )
    else:
        yield f"Any missing cells were {handled}."


def left_out_sentences(results: Results) -> Iterator[str]:
    """Say how many rows of the dataset and of the test file had no target."""
    for data, file in ((results.record.data, "file"), (results.record.test_data, "test file")):
        if data and (count := data.rows_left_out):
            total, target = data.rows + count, results.spec.dataset.target.column
            if time := results.spec.dataset.target.time:
                target += f", or its time, {time}"
            weightless = ", or the weight was 0" if results.spec.dataset.weights else ""
            yield (
                f"Of the {file}'s {total:,} rows, {counted(count, 'was', 'were')} left out "
                f"({count / total:.1%}), as the target, {target}, was missing{weightless}."
            )


def imputation_words(results: Results) -> str:
    ways = [_IMPUTATIONS.get(name, f"filled by {name}") for name in results.spec.imputation]
    return " or, in a separate comparison, ".join(ways)
