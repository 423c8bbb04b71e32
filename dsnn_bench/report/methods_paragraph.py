"""A paper's methods paragraph, written from what a run recorded."""

from collections import Counter
from itertools import compress

from dsnn_bench.core.errors import counted
from dsnn_bench.report import wording
from dsnn_bench.report.coefficient_tables import coefficient_sentences
from dsnn_bench.report.decision_notes import decision_sentences
from dsnn_bench.report.label_sentences import model_sentences
from dsnn_bench.report.score_notes import uncounted_fold_notes
from dsnn_bench.report.subgroup_tables import subgroup_sentences
from dsnn_bench.report.task_parts.catalogue import parts_of
from dsnn_bench.report.wording import joined
from dsnn_bench.scoring.bootstrap import DRAWS
from dsnn_bench.scoring.scorer import SLOPE_VARIANCE_FACTOR
from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import METRICS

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


def methods_paragraph(results: Results) -> str:
    parts = (_data, protocol_sentences, _notes, _statistics, _further_analyses, software_sentences)
    return " ".join(sentence for part in parts for sentence in part(results))


def protocol_sentences(results: Results) -> list[str]:
    """Say how the estimates came about. The runs of a study mostly share these sentences."""
    parts = (_design, model_sentences, _metrics, _selection, decision_sentences)
    return [sentence for part in parts for sentence in part(results)]


def _data(results: Results) -> list[str]:
    data, spec = results.run["data"], results.run["spec"]
    types = Counter(feature["type"] for feature in spec["dataset"]["features"].values())
    kinds = ", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in types.items())
    groups = f" in {data['groups']:,} groups" if data.get("groups") else ""
    features = counted(data["features"], "feature")
    sentences = [
        f"The dataset had {data['rows']:,} rows{groups} and {features} ({kinds}).",
        parts_of(results.task).target_sentence(results, results.details),
        *parts_of(results.task).target_notes(results),
        *(sentence for name, sentence in _PARTS.items() if name in types),
    ]
    handled = imputation_words(results)
    if missing := data.get("missing_cells"):
        share = missing / (data["rows"] * data["features"])
        return [*sentences, f"Missing cells ({missing:,}, {share:.1%} of all) were {handled}."]
    return [
        *sentences,
        "No cell was missing." if missing == 0 else f"Any missing cells were {handled}.",
    ]


def imputation_words(results: Results) -> str:
    names = results.run["spec"]["imputation"]
    ways = [_IMPUTATIONS.get(name, f"filled by {name}") for name in names]
    return " or, in a separate comparison, ".join(ways)


def _design(results: Results) -> list[str]:
    cv = results.run["spec"]["cv"]
    folds, group = cv["folds"], wording.kept_together(cv)
    if order := cv.get("order"):
        design = (
            f"The rows were ordered by {order} and cut into {folds + 1} blocks, keeping equal "
            "times together, and each block after the first was predicted from those before it"
        )
        if group:
            design += f", less the rows that shared their {group} with it"
    elif column := cv.get("fold_column"):
        design = f"Models were cross-validated on the {folds} folds given by the column {column}"
        tested = sum(sizes["test"] for sizes in results.details["fold_sizes"])
        if untested := results.run["data"]["rows"] - tested:
            design += f", with {untested:,} further rows that only ever trained"
    else:
        design = f"Models were compared by stratified {folds}-fold cross-validation"
        design += parts_of(results.task).STRATIFIED
        if cv["repeats"] > 1:
            design += f", repeated {cv['repeats']} times"
        if group:
            design += f", keeping rows with the same {group} in one fold"
    fairness = (
        "All models had the same splits, and all preprocessing was fitted on the training rows"
    )
    if results.summary["leaky"].any():
        fairness += f", except in the diagnostics marked {wording.LEAKY}"
    return [f"{design} (seed {cv['seed']}).", f"{fairness}."]


def _metrics(results: Results) -> list[str]:
    primary, *others = results.metrics
    sentences = [
        f"The primary metric was {primary.noun}"
        + (f"; we also report {joined([m.noun for m in others])}." if others else ".")
    ]
    if (planned := results.run.get("planned_metric", primary.name)) != primary.name:
        sentences.append(f"It replaced {METRICS[planned].noun} after the results were known.")
    return sentences


