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

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


_WITH_EXAMPLES = (
    "tutorial spec commands python regression other_models tuning dates_and_text decisions"
)


@pytest.mark.parametrize("name", _WITH_EXAMPLES.split())
def test_examples_run(name):
    shutil.copytree(ROOT / "datasets", "datasets")
    blocks, names = (
        re.findall(r"```(\w+)\n(.*?)```", (ROOT / f"docs/{name}.md").read_text(), re.DOTALL),
        {},
    )
    assert blocks
    for language, text in blocks:
        if language == "yaml":
            Path(text.splitlines()[0].removeprefix("# file: ")).write_text(text)
        elif language == "python":
            exec(text, names)
        else:
            for line in text.splitlines():
                words = shlex.split(line.removeprefix("$ dsnn-bench "))
                cli(*words, *["--jobs", 1] * (words[0] in ("run", "fit")))


@every_page
def test_tables_are_those_of_the_results(page):
    assert page.read_text() == filled(page), "run `make docs`"


@every_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_export_and_setting_is_documented():
    api, spec = ((ROOT / f"docs/{name}.md").read_text() for name in ("python", "spec"))
    assert [
        name for name in dsnn_bench.__all__ if f"`{getattr(dsnn_bench, name).__name__}`" not in api
    ] == []
    assert [
        name
        for kind in KINDS.values()
        for task in kind.class_names
        for name in [kind.name, *settings_of(kind, task)]
        if f"`{name}" not in spec
    ] == []
