from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import cli, experiment_of, refusal

VALUES = np.round(np.random.default_rng(0).normal(0, 200_000, 40), 2)


def in_lakhs(value):
    whole = f"{abs(value):.2f}"
    head, tail = whole[:-6], whole[-6:]
    pairs = [head[max(0, end - 2) : end] for end in range(len(head), 0, -2)]
    return ("-" if value < 0 else "") + "₹" + ",".join([*reversed(pairs), tail])


def table_with(cells):
    pd.DataFrame({"z": cells, "y": np.arange(len(cells)) % 2}).to_csv("t.csv", index=False)
    return "init", "t.csv", "--target", "y"


@pytest.mark.parametrize(
    "spelt",
    [
        lambda x: f"${x:,.2f}" if x >= 0 else f"(${-x:,.2f})",
        lambda x: f"$ {x:,.2f}" if x >= 0 else f"$ ({-x:,.2f})",
        lambda x: f"{x:,.2f}" if x >= 0 else f"({-x:,.2f})",
        lambda x: f"₩{x:.2f}",
        lambda x: f"R$ {x:.2f}".replace(".", ","),
        lambda x: f"{x:.2f} zł".replace(".", ","),
        lambda x: f"CHF {x:,.2f}",
        lambda x: f"{x:.2f} {'CC' if x > 0 else 'cc'}",
        lambda x: f"{x:.2f}km/h",
        lambda x: f"{x:.2f} sq ft",
        lambda x: f"{x:.2f} °C",
        lambda x: f"${x:.2f}K",
        lambda x: f"${x:.2f}/night",
        in_lakhs,
    ],
)
def test_amounts_are_numbers(spelt):
    cli(*table_with(list(map(spelt, VALUES.tolist()))), "-o", "s.yaml")
    np.testing.assert_array_equal(experiment_of("s.yaml").dataset.frame["z"], VALUES)


def test_a_unit_is_marked_for_checking_and_a_stamp_is_a_date():
    spec = cli(*table_with([f"{1000 + 35 * row} CC" for row in range(40)])).stdout
    assert "z: numeric  # CHECK: read as numbers in CC" in spec
    assert (
        "z: nominal  # CHECK: these may be amounts in mg"
        in cli(*table_with(["5 mg", "10 mg", "50 mg"] * 9)).stdout
    )
    assert "z: date" in cli(*table_with([f"202001{day:02}T000000" for day in range(1, 29)])).stdout


@pytest.mark.parametrize("stray", ["$4,2,100.00", "€12.50", "12.50", "$12 each"])
def test_the_error_names_the_cell_that_is_wrong(stray):
    cells = [f"${abs(value):,.2f}" for value in VALUES]
    table_with([*cells[:30], stray, *cells[30:]])
    Path("s.yaml").write_text(
        "dataset: {path: t.csv, target: y, features: {z: numeric}}\nmodels: {KNN: }"
    )
    assert f"line 32, column 'z': {stray!r}" in refusal("check", "s.yaml")


@pytest.mark.parametrize(("usual", "other"), [("kg", "g"), ("mW", "MW"), ("GB", "Gb")])
def test_mixed_units_are_never_read_as_one(usual, other):
    frame = pd.DataFrame({"z": [f"{row + 1} {other if row == 9 else usual}" for row in range(40)]})
    frame.assign(x=VALUES, y=frame.index % 2).to_csv("t.csv", index=False)
    assert (
        f"- z  # CHECK: amounts in {usual}, but for '10 {other}'"
        in cli("init", "t.csv", "--target", "y").stdout
    )


@pytest.mark.parametrize(
    "spelt", [lambda n: f"room {n}", lambda n: f"{n}{'ABCDEF'[n % 6]}", lambda n: f"({n})"]
)
def test_codes_are_no_amounts(spelt):
    # With few rows for each code, the codes would be taken for subjects.
    assert "z: nominal\n" in cli(*table_with([spelt(row % 19) for row in range(220)])).stdout


def test_a_table_with_no_usable_column_is_refused_with_the_reason():
    refusal = cli(*table_with([f"room {row % 19}" for row in range(72)]), status=2).stderr
    assert "is usable as a feature ('z': an identifier that repeats)" in refusal
