"""Each finding is told where it is true, its remedy works, and it is silent elsewhere."""

import html
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from support import CASES, ROOT, cli, experiment_of, random_days, refusal, results_of, write_spec

ROWS = 200
KNN = {"KNN": {"neighbors": 1}}
REGRESSION = {"target": {"column": "y", "task": "regression"}}


def noise(seed=0, rows=ROWS):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["u", "v"])
    return frame, rng.choice(["a", "b"], rows), rng


def told(frame, y, dataset=None, **cv):
    spec = write_spec(Path(), KNN, frame, y, dataset, cv={"folds": 3, "repeats": 1} | cv)
    return cli("check", spec).stderr


def stopped(frame, y, dataset=None, **cv):
    spec = write_spec(Path(), KNN, frame, y, dataset, cv={"folds": 3, "repeats": 1} | cv)
    return refusal("check", spec)


def visits(name="patient_id"):
    frame = pd.read_csv(CASES / "visits.csv").rename(columns={"patient_id": name})
    return frame, frame.pop("died")


def test_init_groups_a_repeated_identifier_and_nothing_is_learned():
    cli("init", CASES / "visits.csv", "--target", "died", "-o", "spec.yaml")
    assert "group: patient_id}  # CHECK" in Path("spec.yaml").read_text()
    assert "Warning" not in cli("check", "spec.yaml").stderr
    assert results_of("spec.yaml", models=["KNN"]).summary["accuracy"][0] < 70


@pytest.mark.parametrize("name", ["patient_id", "Subject No.", "participant", "MRN", "who"])
def test_an_identifier_that_is_ignored_but_not_grouped(name):
    warning = stopped(*visits(name), {"ignore": [name]})
    assert f"column {name!r}: an identifier that repeats (40 values in 320 rows)" in warning
    assert "`cv.group`" in warning
    assert told(*visits(name), {"ignore": [name]}, group=name) == ""
    assert told(*visits(name), {"ignore": [name], "reviewed": [name, "age", "height"]}) == ""


def test_subjects_show_even_with_no_identifier():
    frame, y = visits()
    assert "'age': rows that share a value share" in stopped(frame.drop(columns="patient_id"), y)


def test_a_coarser_group_will_do_and_a_visits_number_is_no_subject():
    frame, y = visits()
    frame = frame.assign(site=frame["patient_id"] % 10, visit_no=np.arange(len(y)) % 16)
    assert told(frame, y, {"ignore": ["patient_id"]}, group="site") == ""


def test_init_still_writes_a_spec_that_runs_if_some_rows_lack_the_identifier():
    frame, y = visits()
    frame.assign(patient_id=frame["patient_id"].mask(frame.index < 3), y=y).to_csv("t.csv")
    cli("init", "t.csv", "--target", "y", "-o", "spec.yaml")
    experiment = experiment_of("spec.yaml")
    assert experiment.dataset.outcomes.group_count == 40 + 3
    assert "3 rows have no group" in experiment.findings[0]
    assert results_of("spec.yaml", models=["KNN"]).summary["accuracy"][0] < 70


def test_identifiers_under_other_names():
    cli("init", CASES / "id_as_feature.csv", "--target", "y", "-o", "spec.yaml")
    experiment = experiment_of("spec.yaml")
    assert (list(experiment.dataset.features), experiment.spec.cv.group) == (["x"], "subject#")
    frame = pd.read_csv(CASES / "id_as_feature.csv")
    y = frame.pop("y")
    said = stopped(frame, y, {"features": dict.fromkeys(frame, "numeric")})
    assert [name for name in frame if f"column {name!r}" not in said] == ["x"]


@pytest.mark.parametrize("name", ["num_children", "education-num", "body mass index", "paid"])
def test_a_count_is_no_identifier(name):
    frame, y, rng = noise()
    assert told(frame.assign(**{name: rng.integers(20, size=ROWS)}), y) == ""


