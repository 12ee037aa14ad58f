"""The manual's links and lists."""

import re
import sys

import pytest

from support.binding import ROOT
from support.installation import output

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.S), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_chart_has_the_pages_figures():
    chart = (ROOT / "docs" / "speed.svg").read_text()
    assert output(sys.executable, ROOT / "bench" / "chart.py") == chart


def test_the_reference_names_every_function():
    pages = "".join((ROOT / "docs" / f"{page}.md").read_text() for page in ("reference", "mpi"))
    names = (ROOT / "tests" / "install" / "exports.txt").read_text().split()
    assert [name for name in names if name[-1] != "_" and not re.search(rf"{name}\b", pages)] == []
