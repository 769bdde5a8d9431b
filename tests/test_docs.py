"""The manual's links, and the commands and functions that the teaching page names."""

import re
import shlex
from pathlib import Path

import pytest

from dinobot.experiment import sweep
from dinobot.runtime.errors import DinobotError

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
TEACHING = (CHECKOUT / "docs/learning.md").read_text("utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = target.partition("#")
        assert (linked := page.parent / name if name else page).exists(), target
        assert not anchor or anchor in anchors(linked), target


def test_each_function_that_the_teaching_page_links_to_is_in_that_file():
    links = re.findall(r"\[`([\w.]+)`\]\(\.\./([^)]+\.py)\)", TEACHING)
    assert len(links) > 10
    for name, file in links:
        assert re.search(rf"(def|class) {name.rpartition('.')[2]}\b", (CHECKOUT / file).read_text("utf-8")), name


@pytest.mark.parametrize("line", re.findall(r"^dinobot (sweep .*)", TEACHING, re.MULTILINE))
def test_each_sweep_on_the_teaching_page_is_accepted_and_compares_two_things(refused, monkeypatch, line):
    def count(trials, *_):
        raise DinobotError(f"{len({trial.label for trial in trials})} combinations")

    Path("scaled.py").write_text(re.search(r'echo "(.*)" > scaled.py', TEACHING)[1], "utf-8")
    monkeypatch.setattr(sweep, "run_sweep", count)
    assert "2 combinations" in refused(*shlex.split(line))