def test_duplicates_that_are_split_on_purpose_are_told_everywhere():
    words = "120 of the 160 rows are duplicates"
    assert words in cli("init", CASES / "duplicates.csv", "--target", "y").stderr
    frame = pd.read_csv(CASES / "duplicates.csv")
    cv = {"folds": 3, "repeats": 1, "group_duplicates": False}
    spec = write_spec(Path(), KNN, frame, frame.pop("y"), cv=cv, name="duplicates")
    assert words in cli("check", spec).stderr
    assert words in cli("run", spec, "--jobs", 1).stderr
    assert words in cli("report", "results/duplicates").stderr
    page = html.unescape(Path("results/duplicates/report.html").read_text())
    assert page.index(words) < page.index("<table>")
    assert "<code>cv.group_duplicates: true</code>" in page
    for name in ("table.md", "table.tex", "run.json"):
        assert words in Path("results/duplicates", name).read_text()


def test_duplicates_stay_in_one_fold_by_default():
    by_default = results_of(CASES / "duplicates.yaml")
    assert (by_default.findings, by_default.spec.cv.group_duplicates) == ([], True)
    assert by_default.summary["accuracy_low"][0] < 50 < by_default.summary["accuracy_high"][0]
    frame = pd.read_csv(CASES / "duplicates.csv")
    assert told(frame, frame.pop("y"), group_duplicates=True) == ""


def test_duplicates_that_published_folds_split_stop_a_run_until_the_spec_accepts_them():
    frame = pd.read_csv(CASES / "duplicates.csv")
    table = frame.assign(part=np.random.default_rng(0).integers(3, size=160)), frame.pop("y")
    assert "  cv:\n    group_duplicates: false" in stopped(*table, fold_column="part")
    assert "duplicates" in told(*table, fold_column="part", group_duplicates=False)


def test_duplicates_and_a_group_are_both_kept_together():
    frame, y, _ = noise(rows=60)
    frame = pd.concat([frame, frame[:20]], ignore_index=True).assign(site=np.arange(80) // 2)
    assert "20 of the 80 rows" in told(
        frame, np.r_[y, y[:20]], group="site", group_duplicates=False
    )
    told(frame, np.r_[y, y[:20]], group="site")
    for split in experiment_of("spec.yaml").splits:
        for column in ("u", "site"):
            assert not set(frame[column][split.train]) & set(frame[column][split.test])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("columns", "levels"), [(1, 30), (2, 12), (4, 3), (8, 2)])
def test_repeats_by_chance_are_not_told_but_copies_are(seed, columns, levels):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(levels, size=(300, columns))).add_prefix("x")
    by_rule = frame["x0"] < levels / 2
    for y in (rng.integers(2, size=300), by_rule, by_rule ^ (rng.random(300) < 0.1)):
        assert "duplicates" not in told(frame, y, {"reviewed": ["x0"]})
    distinct = frame.drop_duplicates()
    y = rng.integers(2, size=len(distinct))
    assert "duplicates" in told(pd.concat([distinct] * 4), np.tile(y, 4))


def test_leakage_is_told_by_init_check_and_run_alike():
    frame, _, rng = noise()
    price = rng.normal(100, 20, ROWS).round(2)
    spec = write_spec(
        Path(), KNN, frame.assign(net=0.9 * price), price, {"target": {"column": "y", "bins": 2}}
    )
    words = "column 'net': it tells the class almost by itself, which may be target leakage"
    assert words in cli("init", "data.csv", "--target", "y", "--task", "classification").stderr
    (said,) = {refusal(command, spec) for command in ("check", "run")}
    assert words in said


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, u: np.where(y == "a", "drug", "none"),
        lambda y, u: u.mask(y == "a"),
        lambda y, u: (y == "a") * 10 + u,
    ],
    ids=["level", "gap", "number"],
)
def test_kinds_of_leak(leak):
    frame, y, _ = noise()
    frame["later"] = leak(y, frame["u"])
    assert "'later': it tells the class" in stopped(frame, y)
    assert told(frame, y, {"ignore": ["later"]}) == told(frame, y, {"reviewed": ["LATER"]}) == ""
    assert "did you mean 'later'" in refusal(
        "check", write_spec(Path(), KNN, frame, y, {"reviewed": "latr"})
    )


def test_one_of_many_columns_may_part_a_few_rows_by_luck():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 300))).add_prefix("gene")
    y = np.arange(10) % 2
    assert (frame[y == 0].max() < frame[y == 1].min()).any()
    assert told(frame, y) == ""


