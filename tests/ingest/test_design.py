"""The columns that decide the folds, and the folds themselves, are examined as features are."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import COMMAND, cli, experiment_of, refusal, write_regression, write_spec

KNN = {"KNN": {}}


def noise(rows=120, **columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=rows).round(3)} | columns)
    return frame, rng.choice(["a", "b"], rows)


def spec_with(values, key, rows=120, **cv):
    folds = {} if key == "fold_column" else {"folds": 3}
    return write_spec(Path(), KNN, *noise(rows, c=values), cv=folds | {"repeats": 1, key: "c"} | cv)


def told(*arguments, **cv):
    return cli("check", spec_with(*arguments, **cv)).stderr


MONTHS = pd.date_range("2019-01-01", periods=24, freq="MS").repeat(5)
HOURS = pd.date_range("2021-03-14", periods=120, freq="97min")


@pytest.mark.parametrize(
    ("times", "form"),
    [
        (MONTHS, "%m.%Y"),
        (MONTHS, "%Y.%m"),
        (HOURS, "%m/%d/%Y %I:%M:%S %p"),
        (HOURS, "%Y%m%dT%H%M%S"),
    ],
)
def test_times_sort_as_their_iso_form_does(times, form):
    dataset = experiment_of(spec_with(times.strftime(form), "order")).dataset
    assert dataset.outcomes.times.tolist() == pd.factorize(times)[0].tolist()


def test_months_that_would_sort_wrongly_as_numbers_are_refused():
    spoilt = ["13.2019", *MONTHS.strftime("%m.%Y")[1:]]
    assert "line 2, column 'c': '13.2019'" in refusal("check", spec_with(spoilt, "order"))
    unpadded = [f"{month.year}.{month.month}" for month in MONTHS]
    weeks = [f"{2019 + row // 52}.{row % 52 + 1}" for row in range(120)]
    for cells in (unpadded, weeks, MONTHS.strftime("%m.%y"), MONTHS.strftime("%m%Y").astype(int)):
        assert "a year with a month or a week" in refusal("check", spec_with(cells, "order"))
    assert told(np.linspace(1, 12.9, 120).round(2), "order") == ""
    assert told((2019 + np.arange(120) / 4), "order") == ""


@pytest.mark.parametrize("form", ["%d%m%y", "%m%d%y"])
def test_six_digits_ask_for_their_format_and_then_sort_as_dates(form):
    days = pd.date_range("2015-11-20", periods=120)
    numbers = days.strftime(form).astype(int)
    assert f'"{form}"' in refusal("check", spec_with(numbers, "order"))
    source = {"features": {"x": "numeric", "c": {"type": "date", "format": form}}}
    spec = write_spec(Path(), KNN, *noise(c=numbers), source, cv={"order": "c"})
    assert experiment_of(spec).dataset.frame["c"].tolist() == days.tolist()


def test_times_of_several_zones_sort_by_the_moment_and_keep_their_clock_as_a_feature():
    zones = np.resize(["Asia/Tokyo", "America/Lima"], 120)
    local = [
        hour.tz_localize("UTC").tz_convert(zone) for hour, zone in zip(HOURS, zones, strict=True)
    ]
    table = noise(c=[moment.isoformat() for moment in local])
    source = {"features": {"x": "numeric", "c": "date"}}
    dataset = experiment_of(write_spec(Path(), KNN, *table, source, cv={"order": "c"})).dataset
    assert dataset.outcomes.times.tolist() == list(range(120))
    assert dataset.frame["c"].dt.hour.tolist() == [moment.hour for moment in local]


@pytest.mark.parametrize(
    ("values", "code"),
    [(np.arange(120), "-999"), (HOURS.strftime("%Y-%m-%d"), "1900-01-01")],
)
def test_a_code_for_a_missing_time(values, code):
    assert told(values, "order") == ""
    assert f"{code} may mean missing (4 of 120 rows)" in told(
        [code] * 4 + list(values[4:]), "order"
    )


@pytest.mark.parametrize(
    "pair", [("0001", "1"), ("P-007", "P7"), ("ana", "Ana"), ("José Luis", "Jose-Luis")]
)
@pytest.mark.parametrize(("key", "noun"), [("group", "groups"), ("fold_column", "folds")])
def test_two_spellings_of_one_label(pair, key, noun):
    spec = spec_with(np.tile([*pair, "10"], 40), key)
    said = cli("check", spec, status=2 if key == "group" else 0).stderr
    assert f"count as different {noun}" in said
    assert all(repr(label) in said for label in pair)


def test_labels_that_only_look_alike():
    assert (
        told(
            np.tile(["1-11", "11-1", "111", "1.5", "1.05", "-1", "1", "A+", "A-", "10"], 12),
            "group",
        )
        == ""
    )


@pytest.mark.parametrize("label", ["unknown", "NA", "0", "-999"])
def test_a_group_that_may_mean_missing(label):
    subjects = [label] * 20 + list(np.arange(100) // 2 + 1)
    assert f"{label!r} counts as one group of 20 rows" in told(subjects, "group")


def test_init_finds_subjects_that_are_spelt_two_ways():
    subjects = [f"{row // 2:04}" if row % 2 else str(row // 2) for row in range(120)]
    frame, y = noise(patient_id=subjects)
    frame.assign(y=y).to_csv("t.csv", index=False)
    said = cli("init", "t.csv", "--target", "y").stderr
    assert "an identifier that repeats (60 values in 120 rows)" in said
    assert "'0' and '0000' count as different groups" in said
    cli("init", "t.csv", "--target", "y", "-o", "s.yaml")
    assert experiment_of("s.yaml").dataset.outcomes.groups.tolist() == [n // 2 for n in range(120)]


@pytest.mark.parametrize("key", ["group", "fold_column", "order"])
def test_lopsided_folds(key):
    assert "lopsided" not in told(np.arange(120) // 10 + 1, key)
    assert "the folds are lopsided" in told(np.minimum(np.arange(120) // 2 + 1, 6), key)


def test_init_does_not_chain_groups_through_their_duplicates():
    rng = np.random.default_rng(0)
    orders = pd.DataFrame({"order_id": np.arange(600) // 3, "qty": rng.integers(1, 6, 600)})
    orders["item"] = rng.choice(list("abcdefgh"), 600)
    orders["y"] = orders["qty"] * orders["item"].map(ord) * 0.37
    orders.loc[570:, ["qty", "y"]] = np.arange(30)[:, None] + [6, 0]
    orders.to_csv("t.csv", index=False)
    cli("init", "t.csv", "--target", "y", "--task", "regression", "-o", "s.yaml")
    experiment = experiment_of("s.yaml")
    assert (experiment.spec.cv.group, experiment.spec.cv.group_duplicates) == ("order_id", False)
    assert max(len(split.test) for split in experiment.splits) < 100
    assert "group_duplicates" not in cli("check", "s.yaml").stderr
    text = Path("s.yaml").read_text().replace("group_duplicates: false", "group_duplicates: true")
    Path("s.yaml").write_text(text)
    assert "lopsided" in cli("check", "s.yaml").stderr


def test_rows_of_different_times_are_no_duplicates():
    frame, y = noise(60)
    twice = pd.concat([frame] * 2, ignore_index=True).assign(day=np.arange(120)), np.tile(y, 2)
    assert "duplicates" in cli("check", write_spec(Path(), KNN, *twice, {"ignore": ["day"]})).stderr
    in_time = write_spec(Path(), KNN, *twice, cv={"order": "day"})
    assert "duplicates" not in cli("check", in_time).stderr


def test_folds_that_would_fill_the_memory_are_refused():
    spec = write_spec(Path(), KNN, *noise(100_000), cv={"folds": 10_000, "repeats": 1})
    command = ["sh", "-c", 'ulimit -v 3000000; exec "$@"', "sh", *COMMAND, "check", spec]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "cv.folds: 10,000 splits of 100,000 rows would need" in result.stderr


def growth(rng):
    """Five trees, each measured at the same seven ages."""
    tree, age = np.repeat(np.arange(1, 6), 7), np.tile([118, 484, 664, 1004, 1231, 1372, 1582], 5)
    y = age * np.array([0.08, 0.13, 0.07, 0.14, 0.1])[tree - 1] + rng.normal(0, 4, 35)
    return pd.DataFrame({"zz": tree, "age": age}), y


def ratings(rng):
    """Teachers, whose looks and age are the same in each of their courses."""
    teacher = rng.integers(60, size=300)
    traits = {"looks": rng.normal(size=60).round(3), "age": rng.integers(30, 70, 60)}
    frame = pd.DataFrame({name: own[teacher] for name, own in traits.items()})
    y = rng.normal(size=60)[teacher] + rng.normal(size=300)
    return frame.assign(zz=[f"{n}t" for n in teacher], students=rng.integers(5, 99, 300)), y


def visits(rng):
    """Cows, whose visits are words. One visit was recorded twice."""
    cow, visit = np.r_[0, np.repeat(np.arange(30), 6)], np.r_[0, np.tile(np.arange(6), 30)]
    y = 2 * visit + rng.normal(0, 3, 30)[cow] + rng.normal(size=len(cow))
    return pd.DataFrame({"zz": cow * 7, "visit": [f"visit {n}" for n in visit]}), y


@pytest.mark.parametrize("table", [growth, ratings, visits])
def test_subjects_are_noticed_whatever_their_name_and_order(table):
    rng = np.random.default_rng(0)
    frame, y = table(rng)
    order = rng.permutation(len(y))
    frame, y = frame.iloc[order], y[order].round(2)
    for source in ({}, {"ignore": ["zz"]}):
        (warning,) = cli(
            "check", write_regression(Path(), KNN, frame, y, source)
        ).stderr.splitlines()
        assert "column 'zz'" in warning
        assert "an identifier that repeats" in warning
    cli("init", "data.csv", "--target", "y", "--task", "regression", "-o", "s.yaml")
    assert "# CHECK: it acts as an identifier that repeats" in Path("s.yaml").read_text()
    assert (
        experiment_of(
            write_regression(Path(), KNN, frame, y, cv={"group": "zz", "folds": 5, "repeats": 1})
        ).findings
        == []
    )


def test_kinds_ages_and_doses_are_no_subjects():
    rng = np.random.default_rng(0)
    town, age = rng.integers(30, size=400), rng.integers(20, 70, 400)
    frame = pd.DataFrame({"town": [f"t{n}" for n in town], "town_code": rng.permutation(30)[town]})
    frame = frame.assign(region=rng.choice(list("abcd"), 30)[town], age=age, age_squared=age**2 / 7)
    spec = write_regression(Path(), KNN, frame, rng.normal(age, 20).round(2))
    assert cli("check", spec).stderr == ""
    dose, heat = np.repeat(np.arange(8), 8), np.tile(np.arange(8), 8)
    y = (dose + heat + rng.normal(size=64)).round(2)
    assert (
        cli("check", write_regression(Path(), KNN, pd.DataFrame({"a": dose, "b": heat}), y)).stderr
        == ""
    )
