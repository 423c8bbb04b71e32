import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit
from support import cli, experiment_of, rare_outcome, refusal, results_of, write_spec

from dsnn_bench.scoring.designs import _blocks

ROWS = 240
MODELS = {"KNN": {"neighbors": [3, 15]}}
SHUFFLED = np.random.default_rng(0).permutation(ROWS)


def spec_with(folder, cv, **columns):
    frame = rare_outcome(ROWS)[0].assign(**columns)
    return write_spec(folder, MODELS, frame, frame["marker"] > 0, {"reviewed": "marker"}, cv=cv)


def divisions(spec):
    return [(split.train.tolist(), split.test.tolist()) for split in experiment_of(spec).splits]


def dates(form):
    return (pd.Timestamp("2019-12-20") + pd.to_timedelta(SHUFFLED, unit="D")).strftime(form)


@pytest.mark.parametrize(
    "when",
    [
        SHUFFLED,
        SHUFFLED / 7 - 9,
        *map(
            dates,
            [
                "%Y-%m-%d",
                "%Y-%m-%d %H:%M",
                "%d/%m/%Y",
                "%m/%d/%Y",
                "%d %b %Y",
                "%d.%m.%Y",
                "%Y%m%d",
            ],
        ),
    ],
    ids=lambda when: str(when[0]),
)
def test_time_order_equals_scikit_learns_on_sorted_rows(tmp_path, when):
    in_order = SHUFFLED.argsort()
    expected = [
        (sorted(in_order[train]), sorted(in_order[test]))
        for train, test in TimeSeriesSplit(5).split(in_order)
    ]
    spec = spec_with(tmp_path, {"order": "when", "folds": 5}, when=when)
    assert divisions(spec) == expected
    assert "when" not in experiment_of(spec).dataset.features


@given(
    st.lists(st.integers(0, 12), min_size=5).filter(lambda x: len(set(x)) > 4), st.integers(2, 5)
)
def test_blocks_follow_time_and_part_no_time(times, count):
    blocks = pd.Series(_blocks(np.array(times), count), index=times).sort_index()
    assert blocks.is_monotonic_increasing
    assert blocks.groupby(level=0).nunique().max() == 1
    assert set(blocks) == set(range(count))


def test_inner_folds_look_forward_too_and_no_group_is_on_both_sides(tmp_path):
    when, patient = SHUFFLED // 4, (SHUFFLED + 5) // 7
    cv = {"order": "when", "group": "patient", "folds": 3, "selection": "nested"}
    found = divisions(spec_with(tmp_path, cv, when=when, patient=patient))
    assert len(found) == 3 * (1 + 5)
    for train, test in found:
        assert when[train].max() < when[test].min()
        assert not set(patient[train]) & set(patient[test])


def test_published_folds_equal_scikit_learns(tmp_path):
    fold = SHUFFLED % 5 - 1
    expected = [(a.tolist(), b.tolist()) for a, b in PredefinedSplit(fold).split()]
    assert divisions(spec_with(tmp_path, {"fold_column": "part"}, part=fold)) == expected


@pytest.mark.parametrize(
    ("key", "words"),
    [("order", "3 blocks in the order of at"), ("fold_column", "the 4 folds of at")],
)
def test_a_fixed_design_runs_once_and_scores_only_tested_rows(tmp_path, key, words):
    cv = {key: "at", "folds": 3 if key == "order" else 4}
    spec = spec_with(tmp_path, cv | {"repeats": 2}, at=SHUFFLED % 4)
    assert f"cv.repeats: with `cv.{key}` it is 1, not 2" in refusal("check", spec)
    spec = spec_with(tmp_path, cv, at=SHUFFLED % 4)
    assert words in cli("check", spec).stdout
    results = results_of(spec)
    found, (row,) = results.predictions, results.summary.itertuples()
    assert sorted(found["row"]) == np.flatnonzero((key == "order") <= SHUFFLED % 4).tolist()
    assert row.accuracy == pytest.approx(100 * (found["truth"] == found["prediction"]).mean())
    assert row.accuracy_low < row.accuracy < row.accuracy_high


@pytest.mark.parametrize(
    ("cv", "cells", "message"),
    [
        (
            {"order": "at"},
            ["01/02/2020", "02/01/2020", "03/01/2020"],
            "could be day-first or month-first",
        ),
        ({"order": "at"}, ["2020-01-02", "2020-01-03", "soon"], "line 4.*write it as"),
        ({"order": "at"}, ["spring", "summer", "autumn"], "line 2.*write it as"),
        ({"order": "at"}, [1, 2, None], "line 4.*has no time"),
        ({"order": "at", "folds": 3}, [1, 2, 3], "need 4 different times"),
        ({"order": "at", "folds": 2, "group": "site"}, [1, 2, 3], "nothing to train on"),
        ({"order": "y"}, [1, 2, 3], "is the target"),
        ({"order": "at", "fold_column": "at"}, [1, 2, 3], "either `order` or `fold_column`"),
        ({"fold_column": "at"}, ["train", "train", "test"], "`dataset.test`"),
        ({"fold_column": "at"}, [-1, -1, 0], "fewer than two folds"),
        ({"fold_column": "at", "group": "site"}, [1, 2, 3], "also in another fold"),
    ],
)
def test_a_design_that_cannot_be_followed_is_refused(tmp_path, cv, cells, message):
    said = refusal("check", spec_with(tmp_path, cv, at=cells * (ROWS // 3)))
    assert re.search(message, said)


@pytest.mark.parametrize(
    "when",
    [
        pd.to_datetime(SHUFFLED, unit="h", utc=True),
        pd.to_timedelta(SHUFFLED, unit="D"),
        pd.CategoricalIndex(
            [f"visit {n}" for n in SHUFFLED], [f"visit {n}" for n in range(ROWS)], True
        ),
    ],
    ids=lambda index: type(index).__name__,
)
def test_a_frames_index_can_be_the_order(tmp_path, when):
    spec = spec_with(tmp_path, {"order": "when"}, when=SHUFFLED)
    rows = pd.read_csv("data.csv").drop(columns="when").set_index(when.rename("when"))
    assert experiment_of(spec, data=rows).dataset.outcomes.times.tolist() == SHUFFLED.tolist()


def test_too_few_groups_for_inner_folds_blames_nested_selection(tmp_path):
    cv = {"group": "site", "folds": 2, "repeats": 1, "selection": "nested"}
    said = refusal("check", spec_with(tmp_path, cv, site=SHUFFLED % 4))
    assert "only 2 groups; use `selection: best`" in said
