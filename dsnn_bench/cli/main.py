"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import json
import math
import sys
from pathlib import Path
from typing import Any

import click

from dsnn_bench.cli.error_handling import FAILED, ErrorHandlingGroup, refuse_left_out
from dsnn_bench.core.errors import InputError
from dsnn_bench.core.files import refuse_overwriting, write_whole

OWN_PROCESS = "own process"
"""The context's object when the commands are not called from within another program."""


def _seconds(text: str) -> float:
    if not 0 < (seconds := float(text)) < math.inf:
        raise ValueError("it must be a number of seconds above 0")
    return seconds


def _names(text: str) -> list[str]:
    return text.split(",")


_PATH = click.Path(path_type=Path)
_specs = click.argument("specs", metavar="SPEC...", nargs=-1, required=True)
_jobs = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="How many processes train at once.  [default: all cores]",
)
_data = click.option(
    "--data", type=_PATH, metavar="FILE", help="Use this file instead of the spec's."
)
_decimal = click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is ambiguous."
)
_encoding = click.option(
    "--encoding",
    metavar="NAME",
    help="The text encoding, such as cp1250, if it is not Unicode or Windows-1252.",
)
_models = click.option(
    "--models", type=_names, metavar="A,B", help="Use only these models of the spec."
)
_datasets = click.option(
    "--datasets", type=_names, metavar="A,B", help="Use only these datasets of a study."
)
_budget = click.option(
    "--budget",
    type=_seconds,
    metavar="SECONDS",
    help="The time for the whole run. Searches stop drawing when it is spent.",
)
_quiet = click.option("--quiet", is_flag=True, help="Show no progress.")


def _prepare_workers() -> None:
    """Start the workers' server now, so that it imports its libraries while this process does."""
    if click.get_current_context().obj == OWN_PROCESS:
        from dsnn_bench.parallel.starting import start_fork_server

        start_fork_server(["dsnn_bench.runner.evaluation", "numba"])


