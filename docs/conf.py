"""Sphinx's settings. The pages are plain Markdown, so that they also read well in the repository.

This file adds the two things that only the site has: a menu, and a reference made from the code.
"""

import re

from sphinx.application import Sphinx

import dsnn_bench
from dsnn_bench.tasks.metrics import METRICS

project = "dsnn-bench"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
root_doc = "docs/index"
include_patterns = ["*.md", "docs/**", "datasets/README.md", "results/tables/*.md"]
html_theme = "furo"
html_title = project
html_show_copyright = False
html_copy_source = False
# Smart quotes would turn the two hyphens of an option into a dash.
smartquotes = False
myst_heading_anchors = 3
# scikit-learn generates these methods, and their docstrings link to its own manual.
autodoc_default_options = {"exclude-members": "set_fit_request, set_score_request"}
napoleon_use_ivar = True
default_role = "code"

_LINK_IN_A_LIST = re.compile(r"^- \[(.*)\]\((.*)\)$", re.MULTILINE)
_GROUP = re.compile(r"^\*\*(.*?)\*\*.*\n\n((?:- .*\n)+)", re.MULTILINE)


def _menu(index: str) -> str:
    """Make a part of the site's menu from each of the index's lists of links."""
    parts = []
    for caption, links in _GROUP.findall(index):
        entries = _LINK_IN_A_LIST.sub(r"\1 <\2>", links)
        parts.append(f"```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n")
    return "\n".join(parts)


def _options() -> str:
    directive = ".. click:: dsnn_bench.cli.main:main\n   :prog: dsnn-bench\n   :nested: full"
    return f"## Every option\n\n```{{eval-rst}}\n{directive}\n```\n"


def _exports() -> str:
    directives = []
    for name in dsnn_bench.__all__:
        if isinstance(getattr(dsnn_bench, name), type):
            directives.append(f".. autoclass:: dsnn_bench.{name}\n   :members:")
        else:
            directives.append(f".. autofunction:: dsnn_bench.{name}")
    return "## Every class and function\n\n```{eval-rst}\n" + "\n\n".join(directives) + "\n```\n"


def _definitions() -> str:
    lines = [f"- `{metric.name}`: {metric.definition}\n" for metric in METRICS.values()]
    return "## Every metric\n\n" + "".join(lines)


def _extend(app: Sphinx, page: str, source: list[str]) -> None:
    match page:
        case "docs/index":
            source[0] += f"\n{_menu(source[0])}"
        case "docs/reference/commands":
            source[0] += f"\n{_options()}"
        case "docs/reference/python":
            source[0] += f"\n{_exports()}"
        case "docs/reference/metrics":
            source[0] += f"\n{_definitions()}"


def setup(app: Sphinx) -> None:
    app.connect("source-read", _extend)
