"""A paper's methods paragraph, written from what a run recorded."""

from itertools import compress

from dsnn_bench.report import wording
from dsnn_bench.report.coefficient_tables import coefficient_sentences
from dsnn_bench.report.data_description import data_sentences, target_clause
from dsnn_bench.report.decision_notes import decision_sentences
from dsnn_bench.report.labels import model_sentences
from dsnn_bench.report.score_notes import incomplete_fold_notes, metric_notes, uncounted_fold_notes
from dsnn_bench.report.subgroup_tables import subgroup_sentences
from dsnn_bench.report.wording import joined
from dsnn_bench.results.run_results import Results
from dsnn_bench.scoring.bootstrap import RESAMPLES
from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.tasks.calibration import SLOPE_VARIANCE_FACTOR
from dsnn_bench.tasks.metrics import find_metric


def methods_paragraph(results: Results) -> str:
    parts = (
        data_sentences,
        protocol_sentences,
        _notes,
        _statistics,
        _further_analyses,
        software_sentences,
    )
    return " ".join(sentence for part in parts for sentence in part(results))


def protocol_sentences(results: Results) -> list[str]:
    """Say how the estimates came about. The runs of a study mostly share these sentences."""
    parts = (_design, model_sentences, _metrics, _selection, decision_sentences)
    return [sentence for part in parts for sentence in part(results)]


def _design(results: Results) -> list[str]:
    cv = results.spec.cv
    folds, group = cv.folds, wording.kept_together(cv)
    if order := cv.order:
        design = (
            f"The rows were ordered by {order} and cut into {folds + 1} blocks, keeping equal "
            "times together, and each block after the first was predicted from those before it"
        )
        if group:
            design += f", less the rows that shared their {group} with it"
    elif column := cv.fold_column:
        design = f"Models were cross-validated on the {folds} folds given by the column {column}"
        tested = sum(sizes.test for sizes in results.assessment.fold_sizes)
        if untested := results.record.data.rows - tested:
            design += f", with {untested:,} further rows that only ever trained"
    else:
        design = f"Models were compared by stratified {folds}-fold cross-validation"
        if not results.task.classes:
            design += " on the target's quintiles"
        if cv.repeats > 1:
            design += f", repeated {cv.repeats} times"
        if group:
            design += f", keeping rows with the same {group} in one fold"
    fairness = (
        "All models had the same splits, and all preprocessing was fitted on the training rows"
    )
    if results.summary["leaky"].any():
        fairness += f", except in the diagnostics marked {wording.LEAKY}"
    return [f"{design} (seed {cv.seed}).", f"{fairness}."]


def _metrics(results: Results) -> list[str]:
    primary, *others = results.metrics
    sentences = [
        f"The primary metric was {primary.noun}"
        + (f"; we also report {joined([m.noun for m in others])}." if others else ".")
    ]
    if (planned := results.record.planned_metric or primary.name) != primary.name:
        sentences.append(f"It replaced {find_metric(planned).noun} after the results were known.")
    return sentences


def _selection(results: Results) -> list[str]:
    primary, cv = results.metric, results.spec.cv
    pooled = [m.noun for m in results.metrics if m.name in results.assessment.pooled_metrics]
    exception = f", but {joined(pooled)} pooled each repeat's folds" if pooled else ""
    sentences = [f"Each estimate is the mean over the test folds{exception}."]
    if wording.is_optimistic(results):
        others = "the other folds of its repeat" if cv.repeats > 1 else "the other folds"
        sentences.append(
            "To correct for selection bias, each fold was scored at the settings with the best "
            f"{primary.noun} on {wording.in_any_order(results, others)}."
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
    for entry in results.assessment.models:
        used = entry.selected_by or primary.name
        if entry.axes and used != primary.name:
            lack = f"{entry.model} gives no {primary.noun}"
            sentences.append(f"As {lack}, {find_metric(used).noun} chose its settings.")
    return list(dict.fromkeys(sentences))


def _notes(results: Results) -> list[str]:
    return [
        *metric_notes(results),
        *incomplete_fold_notes(results),
        *uncounted_fold_notes(results, results.summary),
    ]


def _statistics(results: Results) -> list[str]:
    resamples = (
        f"The 95% intervals come from {RESAMPLES:,} bootstrap resamples of "
        f"{wording.resampled_units(results)} from the out-of-fold predictions"
    )
    if results.has_earlier_intervals:
        sentences = [
            f"{resamples}, each scored on those not drawn (Tsamardinos, Greasidou and Borboudakis, "
            "2018), and were moved to lie around the estimates."
        ]
    else:
        if results.makes_choices:
            resamples += ", each of which chose the settings again on the other test folds"
        if results.makes_choices and any(map(results.is_ensemble, results.summary["model"])):
            resamples += " (for an ensemble, among a fixed set of weightings)"
        sentences = [
            f"{resamples}, and were widened to at least the corrected variance of Nadeau and "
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
            effective = len(results.assessment.fold_sizes) / results.uncounted_repeats
            sentences.append(
                f"In that test, the folds counted as {effective:.0f}, since they are not "
                "independent."
                if results.metric.counts_repeats
                else "In that test, the repeats did not count as further folds."
            )
    return sentences


def _further_analyses(results: Results) -> list[str]:
    sentences = []
    data, target = results.record.test_data, results.assessment.test
    if data and target:
        sentences += [
            "Each model's best settings over the folds were then trained on all rows and scored "
            f"once on a separate test set of {data.rows:,} rows, with percentile bootstrap "
            "intervals; nothing was chosen on it.",
            f"There, the {target_clause(results, target)}.",
        ]
        models = list(compress(results.assessment.models, ~results.summary["leaky"]))
        if unscored := [entry.model for entry in models if not entry.test]:
            sentences.append(f"There is no such score for {joined(list(dict.fromkeys(unscored)))}.")
        if any(entry.test and entry.test.differences for entry in models):
            sentences.append(
                "On that set, each model was compared with the best one of cross-validation by a "
                "paired bootstrap, with no adjustment for the number of comparisons."
            )
    sentences += [*subgroup_sentences(results), *coefficient_sentences(results)]
    if results.importance is not None:
        across = " across the whole dataset" if results.record.shuffles_all_rows else ""
        sentences.append(
            f"A column's importance is the loss in {results.importance_metric.noun} on the test "
            f"folds when it is shuffled{across}, averaged over {results.record.shuffles} shuffles "
            "a fold."
        )
        if any(map(results.is_ensemble, results.summary["model"])):
            sentences.append("It was not measured for ensembles.")
    return sentences


def software_sentences(results: Results) -> list[str]:
    versions = results.record.versions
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