@click.group(cls=ErrorHandlingGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dsnn-bench")
def main() -> None:
    """Compare similarity neural networks with other models on mixed-type tables.

    \b
    Reproduce a table of the thesis:  dsnn-bench run pima
    Start on your own data:           dsnn-bench init data.csv --target y -o my.yaml
    """


@main.command()
@_specs
@click.option("--out", type=_PATH, metavar="DIR", help="Write DIR/<name>/.  [default: results]")
@_jobs
@_models
@_datasets
@click.option("--seed", type=int, help="Use this seed instead of the spec's.")
@_budget
@_data
@click.option("--fresh", is_flag=True, help="Compute every fit again.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler, tcp://HOST:PORT.")
@_quiet
def run(
    specs: tuple[str, ...],
    out: Path | None,
    jobs: int | None,
    fresh: bool,
    scheduler: str | None,
    quiet: bool,
    **changes: Any,
) -> None:
    """Cross-validate, and write tables, figures and a report.

    SPEC is a YAML file, or the name of a bundled experiment. Without --out, a run with --models,
    --datasets, --seed or --data writes to a folder with a suffix.
    """
    _prepare_workers()
    from dsnn_bench.cli.run_output import show_results
    from dsnn_bench.runner.api import run_specs
    from dsnn_bench.runner.execution import RunOptions
    from dsnn_bench.spec.experiment import Request

    requests = [Request(spec, **changes) for spec in specs]
    show_results(run_specs(requests, out, RunOptions(jobs, scheduler, fresh, quiet)), quiet=quiet)


@main.command()
@_specs
@click.option(
    "--against",
    type=_PATH,
    default="results",
    metavar="DIR",
    show_default=True,
    help="Compare with DIR/<name>/.",
)
@_models
@_datasets
@_jobs
@_quiet
def verify(
    specs: tuple[str, ...], against: Path, jobs: int | None, quiet: bool, **changes: Any
) -> None:
    """Run a spec again, and check that its stored results come back."""
    _prepare_workers()
    from dsnn_bench.report.terminal import print_table
    from dsnn_bench.runner import verification
    from dsnn_bench.runner.execution import RunOptions
    from dsnn_bench.spec.experiment import Request
    from dsnn_bench.spec.loading import left_out, load_spec

    loaded = [load_spec(Request(spec, **changes)) for spec in specs]
    stored = {spec: verification.stored_results(spec, against) for spec in loaded}
    moved = False
    for spec, results in stored.items():
        for table in verification.verify(spec.name, results, RunOptions(jobs, quiet=quiet)):
            print_table(table)
            moved |= bool(table.lines)
    refuse_left_out(left_out(loaded))
    if moved:
        sys.exit(FAILED)


@main.command()
@click.argument("folders", metavar="RUN_DIR...", type=_PATH, nargs=-1, required=True)
@click.option("--out", type=_PATH, metavar="DIR", help="Write under DIR.  [default: in place]")
@click.option("--metric", metavar="NAME", help="Judge the stored predictions by this metric.")
@click.option(
    "--threshold",
    metavar="VALUE",
    help="Judge them at this probability, such as 0.05, or at a goal such as sensitivity=90.",
)
@click.option("--trust", multiple=True, metavar="FUNCTION", help="Let this metric's function run.")
def report(
    folders: tuple[Path, ...],
    out: Path | None,
    metric: str | None,
    threshold: str | None,
    trust: tuple[str, ...],
) -> None:
    """Redraw stored runs and studies, and rank models across several."""
    from dsnn_bench.report.terminal import print_table
    from dsnn_bench.runner.republishing import republish
    from dsnn_bench.scoring.thresholds import Threshold

    rule = None if threshold is None else Threshold.of_option(threshold)
    for table in republish(folders, out, metric, rule, trust):
        print_table(table)


@main.command()
@click.argument("data")
@click.option(
    "--target",
    required=True,
    metavar="COLUMN",
    help="The column to predict: its name, or its number from 1.",
)
@click.option(
    "--task",
    type=click.Choice(["classification", "regression"]),
    help="Predict a class, or the number itself.  [default: by the target's values]",
)
@click.option(
    "--time", metavar="COLUMN", help="Each row's follow-up time, if the target is an event."
)
@click.option(
    "--horizon",
    type=click.FloatRange(0, math.inf, min_open=True, max_open=True),
    metavar="TIME",
    help="Predict the risk of the event by this time, in the unit of --time.",
)
@click.option("--weights", metavar="COLUMN", help="A column of row weights, such as a survey's.")
@click.option(
    "--metric",
    metavar="NAME",
    help="Rank the models by this metric.  [default: log_loss, or rmse for a number]",
)
@_budget
@click.option("-o", "--output", type=_PATH, metavar="SPEC", help="Write here.  [default: stdout]")
@_decimal
@_encoding
def init(output: Path | None, **options: Any) -> None:
    """Write a commented spec for a dataset, with inferred types.

    DATA is a CSV, TSV, space-separated, ARFF, Excel, Parquet, Stata or SAS file, gzipped or not, a
    folder of Parquet files, or openml:NAME_OR_ID.
    """
    from dsnn_bench.cli.proposal import Question
    from dsnn_bench.cli.spec_template import spec_template

    question = Question(*map(options.pop, Question._fields))
    spec = spec_template(question=question, destination=output, **options).encode()
    if output is None:
        click.echo(spec, nl=False)
        return
    if output.is_file() and output.read_bytes() not in (b"", spec):
        raise InputError(
            f"{output} exists and may hold your edits; delete it, or choose another -o"
        )
    write_whole(output, spec)
    click.echo(f"Wrote {output}. Next: dsnn-bench run {output}", err=True)


@main.command()
@_specs
@_datasets
@_data
def check(specs: tuple[str, ...], **changes: Any) -> None:
    """Validate a spec and its data, and show what would run.

    Given a model file in place of a spec, describe it without running any of its code.
    """
    from dsnn_bench.cli.overview import describe_spec
    from dsnn_bench.deploy.description import describe_model_file, is_model_file
    from dsnn_bench.report.terminal import print_table
    from dsnn_bench.spec.experiment import Request
    from dsnn_bench.spec.loading import left_out, load_spec

    loaded = []
    for spec in specs:
        if is_model_file(Path(spec)):
            tables = describe_model_file(Path(spec))
        else:
            loaded.append(load_spec(Request(spec, **changes)))
            tables = describe_spec(loaded[-1])
        for table in tables:
            print_table(table)
    refuse_left_out(left_out(loaded))


@main.command()
@click.argument("spec")
@click.option(
    "--model",
    "label",
    metavar="LABEL",
    help="The model to save, by its name in the spec.  [default: the best, or its ensemble]",
)
@click.option("-o", "--output", type=_PATH, required=True, metavar="FILE", help="Save it here.")
@click.option("--include-rows", is_flag=True, help="Allow a model whose file holds training rows.")
@_datasets
@_data
@_jobs
@_quiet
def fit(
    spec: str,
    label: str | None,
    output: Path,
    include_rows: bool,
    jobs: int | None,
    quiet: bool,
    **changes: Any,
) -> None:
    """Train the best model on all rows, with its best settings, and save it."""
    _prepare_workers()
    from dsnn_bench.deploy.fitting import fit_model
    from dsnn_bench.deploy.trusted_types import trust_options
    from dsnn_bench.report.labels import describe_shares
    from dsnn_bench.report.wording import describe_point, imputation_phrase
    from dsnn_bench.results.run_results import parameters_json
    from dsnn_bench.runner.execution import RunOptions
    from dsnn_bench.spec.experiment import Request
    from dsnn_bench.spec.loading import load_experiment

    labels = None if label is None else [label]
    experiment = load_experiment(Request(spec, labels, saves_a_model=True, **changes))
    winner, file = fit_model(experiment, output, RunOptions(jobs, quiet=quiet), include_rows)
    if winner.weights is None:
        chosen = describe_point(parameters_json(winner.parameters), [])
    else:
        chosen = describe_shares([member.grid.label for member in winner.members], winner.weights)
    imputation = imputation_phrase(winner.imputation)
    click.echo(f"Wrote {output}: {winner.label}, {chosen}, {imputation}", err=True)
    if winner.threshold is not None:
        positive = experiment.task.classes[experiment.task.positive or 0]
        message = f"It predicts {positive} from a probability of {winner.threshold:.4g} upwards."
        click.echo(message, err=True)
    if file.rows_held:
        count = f"{'' if file.is_exact else 'up to '}{file.rows_held:,}"
        held = f"It holds {count} of the {len(experiment.dataset.y):,} training rows"
        click.echo(f"{held}, so share it only as you would share the data.", err=True)
    if file.types_to_trust:
        options = trust_options(file.types_to_trust)
        click.echo(
            f"The model runs code that is not built in, so `predict` needs: {options}", err=True
        )


@main.command()
@click.argument("model", metavar="FILE", type=_PATH)
@click.argument("data", type=_PATH)
@click.option(
    "-o", "--output", type=_PATH, metavar="OUT.csv", help="Write here.  [default: stdout]"
)
@click.option(
    "--explain",
    is_flag=True,
    help="Add each row's strongest columns and, for a similarity network, its nearest prototypes.",
)
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy this column to the output.")
@click.option(
    "--trust", multiple=True, metavar="TYPE", help="Let the file load this type, and run its code."
)
@_decimal
@_encoding
def predict(
    model: Path, data: Path, output: Path | None, trust: tuple[str, ...], **options: Any
) -> None:
    """Predict the rows of DATA with a saved model.

    A regression also gives the low and high ends of a 90% prediction interval.
    """
    from dsnn_bench.core.spreadsheets import to_csv
    from dsnn_bench.deploy.model_file import load_file
    from dsnn_bench.deploy.prediction import predict_file

    if output:
        refuse_overwriting([output], [data, model], "choose another -o")
    content = to_csv(predict_file(load_file(model, trust), data, **options))
    if output is None:
        click.echo(content, nl=False)
    else:
        write_whole(output, content)


@main.command(name="list")
def list_contents() -> None:
    """Show the bundled experiments and datasets, and the models with their settings."""
    from dsnn_bench.cli.overview import describe_package
    from dsnn_bench.report.terminal import print_table

    for table in describe_package():
        print_table(table)


@main.command()
def schema() -> None:
    """Print the JSON Schema of specs, for completion in editors."""
    from dsnn_bench.spec.json_schema import spec_schema

    click.echo(json.dumps(spec_schema(), indent=2))
