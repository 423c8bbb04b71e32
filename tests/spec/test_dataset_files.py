from pathlib import Path

import pytest
from support import ROOT, cli, experiment_of, refusal

from dsnn_bench.spec.spec_files import bundled_datasets

DATASET = """\
path: t.csv
target: y
ignore: [id]
features:
  age: numeric
  ward: nominal
"""


@pytest.fixture(autouse=True)
def _files():
    Path("data").mkdir()
    Path("specs").mkdir()
    rows = "".join(f"{n},{n % 7},{n % 3},{n % 2}\n" for n in range(24))
    Path("data/t.csv").write_text("id,age,ward,y\n" + rows)
    Path("data/d.yaml").write_text(DATASET)


def spec(dataset):
    Path("specs/s.yaml").write_text(f"models: {{KNN: {{}}}}\ndataset: {dataset}\n")
    return "specs/s.yaml"


def types(dataset):
    features = experiment_of(spec(dataset)).dataset.features
    return [(name, feature.type) for name, feature in features.items()]


def test_a_file_says_what_its_mapping_would_with_paths_relative_to_itself():
    inline = "{path: ../data/t.csv, target: y, ignore: id, features: {age: numeric, ward: nominal}}"
    assert experiment_of(spec("../data/d.yaml")).spec == experiment_of(spec(inline)).spec


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ("features: {age: nominal}", [("age", "nominal"), ("ward", "nominal")]),
        ("ignore: AGE, features: {Ward: numeric}", [("ward", "numeric")]),
        ("ignore: age", [("ward", "nominal")]),
        ("ignore: [age], features: {id: numeric}", [("ward", "nominal"), ("id", "numeric")]),
        ("features: null", [("age", "numeric"), ("ward", "numeric")]),
        ("path: ../data/t.csv", [("age", "numeric"), ("ward", "nominal")]),
    ],
)
def test_extends_changes_only_what_it_names(changes, expected):
    assert types(f"{{extends: ../data/d.yaml, {changes}}}") == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("age: numeric", "age: numerc", "d.yaml, line 5: features.age: unknown type"),
        ("ward:", "wart:", "d.yaml, line 6: features.wart: "),
        ("target: y", "targt: y", "d.yaml, line 2: targt: unknown key"),
        ("path: t.csv", "path: t.csv\nversion: 2", "line 2: version: this release reads"),
        ("path: t.csv", "extends: d.yaml", "cannot use `extends`"),
        (DATASET, "d.yaml", "expected a mapping"),
    ],
)
def test_a_fault_is_named_in_the_file_that_has_it(old, new, message):
    Path("data/d.yaml").write_text(DATASET.replace(old, new))
    assert message in refusal("check", spec("../data/d.yaml"))


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("../data/t.csv", "write {path: ../data/t.csv, target: ...}"),
        ("absent.yaml", "s.yaml, line 2: dataset: specs/absent.yaml: cannot read it"),
        ("[pima, car]", "under `datasets`"),
        ("{extend: pima}", "did you mean 'extends'?"),
        ("pimma", "did you mean 'pima'?"),
        ("{extends: [a]}", "expected the path of a dataset file"),
        ("{extends: pima, features: {age: odd}}", "s.yaml, line 2: dataset.features.age: unknown"),
        ("{extends: pima, features: [age]}", "s.yaml, line 2: dataset.features: expected a map"),
    ],
)
def test_a_wrong_reference(dataset, message):
    assert message in refusal("check", spec(dataset))


def test_a_spec_from_init_serves_as_a_dataset_file():
    cli("init", "data/t.csv", "--target", "y", "-o", "data/own.yaml")
    own = experiment_of("data/own.yaml").dataset.fingerprint
    assert experiment_of(spec("../data/own.yaml")).dataset.fingerprint == own
    Path("data/own.yaml").write_text("dataset: {path: t.csv, target: y}\ncv: {group: ward}")
    assert "repeat its design with `cv: {group: ward}`" in refusal(
        "check", spec("../data/own.yaml")
    )
    for group in ("ward", "null"):
        text = f"dataset: own.yaml\ncv: {{group: {group}, folds: 2}}\nmodels: {{KNN: {{}}}}"
        Path("data/s.yaml").write_text(text)
        cli("check", "data/s.yaml")


def test_a_dataset_file_is_no_spec():
    assert "this is a dataset file" in refusal("run", "data/d.yaml")


def test_fit_does_not_write_over_a_dataset_file():
    words = "fit", spec("../data/d.yaml"), "--model", "KNN", "-o", "data/d.yaml"
    assert "also an input" in refusal(*words)


@pytest.mark.parametrize("data", sorted(ROOT.glob("datasets/*.csv*")), ids=lambda path: path.name)
def test_each_shipped_file_has_a_dataset_file(data):
    name = data.name.partition(".")[0]
    assert name in bundled_datasets()
    assert data in experiment_of(spec(name)).files
    said = cli("check", spec(name)).stderr
    assert "Warning" not in said
    assert ("stay in one fold" in said) == (name in ("gene_sequences", "horse_colic"))


def test_the_example_spec_says_what_pimas_dataset_file_does():
    example, file = experiment_of("pima"), experiment_of(spec("pima"))
    assert example.dataset.fingerprint == file.dataset.fingerprint
