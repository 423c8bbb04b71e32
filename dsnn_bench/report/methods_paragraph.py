"""A paper's methods paragraph, written from what a run recorded."""

from collections.abc import Iterator
from itertools import compress

from dsnn_bench.core.errors import counted
from dsnn_bench.report import score_notes, wording
from dsnn_bench.report.coefficient_tables import coefficient_sentences
from dsnn_bench.report.data_description import data_sentences, rows_that_count, target_clause
from dsnn_bench.report.labels import model_sentences
from dsnn_bench.report.standings import standings_of
from dsnn_bench.report.subgroup_tables import subgroup_sentences
from dsnn_bench.report.wording import joined
from dsnn_bench.results.run_results import Results
from dsnn_bench.scoring.intervals import LEVEL
from dsnn_bench.tasks.formulas import USUAL_THRESHOLD


def methods_paragraph(results: Results) -> str:
    sentences = [
        *data_sentences(results),
        *protocol_sentences(results),
        *score_notes.metric_notes(results),
        *score_notes.incomplete_fold_notes(results),
        *score_notes.uncounted_fold_notes(results, results.summary),
        *_statistics(results),
        *_further_analyses(results),
        software_sentence(results),
    ]
    return " ".join(sentences)


def protocol_sentences(results: Results) -> list[str]:
    """Say how the estimates came about. The runs of a study mostly share these sentences."""
    parts = (_design, model_sentences, _estimates, _decisions)
    # A sentence about a label may come once for each imputation.
    return list(dict.fromkeys(sentence for part in parts for sentence in part(results)))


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


def _estimates(results: Results) -> Iterator[str]:
    primary, *others = results.metrics
    also = f"; we also report {joined(metric.noun for metric in others)}" if others else ""
    yield f"The primary metric was {primary.noun}{also}."
    if (planned := results.record.planned_metric or primary.name) != primary.name:
        yield f"It replaced {results.task.metric(planned).noun} after the results were known."
    pooled = [m.noun for m in results.metrics if m.name in results.assessment.pooled_metrics]
    exception = f", but {joined(pooled)} pooled each repeat's folds" if pooled else ""
    yield f"Each estimate is the mean over the test folds{exception}."
    if wording.is_optimistic(results):
        folds = "the other folds" + (" of its repeat" if results.spec.cv.repeats > 1 else "")
        yield (
            "To correct for selection bias, each fold was scored at the settings with the best "
            f"{primary.noun} on {wording.in_any_order(results, folds)}."
        )
        if results.summary["reported"].notna().any():
            yield (
                "For comparison with the published figures, we also give the mean at the settings "
                "that did best over all folds, which is optimistic."
            )
    elif results.has_grid:
        yield (
            f"Each model's settings were chosen by {primary.noun} within each training set "
            "(nested cross-validation)."
        )
    for entry in results.assessment.models:
        used = entry.selected_by or primary.name
        if entry.axes and used != primary.name:
            lack = f"{entry.model} gives no {primary.noun}"
            yield f"As {lack}, {results.task.metric(used).noun} chose its settings."


def _decisions(results: Results) -> Iterator[str]:
    """Describe the threshold, net benefit and calibration."""
    rule = results.threshold
    if rule and not rule.is_chosen:
        yield f"A row was called positive from a probability of {rule.value:g}."
    elif rule:
        rows = wording.in_any_order(results, "the other folds")
        if results.has_grid and not wording.is_optimistic(results):
            rows = f"the inner folds of its training set or, for a model with none, on {rows}"
        yield (
            f"Each fold's probability threshold was chosen for a {rule.kind} of {rule.value:g}% "
            f"on {rows}."
        )
        yield "The final model's threshold was chosen likewise, on all out-of-fold predictions."
    if results.record.threshold_was_changed:
        yield "This threshold was set after the results were known."
    if wording.has_net_benefit(results):
        where = "at that threshold" if rule else f"at a threshold of {USUAL_THRESHOLD}"
        yield f"Net benefit (Vickers and Elkin, 2006) was taken {where}."
    if rule or wording.has_net_benefit(results):
        yield "Decision curves compared the models with treating all and treating none."
    yield from (metric.method for metric in results.metrics if metric.method)


