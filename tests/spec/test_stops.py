"""A finding that makes the score wrong stops a run, and the lines that it gives really mend it."""

import json
import re
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from support import cli, experiment_of, refusal, results_of, write_spec

KNN = {"KNN": {"neighbors": 1}}
REGRESSION = {"target": {"column": "y", "task": "regression"}}


def subjects(name, spelt=str, each=5):
    """Rows of 60 subjects, with a class for each subject that nothing predicts."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(60), each)
    cells = rng.normal(size=(60, 4))[who] + rng.normal(0, 0.4, (len(who), 4))
    frame = pd.DataFrame(cells.round(2)).add_prefix("m").assign(**{name: list(map(spelt, who))})
    return frame, np.array(["a", "b"])[rng.permutation(60)[who] % 2]


def noise(rows=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["u", "v"])
    return frame, rng.choice(["a", "b"], rows)


def leak():
    frame, y = noise()
    return frame.assign(drug=np.where(y == "a", "given", "none")), y, {}, {}


def lookalikes():
    frame, y = subjects("patient", "P-{:03}".format)
    frame["patient"] = frame["patient"].mask(frame.index % 2 == 0, frame["patient"].str.lower())
    return frame, y, {}, {"group": "patient"}


FAULTS = {
    "patient": lambda: (*subjects("patient_id"), {"ignore": ["patient_id"]}, {}),
    "paciente": lambda: (*subjects("paciente", "P{:03}".format), {}, {}),
    "many visits": lambda: (*subjects("Teilnehmer", "TN-{}".format, each=15), {}, {}),
    "hashes": lambda: (*subjects("患者", lambda n: f"a{n * 2654435761 % 16**9:09x}0"), {}, {}),
    "sites": lambda: (*subjects("paciente", lambda n: f"{n % 3:02}-{n:03}", each=25), {}, {}),
    "words": lambda: (*subjects("paciente", "Paciente {}".format), {}, {}),
    "numbers": lambda: (*subjects("sujet"), {}, {}),
    "leak": leak,
    "lookalikes": lookalikes,
}
every_fault = pytest.mark.parametrize("fault", FAULTS)


def spec_for(fault):
    frame, y, source, cv = FAULTS[fault]()
    return write_spec(Path(), KNN, frame, y, source, cv={"folds": 3, "repeats": 1} | cv)


def add_lines(spec, message, after):
    """Put into a spec the keys that a message gives after these words."""
    lines = re.search(rf"{after}.*\n((?:  .*\n)+)", message)[1]
    content = json.loads(spec.read_text())
    for section, keys in yaml.safe_load(textwrap.dedent(lines)).items():
        content[section] |= keys
    spec.write_text(json.dumps(content, ensure_ascii=False))


@every_fault
def test_nothing_is_trained_and_the_lines_give_a_score_of_chance(fault):
    spec = spec_for(fault)
    said = refusal("run", spec)
    assert refusal("fit", spec, "--include-rows", "-o", "m.skops") == said
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "spec.yaml"]
    add_lines(spec, said, "To mend this")
    assert results_of(spec).summary["accuracy"][0] < 60


@every_fault
def test_a_reviewed_finding_passes_and_the_report_says_so(fault):
    spec = spec_for(fault)
    while (result := cli("check", spec, status=None)).exit_code:
        add_lines(spec, result.stderr, "If all is right")
    cli("run", spec, "--jobs", 1)
    # This is the control: on a target of noise, the fault gives a score well above chance.
    assert pd.read_csv("results/spec/summary.csv")["accuracy"][0] > 60
    for name in ("report.html", "table.md"):
        assert "The spec lets this pass" in Path("results/spec", name).read_text()


@every_fault
def test_init_writes_a_spec_that_runs_and_scores_chance(fault):
    spec_for(fault)
    cli("init", "data.csv", "--target", "y", "-o", "mine.yaml")
    results = results_of("mine.yaml", models=["KNN"])
    assert results.summary["accuracy_corrected"][0] < 60
    assert results.spec.dataset.as_json().get("reviewed") is None


@pytest.mark.parametrize(
    ("known", "code", "source"),
    [
        (np.arange(300) / 7 + 20, -999, REGRESSION),
        (np.arange(300) / 7 + 20, 9999, {"target": {"column": "y", "bins": 2}}),
        (np.arange(300) / 7 + 20, -32768, REGRESSION),
        (np.arange(300) % 2, -99, {}),
        (np.resize(["yes", "no"], 300), "NA", {}),
    ],
)
def test_a_customary_code_in_the_target(known, code, source):
    frame = noise()[0].assign(w=np.resize([-999, -99, 9999, 3, 4], 300))
    spec = write_spec(Path(), KNN, frame, [code] * 8 + list(known[8:]), source)
    said = refusal("run", spec)
    assert f"missing: [{code}]" in said
    add_lines(spec, said, "To mend this")
    cli("init", "data.csv", "--target", "y", "-o", "mine.yaml")
    for mended in (spec, "mine.yaml"):
        dataset = experiment_of(mended, models=["KNN"]).dataset
        assert len(dataset.y) == 292
        assert dataset.frame["w"].notna().all()


def test_a_guess_stays_a_warning():
    """Houses share their neighbourhood's place and price, and new houses will do so too."""
    rng = np.random.default_rng(0)
    area = rng.integers(28, size=600)
    names = np.array(["".join(rng.choice(list("bdkmprstaeiou"), 7)) for _ in range(28)])
    places = rng.normal(size=(28, 2))[area] + rng.normal(0, 0.05, (600, 2))
    frame = pd.DataFrame(places.round(3), columns=["north", "east"]).assign(area=names[area])
    price = (rng.normal(size=28)[area] + rng.normal(size=600)).round(2)
    said = cli("check", write_spec(Path(), KNN, frame, price, REGRESSION)).stderr
    assert "Warning: data.csv: column 'area': it acts as an identifier" in said


