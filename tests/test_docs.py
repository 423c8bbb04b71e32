import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT, cli

import dsnn_bench
from dsnn_bench.kinds.catalogue import KINDS
from dsnn_bench.spec.grid import settings_of
from scripts.fill_docs import PAGES, filled

# Without a budget, a spec from `init` would run for a minute.
QUICK_OPTIONS = {"init": ["--budget", 1], "run": ["--jobs", 1], "fit": ["--jobs", 1]}


def examples_of(page):
    """Blocks marked `sh` or `py` need another machine or the reader's own data, and do not run."""
    return re.findall(r"```(yaml|python|console)\n(.*?)```", page.read_text(), re.DOTALL)


def links_of(page):
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())


def anchors_of(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def copy_datasets():
    """The tutorial's tables keep only their first rows, as its models would take a minute."""
    shutil.copytree(ROOT / "datasets", "datasets")
    for table in Path("datasets/simulated").glob("*.csv"):
        table.write_text("".join(table.read_text().splitlines(keepends=True)[:500]))


@for_each([page for page in PAGES if examples_of(page)])
def test_examples_run(page):
    copy_datasets()
    names = {}
    for language, text in examples_of(page):
        if language == "yaml" or text.startswith("# file: "):
            assert text.startswith("# file: ")
            Path(text.splitlines()[0].removeprefix("# file: ")).write_text(text)
        elif language == "python":
            exec(text, names)
        else:
            for line in text.splitlines():
                words = shlex.split(line.removeprefix("$ dsnn-bench "))
                cli(*words, *QUICK_OPTIONS.get(words[0], []))


@for_each(PAGES)
def test_tables_are_those_of_the_results(page):
    assert page.read_text() == filled(page), "run `make doc_tables`"


@for_each([*PAGES, ROOT / "datasets/README.md"])
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in links_of(page):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/index.md"
    listed = {(index.parent / path).resolve() for path, _ in links_of(index)}
    assert set(PAGES) - listed == {index}


def test_every_export_is_documented():
    api = (ROOT / "docs/reference/python.md").read_text()
    names = [getattr(dsnn_bench, name).__name__ for name in dsnn_bench.__all__]
    assert [name for name in names if f"`{name}" not in api] == []


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_setting_is_in_an_exported_docstring_or_the_reference(kind):
    reference = "".join(page.read_text() for page in ROOT.glob("docs/reference/*.md"))
    assert f"`{kind.name}`" in reference
    # A diagnostic that leaks has the settings of the model that it is made from.
    documented_as = KINDS[kind.name.removeprefix("leaky_")]
    for task in kind.class_names:
        exported = getattr(dsnn_bench, documented_as.class_names[task], None)
        docstring = exported.__doc__ if exported else ""
        assert [
            name
            for name in settings_of(kind, task)
            if f"\n{name} :" not in docstring and f"`{name}" not in reference
        ] == []