def test_a_row_number_that_follows_the_class_stops_a_run():
    frame, y, _ = noise()
    source = {"features": dict.fromkeys(["u", "v", "id"], "numeric")}
    assert "an identifier" in told(frame.assign(id=frame.index), y, source)
    assert "ignore: [id]" in stopped(frame.assign(id=frame.index), np.sort(y), source)


def test_a_rare_class_between_two_others_does_not_part_them():
    frame, y, _ = noise()
    medians = frame["u"].groupby(y).median()
    frame.loc[0, "u"], y[0] = medians.mean(), "c"
    assert "leakage" not in told(frame, y)


def test_lookalike_classes():
    frame = pd.read_csv(CASES / "dotted_classes.csv")
    assert "'high' and 'high.' count as different classes" in stopped(frame, frame.pop("y"))


@pytest.mark.parametrize(
    ("levels", "is_told"),
    [
        (["Oslo", "OSLO"], True),
        (["São Paulo", "Sao Paulo"], True),
        (["self-employed", "self employed"], True),
        (["A+", "A-", "A"], False),
        (["1-2", "12", "1 2"], False),
    ],
)
def test_lookalike_levels(levels, is_told):
    frame, y, rng = noise()
    said = told(frame.assign(x=rng.choice([*levels, "p", "q"], ROWS)), y)
    assert ("count as different values" in said) == is_told


@pytest.mark.parametrize(
    ("values", "code", "is_told"),
    [
        (lambda rng: rng.normal(120, 15, ROWS).round(), 0, True),
        (lambda rng: rng.normal(0, 1, ROWS).round(2), -999, True),
        (lambda rng: rng.uniform(20, 90, ROWS).round(), -1, True),
        (lambda rng: rng.integers(1, 6, ROWS), 99, True),
        (lambda rng: rng.normal(20, 6, ROWS).round(1), -200, True),
        (lambda rng: rng.normal(0, 3, ROWS).round(1), -200, True),
        (lambda rng: rng.uniform(20, 90, ROWS).round(), 555, True),
        (lambda rng: rng.integers(1, 6, ROWS), 88, True),
        (lambda rng: rng.integers(1, 6, ROWS), 9, True),
        (lambda rng: rng.normal(80, 9, ROWS).round(2), -999.25, True),
        (lambda rng: rng.choice([1, 2, 5, 10], ROWS), 100, False),
        (lambda rng: rng.lognormal(3, 0.5, ROWS).round().clip(0, 60), 70, False),
        (lambda rng: rng.integers(1, 6, ROWS), -1, True),
        (lambda rng: rng.normal(9, 9, ROWS).round(1), -999.9, True),
        (lambda rng: rng.choice([9, 19, 29], ROWS), 99, False),
        (lambda rng: rng.integers(0, 2, ROWS), -1, False),
        (lambda rng: rng.normal(0, 0.25, ROWS).round(2).clip(-0.9, 1), -1, False),
        (lambda rng: rng.lognormal(5, 1, ROWS).round(), 0, False),
        (lambda rng: rng.integers(1, 99, ROWS), 99, False),
    ],
)
def test_codes_for_missing(values, code, is_told):
    frame, y, rng = noise()
    frame["x"] = np.where(np.arange(ROWS) < 9, code, values(rng))
    assert (f"'x': {code} may mean missing (9 of" in told(frame, y)) == is_told
    assert ("may mean" in cli("init", "data.csv", "--target", "y").stdout) == is_told
    features = {"u": "numeric", "v": "numeric", "x": {"type": "numeric", "missing": [code]}}
    assert told(frame, y, {"features": features}) == ""


def test_a_spreadsheets_numbers_for_dates():
    frame, y, rng = noise()
    days = rng.integers(43_000, 45_000, ROWS)
    assert "spreadsheet's numbers for dates" in told(frame.assign(visit_date=days), y)
    assert told(frame.assign(income=days), y) == ""


def test_one_height_in_two_units_makes_no_duplicates():
    inches = np.random.default_rng(0).normal(78, 3, ROWS).round()
    frame = pd.DataFrame({"inches": inches, "metres": inches * 0.0254})
    assert "duplicates" not in told(frame, inches > 78, {"reviewed": list(frame)})


def test_a_date_that_may_mean_missing():
    frame, y, rng = noise()
    frame["day"] = random_days(rng, ROWS).where(frame.index > 8, pd.Timestamp("1900-01-01"))
    assert "1900-01-01 may mean missing (9 of" in told(frame, y, {"infer_rest": True})


