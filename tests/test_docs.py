"""The manual says what the product does."""

import re
import shlex
from pathlib import Path

import pytest

from lakegraph.remote.store.endpoint import Endpoint
from lakegraph.server.state.options import Options
from lakegraph.settings import Settings
from lakegraph.sources.registry import all_sources
from lakegraph.sparql.catalogue import catalogue

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
EVERYTHING = "\n".join(PAGES.values())


def test_every_setting_is_documented_and_every_documented_one_exists():
    real = {
        f"LAKEGRAPH_{name.upper()}"
        for name in Settings.model_fields | Options.model_fields | Endpoint.model_fields
    } | {"LAKEGRAPH_DEBUG"}

    assert set(re.findall(r"LAKEGRAPH_[A-Z_]*[A-Z]", EVERYTHING)) == real


def test_every_source_query_and_page_is_listed():
    assert [
        c.name for c in all_sources() if f"`{c.name}`" not in PAGES[ROOT / "docs/concepts/scanning.md"]
    ] == []
    assert [name for name in catalogue() if f"| `{name}`" not in EVERYTHING.replace("`, `", "`| `")] == []
    assert [
        page.name
        for page in ROOT.glob("docs/**/*.md")
        if page.relative_to(ROOT).as_posix() not in PAGES[ROOT / "README.md"]
    ] == []


def test_links_lead_to_a_page_and_a_heading():
    broken = []
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            linked = (page.parent / target).resolve() if target else page
            headings = re.findall(r"^#+ (.*)", PAGES.get(linked, ""), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
            if not linked.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, target, anchor))

    assert broken == []


@pytest.mark.parametrize("command", sorted(set(re.findall(r"^\$ lakegraph (.*)", EVERYTHING, re.MULTILINE))))
def test_each_command_shown_with_a_prompt_answers_on_the_demo(run, demo_dir, command):
    result = run(*shlex.split(command, comments=True), "--data-dir", demo_dir)

    assert result.returncode == 0, result.stderr
    assert len(result.stdout.splitlines()) > 2