def _selection(results: Results) -> list[str]:
    primary, cv = results.metric, results.run["spec"]["cv"]
    pooled = [m.noun for m in results.metrics if m.name in results.details["pooled_metrics"]]
    exception = f", but {joined(pooled)} pooled each repeat's folds" if pooled else ""
    sentences = [f"Each estimate is the mean over the test folds{exception}."]
    if wording.is_optimistic(results):
        others = "the other folds of its repeat" if cv["repeats"] > 1 else "the other folds"
        if cv.get("order"):
            others += ", both earlier and later"
        sentences.append(
            "To correct for selection bias, each fold was scored at the settings with the best "
            f"{primary.noun} on {others}."
        )
        if results.summary["reported"].notna().any():
            sentences.append(
                "For comparison with the published figures, we also give the mean at the settings "
                "that did best over all folds, which is optimistic."
            )
    elif results.has_grid:
        sentences.append(
            f"Each model's settings were chosen by {primary.noun} within each training set "
            "(nested cross-validation)."
        )
    for entry in results.details["models"]:
        used = entry.get("selected_by", primary.name)
        if entry["axes"] and used != primary.name:
            lack = f"{entry['model']} gives no {primary.noun}"
            sentences.append(f"As {lack}, {METRICS[used].noun} chose its settings.")
    return list(dict.fromkeys(sentences))


def _notes(results: Results) -> list[str]:
    parts = parts_of(results.task)
    return [
        *parts.metric_notes(results),
        *parts.incomplete_fold_notes(results),
        *uncounted_fold_notes(results, results.summary),
    ]


def _statistics(results: Results) -> list[str]:
    draws = (
        f"The 95% intervals come from {DRAWS:,} bootstrap resamples of "
        f"{wording.units_drawn(results)} from the out-of-fold predictions"
    )
    if results.has_earlier_intervals:
        sentences = [
            f"{draws}, each scored on those not drawn (Tsamardinos, Greasidou and Borboudakis, "
            "2018), and were moved to lie around the estimates."
        ]
    else:
        if results.makes_choices:
            draws += ", each of which chose the settings again on the other test folds"
        if results.makes_choices and any(map(results.is_ensemble, results.summary["model"])):
            draws += " (for an ensemble, among a fixed set of weightings)"
        sentences = [
            f"{draws}, and were widened to at least the corrected variance of Nadeau and "
            "Bengio (2003)."
        ]
        if any(metric.of_calibration for metric in results.metrics):
            sentences.append(
                "Those of calibration kept the chosen settings and had no such correction, except "
                f"that a slope's variance was raised by {SLOPE_VARIANCE_FACTOR - 1:.0%}."
            )
    if any(len(results.pairs(imputation)) for imputation, _ in results.by_imputation()):
        sentences.append(
            f"Differences in {results.metric.noun} were tested at the {LEVEL} level by the "
            "corrected resampled t-test (Nadeau and Bengio, 2003), with Holm's adjustment over "
            "all pairs."
        )
        if results.makes_choices and not results.has_earlier_intervals:
            sentences.append(
                "Where the choice of settings added more variance in the bootstrap than that "
                "correction allows, the test used that variance instead."
            )
        if results.uncounted_repeats > 1:
            effective = len(results.details["fold_sizes"]) / results.uncounted_repeats
            sentences.append(
                f"In that test, the folds counted as {effective:.0f}, since they are not "
                "independent."
                if results.metric.counts_repeats
                else "In that test, the repeats did not count as further folds."
            )
    return sentences


def _further_analyses(results: Results) -> list[str]:
    sentences = []
    if test := results.run.get("test_data"):
        target = parts_of(results.task).target_sentence(results, results.details["test"])
        sentences += [
            "Each model's best settings over the folds were then trained on all rows and scored "
            f"once on a separate test set of {test['rows']:,} rows, with percentile bootstrap "
            "intervals; nothing was chosen on it.",
            target.replace("The", "There, the", 1),
        ]
        models = list(compress(results.details["models"], ~results.summary["leaky"]))
        if unscored := [entry["model"] for entry in models if "test" not in entry]:
            sentences.append(f"There is no such score for {joined(list(dict.fromkeys(unscored)))}.")
        if any("differences" in entry.get("test", {}) for entry in models):
            sentences.append(
                "On that set, each model was compared with the best one of cross-validation by a "
                "paired bootstrap, with no adjustment for the number of comparisons."
            )
    sentences += [*subgroup_sentences(results), *coefficient_sentences(results)]
    if results.importance is not None:
        across = " across the whole dataset" if results.run.get("shuffles_all_rows") else ""
        sentences.append(
            f"A column's importance is the loss in {results.importance_metric.noun} on the test "
            f"folds when it is shuffled{across}, averaged over {results.run['shuffles']} shuffles "
            "a fold."
        )
        if any(map(results.is_ensemble, results.summary["model"])):
            sentences.append("It was not measured for ensembles.")
    return sentences


def software_sentences(results: Results) -> list[str]:
    versions = results.run["versions"]
    libraries = {  # Before format 4, an `estimator:` was recorded by its path, with a hash.
        name.split(".")[0].replace("sklearn", "scikit-learn"): version.split(" (")[0]
        for name, version in versions.items()
        if name not in ("dsnn-bench", "python")
    }
    others = [f"{name} {version}" for name, version in libraries.items()]
    return [
        f"We used dsnn-bench {versions['dsnn-bench']} on Python {versions['python']}, with "
        f"{joined(others)}."
    ]