def _statistics(results: Results) -> Iterator[str]:
    if results.assessment.best_of_labels:
        yield (
            "To correct the best model's estimate for having been chosen, each fold was scored by "
            "the model that the other folds ranked first."
        )
    record, units = results.record, wording.independent_units(results)
    if record.earlier_tests:
        yield _earlier_intervals(results)
    else:
        sources = ["skewness", "heavy tails"]
        if not results.spec.cv.order:
            sources.append("the models' instability")
        if results.makes_choices:
            sources.append("the choice of settings")
        yield (
            f"The 95% intervals come from a jackknife over {units} of the out-of-fold predictions, "
            f"and allow for {joined(sources)}."
        )
    if not any(standings.were_tested for standings in standings_of(results).values()):
        return
    yield f"Each model's {results.metric.noun} was tested against the best at the {LEVEL} level."
    if record.earlier_tests:
        yield wording.EARLIER_TEST
    else:
        yield (
            "The test was paired on the same jackknife, and was adjusted step by step for the "
            "largest gap among correlated models, as in the model confidence set (Hansen, Lunde "
            "and Nason, 2011)."
        )


def _earlier_intervals(results: Results) -> str:
    resamples = (
        "The 95% intervals come from 1,000 bootstrap resamples of "
        f"{wording.independent_units(results)} from the out-of-fold predictions"
    )
    if results.record.earlier_intervals:
        return (
            f"{resamples}, each scored on those not drawn (Tsamardinos, Greasidou and Borboudakis, "
            "2018), and were moved to lie around the estimates."
        )
    but = ", except for calibration" if any(m.of_calibration for m in results.metrics) else ""
    return f"{resamples}, and were widened to the variance of Nadeau and Bengio (2003){but}."


def _further_analyses(results: Results) -> Iterator[str]:
    data, target = results.record.test_data, results.assessment.test
    if data and target:
        method = "percentile bootstrap" if results.record.earlier_tests else "jackknife"
        yield (
            "Each model's best settings over the folds were then trained on all rows and scored "
            f"once on a separate test set of {data.rows:,} rows, with {method} intervals; "
            "nothing was chosen on it."
        )
        yield f"There, the {target_clause(results, target)}."
        yield from rows_that_count(target)
        models = list(compress(results.assessment.models, ~results.summary["leaky"]))
        if unscored := [entry.model for entry in models if not entry.test]:
            yield f"There is no such score for {joined(dict.fromkeys(unscored))}."
        if any(entry.test and entry.test.differences for entry in models):
            yield (
                "On that set, each model was compared with the best one of cross-validation by a "
                f"paired {method}, with no adjustment for the number of comparisons."
            )
    yield from subgroup_sentences(results)
    yield from coefficient_sentences(results)
    yield from _interpretation(results)


def _interpretation(results: Results) -> Iterator[str]:
    record = results.record
    if results.importance is not None:
        across = " across the whole dataset" if record.shuffles_all_rows else ""
        rows = f"{100 * record.shuffled_share:.2g}% of the rows of " * (
            record.shuffled_share < 0.99
        )
        yield (
            f"A column's importance is the worsening of {results.importance_metric.noun} on "
            f"{rows}the test folds when it is shuffled{across}, with "
            f"{counted(record.shuffles or 0, 'shuffle')} a fold."
        )
    if results.effects is not None:
        yield (
            f"The effects of the leading columns on {results.effects['model'].iloc[0]} are "
            "accumulated local effects (Apley and Zhu, 2020) on the test folds."
        )
        if results.spec.cv.repeats > 1:
            yield "Importances and effects are from the first repeat."
    if results.learning_curve is not None:
        yield (
            f"For the learning curve, {results.learning_curve['model'].iloc[0]} was trained on "
            "nested parts of each training fold, with the settings that were chosen for that fold."
        )
    if any(label.intervals for label in results.assessment.models):
        yield (
            "The 90% prediction intervals are quantiles of the out-of-fold errors, scaled by the "
            "typical error at each prediction. Their coverage was measured on folds that did not "
            "set them."
        )


def software_sentence(results: Results) -> str:
    versions = results.record.versions
    libraries = {  # Before format 4, an `estimator:` was recorded by its path, with a hash.
        name.split(".")[0].replace("sklearn", "scikit-learn"): version.split(" (")[0]
        for name, version in versions.items()
        if name not in ("dsnn-bench", "python")
    }
    others = joined(f"{name} {version}" for name, version in libraries.items())
    ours, python = versions["dsnn-bench"], versions["python"]
    return f"We used dsnn-bench {ours} on Python {python}, with {others}."