def test_a_surveys_codes_are_told_together():
    frame, y, rng = noise()
    frame["x"] = rng.choice([-8, 1, 2, 3, 4, 5, 98, 99], ROWS)
    assert "`missing: [-8, 98, 99]`" in told(frame, y)


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize(
    ("column", "is_told"),
    [
        (lambda y, noise: y + noise / 10, "stops"),
        (lambda y, noise: np.log(y), "stops"),
        (lambda y, noise: y + noise, True),
        (lambda y, noise: np.exp((y + noise) / 10), True),
        (lambda y, noise: (y // 3).astype(int).astype(str) + " band", True),
        (lambda y, noise: (0.2 * y).mask(noise > 1.5), "stops"),
        (lambda y, noise: y + 6 * noise, False),
        (lambda y, noise: (noise > 0).astype(int), False),
    ],
)
def test_a_column_that_is_nearly_a_numeric_target(column, is_told, is_sorted):
    frame, _, rng = noise()
    y = pd.Series(rng.normal(100, 15, ROWS).round(1))
    y = y.sort_values(ignore_index=True) if is_sorted else y
    frame["billed"] = column(y, rng.normal(0, 1.2, ROWS))
    said = (stopped if is_told == "stops" else told)(frame, y, REGRESSION)
    assert ("'billed'" in said) == bool(is_told)


def test_two_series_that_only_grow_together_are_no_leak():
    frame, _, rng = noise()
    y, other = np.arange(ROWS) + rng.normal(0, 2, (2, ROWS)).round(2)
    assert told(frame.assign(other=other), y, REGRESSION) == ""
    assert "target leakage" in stopped(frame.assign(other=1.2 * y), y, REGRESSION)


def test_init_finds_the_five_columns_of_pima_that_its_dataset_file_marks():
    said = cli("init", ROOT / "datasets/pima.csv", "--target", "diabetes").stderr
    for name, feature in experiment_of("pima").dataset.features.items():
        assert (f"{name!r}: 0 may mean missing" in said) == bool(feature.missing)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_scikit_learns_tables_have_no_finding(name):
    getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv("t.csv", index=False)
    assert "t.csv" not in cli("init", "t.csv", "--target", "target").stderr


def test_the_order_of_the_columns_changes_nothing():
    frame, y, _ = noise()
    frame = frame.assign(w=frame["u"] * frame["v"], serial=np.arange(ROWS) * 3)
    found = [
        results_of(write_spec(Path(), {"RF": {"trees": 5}}, one, y, metrics=["brier"]))
        for one in (frame, frame.iloc[:, ::-1])
    ]
    pd.testing.assert_frame_equal(found[0].folds, found[1].folds)
    Path("again.yaml").write_text(json.dumps(found[0].run["spec"]))
    pd.testing.assert_frame_equal(results_of("again.yaml").folds, found[0].folds)


@pytest.mark.parametrize(
    ("name", "subjects", "rows", "stops"),
    [("ID", 20, 60, True), ("ID", 8, 30, False), ("who", 40, 8, True), ("rig_id", 20, 60, True)],
)
def test_subjects_whose_features_only_cluster(name, subjects, rows, stops):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(subjects), rows)
    frame = pd.DataFrame({"u": rng.normal(size=subjects)[who] + rng.normal(0, 0.05, len(who))})
    frame[name], y = who, who % 2
    said = (stopped if stops else told)(frame, y, {"ignore": [name]})
    assert f"{name!r}: an identifier that repeats" in said


@pytest.mark.parametrize(("name", "values"), [("family_number", 7), ("diagnosis_id", 14)])
def test_a_code_or_a_size_is_no_subject(name, values):
    frame, y, rng = noise()
    frame.assign(**{name: rng.integers(values, size=ROWS)}, y=y).to_csv("t.csv", index=False)
    assert "subjects" not in cli("init", "t.csv", "--target", "y").stderr


def test_with_published_folds_the_remedy_is_theirs():
    frame, y = visits()
    frame["part"] = frame.index % 3
    said = stopped(frame, y, {"ignore": ["patient_id"]}, fold_column="part")
    assert "give the rows of each subject one fold" in said
