"""The report across several datasets: its page, tables, cautions and methods."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any

from dsnn_bench.report import wording
from dsnn_bench.report.data_description import imputation_words
from dsnn_bench.report.figures.scores import ranks_plot
from dsnn_bench.report.methods_paragraph import protocol_sentences, software_sentence
from dsnn_bench.report.page import Page, Section, glossary_section, methods_section
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.results.study_results import ENOUGH_DATASETS, Ranking
from dsnn_bench.scoring.intervals import LEVEL
from dsnn_bench.tasks.metrics import Metric


def comparison_page(ranking: Ranking) -> Page:
    scores, pairs = comparison_tables(ranking)
    methods = " ".join(_methods(ranking))
    return Page(
        title=scores.title,
        subtitle="The models are ranked on each dataset, and the ranks are then compared.",
        conclusion=comparison_conclusion(ranking),
        warnings=list(_cautions(ranking)),
        table=_standing_table(ranking),
        plot=ranks_plot(ranking),
        sections=[
            Section("All scores", "Each model's estimate on each dataset.", tables=[scores]),
            Section("Differences", "Whether the gaps are more than luck.", tables=[pairs]),
            methods_section(methods),
            glossary_section([ranking.metric]),
        ],
        exported=[scores, pairs],
        methods=methods,
    )


def comparison_conclusion(ranking: Ranking) -> str:
    """Say which model ranks best across the datasets, and which others it surely beats."""
    ranks = ranking.mean_ranks
    best = ranks.idxmin()
    verb = "shares" if (ranks == ranks[best]).sum() > 1 else "has"
    lead = (
        f"{best} {verb} the best mean rank by {ranking.metric.noun}, {ranks[best]:.2f}, among "
        f"{len(ranks)} models on {len(ranking.scores)} datasets."
    )
    if beaten := ranking.tests.beaten_by(best):
        return f"{lead} It is significantly better than {wording.joined(beaten)}."
    return f"{lead} It is not significantly better than any other model, so its lead may be luck."


def comparison_tables(ranking: Ranking) -> list[TextTable]:
    return [rank_table(ranking), pair_table(ranking)]


def _standing_table(ranking: Ranking) -> TextTable:
    """List the models by their mean rank, for the top of the page."""
    metric, mean_ranks = ranking.metric, ranking.mean_ranks
    beaten = ranking.tests.beaten_by(mean_ranks.idxmin())
    # RMSE and MAE have another unit in each dataset, so they have no median across the datasets.
    has_median = not metric.in_target_units
    lines = []
    for model, rank in mean_ranks.items():
        is_best = rank == mean_ranks.min()
        standing = wording.WORSE if model in beaten else wording.AS_GOOD
        cells = [model, wording.number(rank), wording.BEST if is_best else standing]
        if has_median:
            cells.append(wording.score(metric, ranking.scores[model].median()))
        lines.append(Line(cells, (0, 1) if is_best else ()))
    headers = ["Model", "Mean rank", "Against the best"]
    if has_median:
        headers.append(f"Median {metric.noun}")
    notes = [f"A rank of 1 is best. {wording.STANDINGS_NOTE}"]
    return TextTable("The models, best first", headers, 1, lines, notes)


def rank_table(ranking: Ranking) -> TextTable:
    metric, models = ranking.metric, ranking.mean_ranks.index
    scores, ranks = ranking.scores[models], ranking.tests.ranks[models]
    lines = [
        _line(str(name), scores.loc[name], ranking.fold_sds.loc[name, models], scaled_metric)
        for name, scaled_metric in zip(scores.index, ranking.metric_by_dataset, strict=True)
    ]
    if not metric.in_target_units:
        means, medians = scores.mean(), scores.median()
        lines.append(_line(f"Mean {metric.noun}", means, scores.std(), metric))
        no_spread = [math.nan] * len(medians)
        lines.append(_line(f"Median {metric.noun}", medians, no_spread, metric))
    lines.append(_line("Mean rank", ranks.mean(), ranks.std(), None))
    note = (
        "A dataset's row has each model's corrected estimate, ± the standard deviation of its "
        "folds. In a row of means, ± is the standard deviation across the datasets. The best of "
        "each row is bold. Each dataset counts once, so its runs and imputations are averaged. "
        "Diagnostics that leak are left out."
    )
    title = f"{len(scores.columns)} models on {len(scores)} datasets, by {metric.noun}"
    return TextTable(title, ["Dataset", *scores], 1, lines, [note, *_cautions(ranking)])


def _line(name: str, values: Any, spreads: Any, metric: Metric | None) -> Line:
    def shown(value: float) -> str:
        return wording.score(metric, value) if metric else wording.number(value)

    cells = [
        shown(value) if math.isnan(spread) else f"{shown(value)} ± {shown(spread)}"
        for value, spread in zip(values, spreads, strict=True)
    ]
    best = max(values) if metric and metric.higher_is_better else min(values)
    bold = tuple(index for index, value in enumerate(values, start=1) if value == best)
    return Line([name, *cells], bold)


def pair_table(ranking: Ranking) -> TextTable:
    tests, lines = ranking.tests, []
    for pair in tests.pairs.itertuples():
        counts = map(str, (pair.wins, pair.ties, pair.losses))
        cells = [pair.model, pair.other, *counts, wording.p_value(pair.p), pair.better]
        lines.append(Line(cells, (5, 6) if pair.better else ()))
    if tests.allows_pairs:
        verdict = (
            f"It finds that the models differ, so one of a pair is called better if p is below "
            f"{LEVEL}. Where none is, these datasets cannot tell the two apart."
        )
    else:
        verdict = "It finds no difference, so no model is called better, even if a pair's p is low."
    notes = [
        "Wins, ties and losses count the datasets on which the first model is better, equal or "
        "worse. The p comes from Wilcoxon's signed-rank test, with Holm's adjustment for the "
        "number of pairs.",
        f"Friedman's test of all the models has p {wording.p_value(tests.friedman_p)}. {verdict}",
    ]
    headers = ["Model", "Against", "Wins", "Ties", "Losses", "p (Holm)", "Better"]
    return TextTable("Each pair of models", headers, 2, lines, notes)


def _cautions(ranking: Ranking) -> Iterator[str]:
    """Say what a reader must know before trusting the comparison."""
    if len(ranking.scores) < ENOUGH_DATASETS:
        yield (
            f"{len(ranking.scores)} datasets are too few to say much. With fewer than "
            f"{ENOUGH_DATASETS}, these tests miss all but the largest differences, so add "
            "datasets if you can."
        )
    if ranking.left_out:
        yield (
            "These models are not ranked, as they lack a result on some dataset: "
            f"{', '.join(ranking.left_out)}. Run them on every dataset to rank them."
        )
    if ranking.metrics_differ:
        yield (
            f"These runs have different primary metrics, so {ranking.metric.noun} ranks them; "
            "choose one with “report --metric”."
        )
    if ranking.metric.depends_on_positive and (opposed := _opposed_positives(ranking)):
        yield (
            f"The positive class is {wording.joined(opposed)}, so {ranking.metric.noun} does not "
            "measure the same thing in each. Name the class in each dataset's “target.positive”."
        )
    for first, second in combinations(ranking.runs, 2):
        if not first.record.is_same_code(second.record):
            yield (
                f"Some runs, such as {first.name} and {second.name}, were made by different code "
                "or library versions, so a label may not be the same model in all of them. Run the "
                "older ones again."
            )
            break
    if doubtful := ", ".join(run.name for run in ranking.runs if run.findings):
        yield f"Some datasets may have faults. See the warnings in the reports of {doubtful}."
    if absent := ", ".join(ranking.absent):
        yield (
            f"These datasets have no up-to-date run, and are left out: {absent}. Run them to bring "
            "them in."
        )


def _opposed_positives(ranking: Ranking) -> list[str]:
    """Name each class that is the positive one in a dataset, but the negative one in another.

    That can happen unnoticed, because the default positive class is the rarer one.
    """
    positives = {run: run.assessment.positive for run in ranking.runs if run.assessment.positive}
    opposed = set()
    for first, second in permutations(positives, 2):
        is_declared = all(run.spec.dataset.target.positive for run in (first, second))
        negatives = {name.casefold() for name in second.task.classes if name != positives[second]}
        if not is_declared and positives[first].casefold() in negatives:
            opposed |= {first, second}
    return [f"{positive} in {run.name}" for run, positive in positives.items() if run in opposed]


def _methods(ranking: Ranking) -> Iterator[str]:
    runs = ranking.runs
    datasets, models = ranking.scores.shape
    sizes = wording.joined(f"{run.name} ({run.record.data.rows:,} rows)" for run in runs)
    yield f"We compared {models} models on {datasets} datasets: {sizes}."
    if ranking.absent:
        yield f"There is no result for {wording.joined(ranking.absent)}."
    protocols = [
        (run.name, [f"Any missing cells were {imputation_words(run)}.", *protocol_sentences(run)])
        for run in runs
    ]
    yield from _merged(protocols)
    yield from _tests(ranking)
    yield from _merged([(run.name, [software_sentence(run)]) for run in runs])


def _merged(by_run: list[tuple[str, list[str]]]) -> Iterator[str]:
    """Say each sentence once. Those that hold for only some runs come last, and name them."""
    runs_of, by_names = defaultdict(list), defaultdict(list)
    for name, sentences in by_run:
        for sentence in sentences:
            runs_of[sentence].append(name)
    for sentence, names in runs_of.items():
        if len(names) == len(by_run):
            yield sentence
        else:
            by_names[wording.joined(names)].append(sentence)
    yield from (f"For {names}: {' '.join(rest)}" for names, rest in by_names.items())


def _tests(ranking: Ranking) -> Iterator[str]:
    metric, runs = ranking.metric, ranking.runs
    yield f"On each dataset, the models were ranked by their estimate of {metric.noun}."
    if len(runs) > len(ranking.scores) or any(map(wording.compares_imputations, runs)):
        yield "A dataset's runs and imputations were averaged first."
    if ranking.left_out:
        names = wording.joined(ranking.left_out)
        yield f"We did not rank {names}, which lacked a result on some dataset."
    overall = "Friedman's test"
    if len(ranking.scores.columns) == 2:
        overall = "the sign test, which is Friedman's test for two models"
    yield f"The ranks were compared by {overall} (Demšar, 2006)."
    differences = "their differences"
    if metric.in_target_units:
        differences += f" in {metric.noun} relative to the mean of the two"
    yield (
        f"Each pair of models was compared by Wilcoxon's signed-rank test on {differences}, with "
        "Holm's adjustment over all pairs."
    )
    yield f"One model was called better than another only if both tests had p below {LEVEL}."
