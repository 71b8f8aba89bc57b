"""The manual says what the product does."""

import re

from docs import examples
from lakegraph.remote.store.endpoint import Endpoint
from lakegraph.server.state.options import Options
from lakegraph.settings import Settings
from lakegraph.sparql.catalogue import catalogue

ROOT = examples.ROOT
PAGES = {path: path.read_text(encoding="utf-8") for path in examples.PAGES}
EVERYTHING = "\n".join(PAGES.values())


def test_every_setting_is_documented_and_every_documented_one_exists():
    real = {
        f"LAKEGRAPH_{name.upper()}"
        for name in Settings.model_fields | Options.model_fields | Endpoint.model_fields
    } | {"LAKEGRAPH_DEBUG"}

    assert set(re.findall(r"LAKEGRAPH_[A-Z_]*[A-Z]", EVERYTHING)) == real


def test_every_query_is_listed():
    listed = PAGES[ROOT / "docs/reference/queries.md"].replace("`, `", "`| `")

    assert [name for name in catalogue() if f"| `{name}`" not in listed] == []


def test_the_index_links_to_every_page():
    index = ROOT / "docs/README.md"
    pages = [page.relative_to(index.parent).as_posix() for page in ROOT.glob("docs/**/*.md") if page != index]

    assert [page for page in pages if f"({page})" not in PAGES[index]] == []


def test_the_predecessors_are_named_only_on_their_pages_and_in_the_index():
    naming = {page for page, text in PAGES.items() if re.search(r"\b(Lattice|LATTICE_|Forge\b)", text)}

    assert naming == {
        ROOT / "docs" / n for n in ("README.md", "guides/from-lattice.md", "guides/from-forge.md")
    }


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
