from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import FEATURES, cli, mixed_frame, results_of, reviews, write_regression, write_spec

from dsnn_bench.report.data_tables import by_pages, data_tables


def by_key(data):
    return data.fillna({"column": "", "level": ""}).set_index(["column", "level", "statistic"])


def test_the_figures_are_those_of_pandas_for_all_rows_each_class_and_the_test_file(tmp_path):
    frame, y = mixed_frame()
    y = np.where(frame.index < 3, None, y)
    later, later_y = mixed_frame(50, seed=1)
    later.loc[:4, "region"] = "abroad"
    later.assign(y=later_y).to_csv("later.csv", index=False)
    source = {"features": FEATURES, "test": "later.csv"}
    cli("run", write_spec(tmp_path, {"Linear": {}}, frame, y, source), "--jobs", 1)
    data = by_key(pd.read_csv("results/spec/data.csv"))
    sets = {"all": frame[3:], "class_ill": frame[y == "ill"], "class_well": frame[y == "well"]}
    assert list(data) == [*sets, "test"]
    names = {"std": "sd", "25%": "q1", "50%": "median", "75%": "q3"}
    for header, rows in (sets | {"test": later}).items():
        found = data[header]
        assert found["", "", "rows"] == len(rows)
        for name, value in rows["age"].describe().drop("count").rename(names).items():
            assert found["age", "", name] == pytest.approx(value)
        for level, count in rows["stage"].value_counts().items():
            assert found["stage", level, "count"] == count
        for column in frame:
            assert found[column, "", "missing"] == rows[column].isna().sum()
    assert data["all"]["", "no target", "rows_left_out"] == 3
    assert data["test"]["region", "", "other_levels"] == 5
    assert ("hour", "circular", "type") in data.index
    assert ("hour", "", "mean") not in data.index
    assert "3 were left out" in Path("results/spec/data.tex").read_text()


def test_dates_texts_and_the_users_words_survive_being_stored(tmp_path):
    frame, price = reviews()
    frame["tiny"] = -1e-7 * frame.index
    frame["code"] = np.resize(["=1+1", "007", "a_b & c"], len(frame))
    types = {"day": "date", "review": "text", "nights": "numeric", "tiny": "numeric"}
    source = {"features": types | {"code": "nominal"}, "reviewed": "tiny"}
    spec = write_regression(tmp_path, {"Linear": {}}, frame, price, source, importance="best")
    cli("run", spec, "--jobs", 1)
    cli("report", "results/spec", "--out", "again")
    for name in ("data.csv", "data.tex", "effects.csv", "importance.csv"):
        assert Path("again/spec", name).read_text() == Path("results/spec", name).read_text()
    written, latex = (Path("again/spec", name).read_text() for name in ("data.csv", "data.tex"))
    assert f"day,,min,{frame['day'].min():%Y-%m-%d}\n" in written
    assert "code,'=1+1,count,50" in written
    assert "code,007,count,50" in written
    assert r"a\_b \& c & 50 (33.3\%)" in latex
    assert frame["review"].dropna().iloc[0] not in written


def test_rare_levels_among_many_are_not_named_and_a_long_table_is_cut_into_pages(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(100, 30)).round(2)).add_prefix("x")
    frame["doctor"] = ["Common"] * 40 + [f"Rare {index % 30}" for index in range(60)]
    source = {"features": {"doctor": "nominal"}, "infer_rest": True}
    results = results_of(write_spec(tmp_path, {"Linear": {}}, frame, frame.index % 2, source))
    found = by_key(results.data)["all"]["doctor"]
    assert (found["Common", "count"], found["", "other_levels"]) == (40, 60)
    assert not results.data["level"].str.contains("Rare").any()
    (table,) = data_tables(results)
    pages = list(by_pages(table))
    assert [line for page in pages for line in page.lines] == table.lines
    assert all(len(page.lines) <= 40 and page.lines[0].cells[0] for page in pages)
