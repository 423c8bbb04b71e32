"""The typed content of `run.json` and `details.json`. A field's name is its key in the file."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from dsnn_bench.scoring.own_metrics import OwnMetric
from dsnn_bench.scoring.thresholds import Threshold

StoredThreshold = Annotated[
    Threshold, PlainValidator(Threshold.parse), PlainSerializer(Threshold.to_spec)
]
Scores = list[float | None]
"""JSON has no NaN, so a score that is undefined is None."""


def name_of_metric(stored: str | dict[str, Any]) -> str:
    return stored if isinstance(stored, str) else stored["name"]


class Record(BaseModel):
    """A JSON object. Keys that have no field here are kept, and fields never set are not stored."""

    model_config = ConfigDict(extra="allow", protected_namespaces=(), defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class StoredTarget(Record):
    column: str
    positive: str | None = None
    bins: int | None = None
    time: str | None = None
    horizon: float | None = None


class StoredDataset(Record):
    path: str | None = None
    openml: str | int | None = None
    test: str | None = None
    target: StoredTarget
    weights: str | None = None
    missing: list[str]
    features: dict[str, dict[str, Any]]
    """Each feature's `type`, and that type's keys."""


class StoredDesign(Record):
    """The spec's `cv`, with the numbers of folds and repeats that really ran."""

    folds: int
    repeats: int
    seed: int
    group: str | None = None
    group_duplicates: bool = False
    order: str | None = None
    fold_column: str | None = None
    selection: Literal["best", "nested"]


class StoredSpec(Record):
    """The spec as it ran: defaults filled in, types settled and overrides applied."""

    version: int
    name: str
    dataset: StoredDataset
    imputation: list[str]
    cv: StoredDesign
    metrics: list[str | dict[str, Any]]
    """Each is a name, or the keys of a metric of the user's own."""
    threshold: StoredThreshold | None = None
    subgroups: list[str] = []
    importance: bool | Literal["best"] = False
    models: dict[str, dict[str, Any]]
    """Each label's settings."""
    reported: dict[str, dict[str, float]]
    budget: float | None = None

    @property
    def metric_names(self) -> list[str]:
        return list(map(name_of_metric, self.metrics))

    @property
    def own_metrics(self) -> list[OwnMetric]:
        # A function from Python is stored by a bare name, which is no import path.
        stored = [metric for metric in self.metrics if isinstance(metric, dict)]
        return [OwnMetric.model_construct(**keys) for keys in stored]

    def is_search(self, label: str) -> bool:
        return bool(self.models[label].get("search"))


class DataRecord(Record):
    """The size and identity of the training file or the test file."""

    sha256: str
    content: str
    """A hash of the typed cells and the target, whatever format the file was saved in."""
    rows: int
    features: int
    missing_cells: int | None = None
    groups: int | None = None
    rows_left_out: int = 0
    """The file's further rows, which have no target. Format 4 and earlier did not count them."""
    same_as: str | None = None
    competing_events: list[str] = []


class LabelTiming(Record):
    imputation: str
    model: str
    fits: int
    seconds: float
    fold_seconds: list[float] = []


class Timings(Record):
    seconds: float
    computed: int
    reused: int
    models: list[LabelTiming]


class FailedFit(Record):
    imputation: str
    model: str
    parameters: dict[str, Any]
    repeat: int | None
    fold: int | Literal["test"]
    inner: int | None = None
    cause: str


class Origin(Record):
    """What was asked for."""

    command: str
    spec_name: str | None
    """The spec as the command named it. It is None for a spec or data that came from Python."""
    only_some_labels: bool
    """Whether `--models` was given."""
    spec_file: str | None = None
    """A hash of the spec file's place, as seen from the results folder."""
    spec: StoredSpec


class CodeRecord(Record):
    """Hashes of the code that ran, and the versions of its libraries."""

    code: str
    model_code: dict[str, str] = {}
    versions: dict[str, str]

    def is_same_code(self, other: "CodeRecord") -> bool:
        """Return whether two runs agree on the code that both of them ran."""
        for ours, theirs in ((self.versions, other.versions), (self.model_code, other.model_code)):
            # The hash in `code` has Python's minor version, and a patch release changes no number.
            if any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys() - {"python"}):
                return False
        return self.code == other.code


class RunRecord(CodeRecord, Origin):
    """`run.json`: what ran, on what, how long it took and what went wrong."""

    format_version: int
    data: DataRecord
    test_data: DataRecord | None = None
    timings: Timings
    failures: list[FailedFit]
    findings: list[str] = []
    warnings: list[str]
    stock_spaces: dict[str, dict[str, Any]] = {}
    draws: dict[str, list[int]] = {}
    """For each search, the numbers from 0 of the draws that ran or failed. A budget skips some."""
    portfolio_draws: dict[str, int] = {}
    """For each search, how many of its finished draws came from the portfolio or the defaults."""
    shuffles: int | None = None
    """How often each column was shuffled to measure its importance."""
    shuffled_share: float = 1
    """The share of each test fold's rows on which importance was measured."""
    shuffles_all_rows: bool = False
    magnitudes: dict[str, int] = {}
    """For each of the user's metrics, the power of ten of its usual values."""
    planned_metric: str | None = None
    """The primary metric that the run had, if `report --metric` has chosen one since."""
    planned_threshold: StoredThreshold | None = None
    """The threshold that the run had. It is set only once `report --threshold` has chosen one."""
    earlier_intervals: bool = False
    """Whether the intervals and curves are those of format 3 or earlier."""
    earlier_tests: bool = False
    """Whether the intervals and tests are those of format 4 or earlier."""
    files: list[str] | None = None
    """Every file that we wrote into the folder. Format 4 and earlier have no such list."""

    def as_json(self) -> dict[str, Any]:
        """Return the content with its version first, where a reader of the file looks for it."""
        return {"format_version": self.format_version} | super().as_json()

    @property
    def was_rescored(self) -> bool:
        return bool(self.model_fields_set & {"planned_metric", "planned_threshold"})

    @property
    def threshold_was_set_again(self) -> bool:
        """Whether `report --threshold` was used, even if it gave the run's own threshold."""
        return "planned_threshold" in self.model_fields_set

    @property
    def threshold_was_changed(self) -> bool:
        return self.threshold_was_set_again and self.planned_threshold != self.spec.threshold


