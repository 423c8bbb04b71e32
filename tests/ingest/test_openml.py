"""scikit-learn's own `fetch_openml` runs. Only the server's answers are ours."""

import gzip
import hashlib
import io
import json
import urllib.error
import urllib.request
import urllib.response
from email.message import Message
from pathlib import Path

import pytest
from support import cli, experiment_of, refusal

ATTRIBUTES = {
    "row": "numeric",
    "deck": "{1,2,3}",
    "alone": "{TRUE,FALSE}",
    "fare": "numeric",
    "y": "{0,1}",
}
ROWS = [[n, n % 3 + 1, ["TRUE", "FALSE"][n % 4 > 0], n * 7 % 11 + 0.5, n % 2] for n in range(12)]


class OpenML(urllib.request.BaseHandler):
    """Answers every request, so that none leaves the process."""

    def __init__(self):
        self.format, self.damage, self.is_up = "ARFF", lambda packed: packed, True
        self.rows = [",".join(map(str, row)) for row in ROWS]

    def default_open(self, request):
        if not self.is_up:
            raise urllib.error.URLError("no route")
        path, headers = request.selector.removeprefix("/api/v1/json/data/"), Message()
        headers["Content-Encoding"] = "gzip"
        if path == "/t.arff":
            content = self.damage(gzip.compress(self.arff()))
        elif path in self.pages():
            content = gzip.compress(json.dumps(self.pages()[path]).encode())
        else:
            raise urllib.error.HTTPError(request.full_url, 412, "unknown", headers, io.BytesIO())
        response = urllib.response.addinfourl(io.BytesIO(content), headers, request.full_url, 200)
        response.msg = "OK"
        return response

    def arff(self):
        head = [f"@attribute {name} {kind}" for name, kind in ATTRIBUTES.items()]
        return "\n".join(["@relation t", *head, "@data", *self.rows, ""]).encode()

    def pages(self):
        description = {"name": "t", "status": "active", "description": "", "format": self.format}
        description |= {"url": "https://openml.invalid/t.arff"}
        description |= {"md5_checksum": hashlib.md5(self.arff()).hexdigest()}
        features = [
            {
                "index": str(index),
                "name": name,
                "data_type": "numeric" if kind == "numeric" else "nominal",
                "is_target": json.dumps(name == "y"),
                "is_row_identifier": json.dumps(name == "row"),
                "is_ignore": "false",
                "number_of_missing_values": "0",
            }
            for index, (name, kind) in enumerate(ATTRIBUTES.items())
        ]
        qualities = [{"name": "NumberOfInstances", "value": len(self.rows)}]
        return {
            "7": {"data_set_description": description},
            "features/7": {"data_features": {"feature": features}},
            "qualities/7": {"data_qualities": {"quality": qualities}},
        }


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "downloads"))
    urllib.request.install_opener(urllib.request.build_opener(handler := OpenML()))
    yield handler
    urllib.request.install_opener(None)


def spec(cv=None, **dataset):
    content = {"dataset": {"openml": 7, "target": "y"} | dataset, "cv": cv or {"folds": 2}}
    Path("s.yaml").write_text(json.dumps(content | {"models": {"KNN": {}}}))
    return "s.yaml"


def assert_reads_the_rows():
    dataset = experiment_of(spec()).dataset
    expected = [[str(deck), alone, fare] for _, deck, alone, fare, _ in ROWS]
    assert dataset.frame[["deck", "alone", "fare"]].values.tolist() == expected
    assert dataset.y.tolist() == [row[-1] for row in ROWS]


def test_levels_that_are_integers_or_booleans():
    assert_reads_the_rows()
    assert 'openml: "7"' in cli("init", "openml:7", "--target", "y").stdout


def test_a_sparse_dataset(server):
    server.format = "Sparse_ARFF"
    server.rows = [
        "{" + ",".join(f"{at} {cell}" for at, cell in enumerate(row) if cell) + "}" for row in ROWS
    ]
    assert_reads_the_rows()


def test_a_spec_may_list_a_column_that_openml_withholds():
    features = {"deck": "nominal", "alone": "binary", "fare": "numeric"}
    assert cli("check", spec(ignore=["row"], features=features)).stderr == ""
    assert "has no 'row'" in cli("check", spec(features=features | {"row": "numeric"})).stderr
    assert "OpenML withholds" in refusal("check", spec({"group": "row"}))


@pytest.mark.parametrize(
    "damage", [lambda packed: packed[:-30], lambda packed: gzip.compress(b"@relation")]
)
def test_a_damaged_download_is_named_and_the_next_try_works(server, damage):
    server.damage = damage
    assert "cut off or damaged" in refusal("check", spec())
    server.damage = bytes
    assert_reads_the_rows()


def test_no_such_dataset_and_no_network(server):
    assert "no such dataset" in refusal("check", spec(openml=8))
    server.is_up = False
    assert "Check the network, or run on a local copy with --data" in refusal("run", spec())
    Path("copy.arff").write_bytes(server.arff())
    cli("check", "s.yaml", "--data", "copy.arff")
