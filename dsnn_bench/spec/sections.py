"""A spec's keys and their checks."""

from collections import Counter
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, ValidationError, model_validator

from dsnn_bench.core.errors import SettingError, refuse_unknown, under, unknown
from dsnn_bench.core.settings import CheckedBy, Positive, Section, each_converted, first_problem
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.ingest.source import Source
from dsnn_bench.learning.imputation import Imputation
from dsnn_bench.results.columns import is_free_for_a_metric
from dsnn_bench.scoring.designs import CrossValidation
from dsnn_bench.scoring.own_metrics import OwnMetric
from dsnn_bench.scoring.thresholds import GOALS, Threshold
from dsnn_bench.spec.document import typed
from dsnn_bench.spec.heading import SPEC_VERSION, check_name, check_version
from dsnn_bench.table.features import Texts
from dsnn_bench.tasks.catalogue import TASKS
from dsnn_bench.tasks.metrics import METRICS

LEAK_REMEDY = "lets a fit see test targets; to run it as a diagnostic, set `allow_leakage: true`"
_IMPUTATIONS = [*get_args(Imputation), *LEAKY_IMPUTATIONS]


def _one_or_several(noun: str, choices: list[str], own: type[Section] | None = None) -> CheckedBy:
    """Make a check that accepts a name or a list of names, and gives a tuple.

    An editor offers the choices. The names are looked up later, as what suits depends on other
    keys. A mapping in place of a name is read as the section `own`.
    """

    def entry(written: Any) -> Any:
        if not (own and isinstance(written, dict)):
            return str(written)
        try:
            return own.model_validate(written | {"params": typed(written.get("params"))})
        except ValidationError as error:
            raise first_problem(error) from None

    def check(value: Any) -> tuple[Any, ...]:
        chosen = each_converted(value, entry) if isinstance(value, list) else [entry(value)]
        if not chosen:
            raise SettingError(f"list at least one {noun}")
        if repeated := [name for name, count in Counter(map(_name, chosen)).items() if count > 1]:
            raise SettingError(f"{repeated[0]!r} is listed twice")
        return tuple(chosen)

    one: dict[str, Any] = {"enum": choices}
    if own:
        one = {"anyOf": [one, own.model_json_schema()]}
    return CheckedBy(check, {"anyOf": [one, {"type": "array", "items": one, "minItems": 1}]})


def _name(entry: str | OwnMetric) -> str:
    return entry if isinstance(entry, str) else entry.name


Imputations = Annotated[tuple[str, ...], _one_or_several("imputation", _IMPUTATIONS)]
Metrics = Annotated[
    tuple[str | OwnMetric, ...], _one_or_several("metric", list(METRICS), OwnMetric)
]
Percentage = Annotated[float, Field(ge=0, le=100)]
_GOAL = {"type": "number", "exclusiveMinimum": 1, "exclusiveMaximum": 100}
_THRESHOLD_SCHEMA = {
    "anyOf": [
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {
            "type": "object",
            "properties": dict.fromkeys(GOALS, _GOAL),
            "additionalProperties": False,
            "minProperties": 1,
            "maxProperties": 1,
        },
    ]
}


def _default_metrics(keys: dict[str, Any]) -> tuple[str, ...]:
    return (TASKS[keys["dataset"].target.task_name].default_metric,) if "dataset" in keys else ()


class Spec(Section):
    version: Annotated[int, CheckedBy(check_version, {"const": SPEC_VERSION})] = SPEC_VERSION
    """The spec format's version."""
    name: Annotated[str, CheckedBy(check_name, {"type": "string"})]
    """The name of the results folder. By default, it is the spec file's name without its suffix."""
    dataset: Source
    imputation: Imputations = ("none",)
    cv: CrossValidation = CrossValidation()
    metrics: Metrics = Field(default_factory=_default_metrics)
    """The metrics to report. The first selects the grid point, ranks the models and is tested."""
    threshold: Annotated[Threshold, CheckedBy(Threshold.parse, _THRESHOLD_SCHEMA)] | None = None
    """The probability from which a row is called positive, or a goal such as {sensitivity: 90}."""
    subgroups: Texts | None = None
    """Features or ignored columns, within whose levels every metric is reported."""
    importance: bool | Literal["best"] = "best"
    """Whose permutation importance to measure: the best label's, every label's (true) or none."""
    learning_curve: bool = False
    """Train the best label on parts of each training fold, to see whether more rows would help."""
    models: Annotated[dict[str, dict[str, Any] | None], Field(min_length=1)]
    """Each label's settings. A list is a grid axis."""
    reported: dict[str, dict[str, Percentage]] = Field(default_factory=dict)
    """Published accuracies, by imputation and label."""
    allow_leakage: bool = False
    """Permit the diagnostics that see test targets."""
    time_limit: Positive | None = None
    """The seconds allowed for each fit. A longer fit is stopped, and its label fails."""
    budget: Positive | None = None
    """The seconds allowed for the whole run. Searches stop drawing when that time is spent."""

    @property
    def task(self) -> str:
        return self.dataset.target.task_name

    @property
    def metric_names(self) -> list[str]:
        return list(map(_name, self.metrics))

    def further_columns(self) -> list[str]:
        """Return the columns that the spec names outside `dataset`: in `cv` and `subgroups`."""
        return [*self.cv.columns(), *(self.subgroups or ())]

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        for index, metric in enumerate(self.metrics):
            if isinstance(metric, OwnMetric) and not is_free_for_a_metric(metric.name):
                problem = "a built-in metric or a column of the results has this name; take another"
                raise SettingError(problem, ("metrics", str(index), "name"))
        if self.task == "regression":
            if self.reported:
                problem = "these figures are accuracies, which regression lacks; remove them"
                raise SettingError(problem, ("reported",))
            if leaky := set(self.imputation) & set(LEAKY_IMPUTATIONS):
                problem = f"{min(leaky)} needs classes; choose another imputation for regression"
                raise SettingError(problem, ("imputation",))
        return self

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for imputation in self.imputation:
            if imputation not in _IMPUTATIONS:
                raise SettingError(unknown("imputation", imputation, _IMPUTATIONS), ("imputation",))
            if imputation in LEAKY_IMPUTATIONS and not self.allow_leakage:
                raise SettingError(f"{imputation} {LEAK_REMEDY}", ("imputation",))
        with under("reported"):
            refuse_unknown("imputation", self.reported, self.imputation)
            for imputation, figures in self.reported.items():
                with under(imputation):
                    refuse_unknown("label", figures, self.models)
        return self