class Scatter(Record):
    """A sample of a regression's predictions, out of `of` in all."""

    observed: list[float]
    predicted: list[float]
    of: int


class IntervalRecord(Record):
    """The percentage of the rows that their 90% prediction intervals cover, and the mean width."""

    coverage: float
    coverage_of_lowest: float
    """Among the third of the rows with the lowest predictions."""
    coverage_of_highest: float
    width: float


class Diagnostics(Record):
    """What a report shows of some predictions besides their scores. The task decides which."""

    confusion: list[list[int | float]] | None = None
    curves: dict[str, list[Any]] = {}
    certain_mistakes: int = 0
    points: Scatter | None = None
    intervals: IntervalRecord | None = None


class OnTestFile(Diagnostics):
    parameters: str
    against: str | None = None
    """The label that cross-validation ranks first, unless it is this one."""
    differences: dict[str, Scores] = {}
    """By metric, this label's score minus that label's, and the two ends of its interval."""


class DrawCurve(Record):
    """The scores of a random search, had it stopped after each of several numbers of draws."""

    draws: list[int]
    corrected: Scores
    at_best: Scores
    """The plain mean of the best of those draws. It is optimistic, and never gets worse."""


class MemberWeight(Record):
    model: str
    point: int
    weight: float


class EquationRecord(Record):
    """What `coefficients.csv` leaves unsaid about a linear label's equation."""

    is_logistic: bool
    no_intervals: str | None
    """Why no term has an interval, if none has."""
    parameters: str


class LabelRecord(Diagnostics):
    """What was chosen and found for one label under one imputation."""

    imputation: str
    model: str
    kind: str
    axes: list[str]
    """The settings that the grid varies."""
    failure: str | None = None
    """Why the label has no result, unless the cause is that one of its own fits failed."""
    selected_by: str | None = None
    """The metric that chose the grid points."""
    chosen: list[int] | None = None
    """Each fold's grid point in the plain mean. It is None if the label has no result."""
    corrected_chosen: list[int] | None = None
    """Each fold's grid point in the corrected estimate."""
    corrected_folds: dict[str, Scores] = {}
    selection_sd: float = 0
    """The standard deviation that the luck of choosing grid points adds to the estimate."""
    fold_thresholds: list[float] | None = None
    artifacts: dict[str, Any] = {}
    draw_curve: DrawCurve | None = None
    weights: list[MemberWeight] = []
    """An ensemble's final weights."""
    fold_weights: list[list[MemberWeight]] = []
    nested_weights: bool = False
    equation: EquationRecord | None = None
    correlated: list[tuple[str, str, float]] = []
    """The pairs of columns that share their importance, each with its correlation."""
    gain_by_doubling: Scores | None = None
    """How much better the primary metric is with all training rows than with half, and the two
    ends of its interval."""
    test: OnTestFile | None = None


class TargetRecord(Record):
    """The target of the training file or the test file, as `Task.details` describes it."""

    classes: dict[str, int] = {}
    """The number of rows of each class."""
    positive: str | None = None
    target: dict[str, float] = {}
    """A numeric target's mean, sd, median, least and most, and any weighted mean."""
    weighted_shares: dict[str, float] = {}
    """Each class's share of the rows' weight, if they have weights."""
    effective_rows: float | None = None
    """The number of equally weighted rows that would be as precise, if the rows have weights."""
    censored_rows: int | None = None
    """For a time to an event, the rows that were lost before the horizon, and are in no class."""

    @property
    def shares(self) -> dict[str, float]:
        rows = sum(self.classes.values())
        return self.weighted_shares or {name: count / rows for name, count in self.classes.items()}


class FoldSize(Record):
    train: int
    test: int


class Assessment(TargetRecord):
    """`details.json`: the choices and diagnostics behind the tables of scores."""

    fold_sizes: list[FoldSize]
    pooled: bool
    """Whether some test fold lacks a class or, in regression, has a constant target."""
    pooled_metrics: list[str]
    """The metrics that were computed on each repeat's pooled folds, and not fold by fold."""
    untrained_classes: dict[str, int] = {}
    """For a class that some folds test but never train on, the number of those folds."""
    baseline: dict[str, float | None]
    """The usual baseline's scores, by their column in `summary.csv`."""
    baselines: dict[str, dict[str, float | None]]
    """The same for each baseline, by its name. The primary metric prefers the last."""
    test: TargetRecord | None = None
    best_of_labels: Scores | None = None
    """The estimate and interval of choosing the best label, if several have a rank."""
    models: list[LabelRecord]
