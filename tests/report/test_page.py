import base64
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from support import ROOT

from dsnn_bench.report.opening import conclusion, ranking_table
from dsnn_bench.report.run_page import run_page
from dsnn_bench.report.tables import to_markdown
from dsnn_bench.results.run_results import Results


def stored(name):
    return Results.load(ROOT / "results" / name)


def page_of(results):
    """The page only embeds its figures, so each is stood in for by its name."""
    page = run_page(results)
    figures = {f"{plot.name}.png": plot.name.encode() for plot in page.plots}
    return BeautifulSoup(page.html(figures), "html.parser")


def unfolded(page, selector):
    return [element for element in page.select(selector) if not element.find_parent("details")]


@pytest.mark.parametrize("name", ["tutorial", "pima"])
def test_the_page_opens_with_the_answer_one_table_and_one_figure(name):
    results = stored(name)
    page = page_of(results)
    opening = unfolded(page, ".conclusion, table, img, nav")
    assert [element.name for element in opening] == ["p", "table", "img", "nav"]
    assert not page.select("details[open]")

    best = results.summary.loc[results.summary[f"{results.metric.name}_corrected"].idxmax()]
    estimate, low, high = results.details["best_of_labels"]
    answer = opening[0].text
    assert answer.startswith(best["model"])
    assert f"{estimate:.1f}% (95% interval {low:.1f}% to {high:.1f}%)" in answer
    assert "significantly better" in answer
    assert answer.count(". ") <= 2


@pytest.mark.parametrize("name", ["tutorial", "pima"])
def test_the_contents_lead_to_every_section_and_no_figure_is_lost(name):
    results = stored(name)
    page = page_of(results)
    assert [link["href"] for link in page.select("nav a")] == [
        "#" + section["id"] for section in page.select("details.section > div")
    ]
    shown = [base64.b64decode(img["src"].partition(",")[2]).decode() for img in page.select("img")]
    assert sorted(shown) == sorted(plot.name for plot in run_page(results).plots)
    assert len(shown) == len(set(shown))


def test_warnings_come_before_the_table_and_none_is_dropped():
    results = stored("car")
    findings = [f"fault number {number}" for number in range(7)]
    page = page_of(
        replace(results, record=results.record.model_copy(update={"findings": findings}))
    )
    before_the_table = page.table.find_all_previous(class_="warning")[::-1]
    assert [warning.text for warning in before_the_table] == [f"Warning: {f}." for f in findings]
    assert len(unfolded(page, ".warning")) == 4


def test_a_warning_shows_its_keys_as_code_and_a_users_backticks_as_text():
    results = stored("car")
    findings = ["column 'a `b` c': the sample's <i>; add `ignore: [<i>]` to `dataset`"]
    results = replace(results, record=results.record.model_copy(update={"findings": findings}))
    warning = page_of(results).select_one(".warning")
    assert [code.text for code in warning.select("code")] == ["ignore: [<i>]", "dataset"]
    assert "column 'a `b` c': the sample's <i>; add ignore: [<i>] to dataset." in warning.text
    assert (
        r"column 'a \`b\` c': the sample's &lt;i&gt;; add `ignore: [<i>]` to `dataset`"
        in to_markdown(run_page(results).exported[0])
    )


def test_the_first_table_is_in_order_of_rank_and_agrees_with_the_tests():
    results = stored("car")
    *lines, baseline = ranking_table(results).lines
    ranked = results.summary.sort_values("rank")["model"].tolist()
    assert [line.cells[0] for line in lines] == ranked
    assert baseline.cells[0] == "Majority class"

    beaten = set(results.summary.query("p_vs_best < 0.05")["model"])
    standings = {line.cells[0]: line.cells[2] for line in lines}
    assert set(standings.values()) == {"best", "worse", "may be as good"}
    assert {model for model in ranked if standings[model] == "worse"} == beaten


def test_the_answer_says_when_the_best_model_may_not_beat_the_baseline():
    results = stored("car")
    doubtful = results.assessment.model_copy(update={"best_of_labels": [98, 60, 99]})
    assert "may be no better than the majority class" not in conclusion(results)
    assert "may be no better than the majority class" in conclusion(
        replace(results, assessment=doubtful)
    )