def test_a_listed_feature_must_also_leave_the_list():
    frame, y, *_ = leak()
    source = {"features": {"u": "numeric", "drug": "binary"}, "ignore": ["v"]}
    said = refusal("run", write_spec(Path(), KNN, frame, y, source))
    assert "ignore: [v, drug]\nAlso remove from `dataset.features`: drug\n" in said


@pytest.mark.parametrize(
    "column",
    [
        lambda rng: np.resize(np.arange(1, 53), 520),
        lambda rng: rng.choice([f"E{n}" for n in range(10, 50)], 520),
    ],
    ids=["weeks", "diagnoses"],
)
def test_a_code_that_predicts_the_target_is_no_reason_to_stop(column):
    frame, rng = noise(520)[0], np.random.default_rng(0)
    codes, _ = pd.factorize(values := column(rng))
    y = (rng.normal(size=52)[codes] + rng.normal(size=520)).round(2)
    spec = write_spec(Path(), KNN, frame.assign(code=values), y, REGRESSION)
    cli("init", "data.csv", "--target", "y", "-o", "mine.yaml")
    for one in (spec, "mine.yaml"):
        assert "code" in experiment_of(one, models=["KNN"]).dataset.features


def test_the_training_patients_in_a_test_file_stop_a_run_though_none_repeats_in_either():
    frame, y = subjects("patient_id", each=2)
    frame[1::2].assign(y=y[1::2]).to_csv("later.csv", index=False)
    spec = write_spec(Path(), KNN, frame[::2], y[::2], {"test": "later.csv"})
    assert "60 of the 60 identifiers are those of training rows" in refusal("run", spec)


def test_init_joins_lookalikes_also_where_a_row_has_no_subject():
    frame, y, *_ = lookalikes()
    frame.assign(patient=frame["patient"].mask(frame.index == 0), y=y).to_csv("t.csv", index=False)
    cli("init", "t.csv", "--target", "y", "-o", "mine.yaml")
    assert experiment_of("mine.yaml").dataset.outcomes.group_count == 61
