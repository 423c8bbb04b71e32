import json
import re
import shutil
from pathlib import Path

import pandas as pd
from support import ROOT, cli, mixed_frame, refusal, snapshot, write_spec

from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.report.tables import to_latex, to_markdown
from dsnn_bench.results.run_results import Results

STORED = ("summary.csv", "folds.csv", "details.json", "run.json")
STORED += ("data.csv", "importance.csv", "effects.csv")


def stored_copy(name):
    Path("runs", name).mkdir(parents=True)
    for file in STORED:
        shutil.copy(ROOT / "results" / name / file, Path("runs", name))
    return Path("runs", name)


def test_report_publishes_and_compares_from_the_csv_and_json_files():
    runs = [stored_copy("car"), stored_copy("cmc")]
    result = cli("report", *runs)
    assert "too few" in result.stderr
    assert "Mean rank" in result.stdout
    for run in runs:
        drawn, committed = snapshot(run), snapshot(ROOT / "results" / run.name)
        listed = set(json.loads(committed["run.json"])["files"]) - {"predictions.npz"}
        assert set(drawn) == listed >= set(committed) - {"predictions.npz"}
        assert all(drawn[name] == committed[name] for name in ("table.md", "table.tex", *STORED))
        assert not re.search(rb'(src|href)="(?!data:|#)', drawn["report.html"])
    assert Path("runs/comparison/critical_difference.pdf").exists()
    assert pd.read_csv("runs/comparison/ranks.csv")["mean_rank"].sum() == 15


def test_the_best_is_bold_and_the_beaten_are_marked():
    results = Results.load(ROOT / "results/car")
    best = results.summary.loc[results.summary["accuracy_corrected"].idxmax()]
    (table,) = score_tables(results)
    assert re.findall(r"\*\*(.*?)\*\*", to_markdown(table)) == [
        best["model"],
        "{accuracy_corrected:.2f} ({accuracy_low:.1f}–{accuracy_high:.1f})".format_map(best),
    ]
    assert rf"\textbf{{{best['model']}}}" in to_latex(table)
    assert re.search(
        r"\| KNN \| 172 neighbors \| 79\.\d\d \| [\d.]+ \| 79\.10 \| [+-]0.*†79", to_markdown(table)
    )


def test_a_damaged_or_newer_folder_is_refused():
    run = stored_copy("car")
    (run / "summary.csv").write_text("experiment,model\n")
    assert "summary.csv: damaged" in refusal("report", run)
    (run / "run.json").write_text(json.dumps({"format_version": 99}))
    assert "upgrade" in refusal("report", run)


def test_awkward_text_stays_text_and_leaks_and_failures_are_marked(tmp_path):
    frame, y = mixed_frame()
    y = pd.Series(y).map({"ill": "<i>$\\oops$", "well": "=2+2"})
    models = {
        "=1+1": {"model": "knn", "neighbors": [3, 5]},
        "../<b>50%_&": {"model": "som", "size": 2, "steps": 10},
        "$\\x$ a|b [red]": {"model": "wsnn"},
        "Peek": {"model": "leaky_mlp", "hidden": [4, 8], "epochs": 2},
        "Bad": {
            "estimator": "faulty.RaisingClassifier",
            "params": {"when_rows_are": ["any", "odd"]},
        },
    }
    spec = write_spec(
        tmp_path, models, frame.rename(columns={"age": "$\\age$"}), y, allow_leakage=True
    )
    shown = cli("run", spec, "--jobs", 1, status=1).stdout
    files = {
        name: content.decode(errors="ignore")
        for name, content in snapshot(Path("results/spec")).items()
    }

    assert all(label in shown for label in models)
    assert [path.name for path in Path("results").iterdir()] == ["spec"]
    assert {"map-b_50.png", "weights-x_a_b_red.pdf", "boxplot-1_1.png"} <= set(files)
    assert not re.search("<[bi]>|<model>", files["report.html"] + files["table.md"])
    assert r"\$\\x\$ a\|b \[red\]" in files["table.md"]
    assert r"../\textless{}b\textgreater{}50\%\_\&" in files["table.tex"]
    assert ",'=1+1," in files["summary.csv"]
    for text in (shown, files["table.md"], files["table.tex"], files["report.html"]):
        assert "Peek (LEAKY)" in text
        assert "is broken" in text
    results = Results.load(Path("results/spec"))
    assert results.summary["model"].tolist() == list(models)
    assert set(results.folds.loc[results.folds["leaky"], "model"]) == {"Peek"}
    assert not results.summary.set_index("model").loc["Peek", "may_be_best"]

    Path("results/spec/mine.png").touch()
    cli("run", spec, "--jobs", 1, "--models", "=1+1", "--out", "results")
    assert {path.stem for path in Path("results/spec").glob("*.png")} == {
        "accuracy",
        "boxplot",
        "boxplot-1_1",
        "calibration",
        "precision_recall",
        "roc",
        "mine",
    }
