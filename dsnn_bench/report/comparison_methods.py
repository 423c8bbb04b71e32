"""A paper's methods paragraph for a comparison across datasets."""

from collections import defaultdict

from dsnn_bench.report.methods_paragraph import (
    imputation_words,
    protocol_sentences,
    software_sentences,
)
from dsnn_bench.report.wording import joined
from dsnn_bench.scoring.ranking import Ranking
from dsnn_bench.scoring.significance import LEVEL


def comparison_methods(ranking: Ranking) -> str:
    protocols = [
        (run.name, [f"Any missing cells were {imputation_words(run)}.", *protocol_sentences(run)])
        for run in ranking.runs
    ]
    software = [(run.name, software_sentences(run)) for run in ranking.runs]
    return " ".join(
        [*_datasets(ranking), *_merged(protocols), *_tests(ranking), *_merged(software)]
    )


def _datasets(ranking: Ranking) -> list[str]:
    each = [f"{run.name} ({run.run['data']['rows']:,} rows)" for run in ranking.runs]
    datasets, models = ranking.scores.shape
    sentences = [f"We compared {models} models on {datasets} datasets: {joined(each)}."]
    if ranking.absent:
        sentences.append(f"There is no result for {joined(list(ranking.absent))}.")
    return sentences


def _merged(by_run: list[tuple[str, list[str]]]) -> list[str]:
    """Say each sentence once. Those that hold for only some runs come last, and name them."""
    runs_of = defaultdict(list)
    for name, sentences in by_run:
        for sentence in dict.fromkeys(sentences):
            runs_of[sentence].append(name)
    common = [sentence for sentence, names in runs_of.items() if len(names) == len(by_run)]
    by_names = defaultdict(list)
    for sentence, names in runs_of.items():
        if sentence not in common:
            by_names[joined(names)].append(sentence)
    return common + [f"For {names}: {' '.join(rest)}" for names, rest in by_names.items()]


def _tests(ranking: Ranking) -> list[str]:
    metric, runs = ranking.metric, ranking.runs
    sentences = [f"On each dataset, the models were ranked by their estimate of {metric.noun}."]
    if len(runs) > len(ranking.scores) or any(r.summary["imputation"].nunique() > 1 for r in runs):
        sentences.append("A dataset's runs and imputations were averaged first.")
    if ranking.left_out:
        sentences.append(
            f"We did not rank {joined(ranking.left_out)}, which lacked a result on some dataset."
        )
    overall = "Friedman's test"
    if len(ranking.scores.columns) == 2:
        overall = "the sign test, which is Friedman's test for two models"
    differences = "their differences"
    if metric.in_target_units:
        differences += f" in {metric.noun} relative to the mean of the two"
    return [
        *sentences,
        f"The ranks were compared by {overall} (Demšar, 2006).",
        f"Each pair of models was compared by Wilcoxon's signed-rank test on {differences}, with "
        "Holm's adjustment over all pairs.",
        f"One model was called better than another only if both tests had p below {LEVEL}.",
    ]
