"""A user's rule that declares no source still never takes unread for absent."""

import re
from pathlib import Path

import pytest

from lakegraph.connectors.registry import SOURCES
from lakegraph.rules.gate import gate_of
from lakegraph.rules.validation import validate_snapshot
from lakegraph.scan.published import current_snapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from tests.rules.estate import PREFIXES, counts, failed, reasons
from tests.support.scanning import Workspace

TABLES = "sh:targetClass lg:Table ;"
# For each rule its shape, what fails when all is read, and the source that the blind scan lacks.
RULES = {
    "tagged": (f"{TABLES} sh:path lg:hasTag ; sh:minCount 1", {"c.s.bare"}, "table_tags"),
    "standard": (
        f"{TABLES} sh:path <http://purl.org/dc/terms/subject> ; sh:minCount 1",
        {"c.s.bare"},
        "table_tags",
    ),
    "declared_too_little": (
        f'{TABLES} lg:needsSource "tables" ; sh:not [ sh:path lg:hasTag ; sh:maxCount 0 ]',
        {"c.s.bare"},
        "table_tags",
    ),
    "columns_tagged": (
        f"{TABLES} sh:path (lg:hasColumn lg:hasTag) ; sh:minCount 1",
        {"c.s.bare"},
        "column_tags",
    ),
    "loaded": (
        f"{TABLES} sh:path [ sh:inversePath lg:writesTo ] ; sh:minCount 1",
        {"c.s.bare"},
        "table_lineage",
    ),
    "small": (f"{TABLES} sh:path lg:sizeBytes ; sh:maxInclusive 5", {"c.s.bare"}, "delta"),
    "not_shared": (f"{TABLES} sh:path [ sh:inversePath lg:includes ] ; sh:maxCount 0", set(), "shares"),
    "queried": (
        f'{TABLES} sh:sparql [ sh:select "SELECT $this {{ FILTER NOT EXISTS {{ $this lg:hasTag ?tag }} }}" ]',
        {"c.s.bare"},
        "table_tags",
    ),
    "shares_described": ("sh:targetClass lg:Share ; sh:path lg:comment ; sh:minCount 1", set(), "shares"),
}
OTHERS = {
    "described": f"{TABLES} sh:path lg:comment ; sh:minCount 1",
    "job_tagged": 'sh:targetClass lg:Job ; lg:needsSource "jobs" ; sh:path lg:hasTag ; sh:minCount 1',
    "schema_tagged": f"{TABLES} sh:path ([ sh:inversePath lg:contains ] lg:hasTag) ; sh:minCount 1",
}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder, estate = tmp_path_factory.mktemp("sources"), Estate()
    estate.schema("c.s", tags={"team": "x"})
    tags = {"tags": {"team": "x"}, "column_tags": {"id": {"pii": "no"}}}
    estate.table("c.s.kept", comment="One row.", size_bytes=1, **tags)
    estate.table("c.s.bare", size_bytes=9)
    estate.job(1, "Load", tags={"team": "x"})
    estate.lineage(None, "c.s.kept", 1, ("JOB", 1))
    shapes = {name: rule[0] for name, rule in RULES.items()} | OTHERS
    (folder / "own.ttl").write_text(PREFIXES + "".join(f"<urn:my:{n}> {s} .\n" for n, s in shapes.items()))

    def report(name, *denied):
        with Simulator(estate) as simulator:
            for match in denied:
                simulator.faults.deny(match)
            Workspace(simulator, folder / name).scan()
        snapshot = current_snapshot(Settings(data_dir=folder / name))
        return validate_snapshot(snapshot, [folder / "own.ttl"], pytest.fail, only=list(shapes))

    return report("seen"), report("blind", "_tags", "table_lineage", "describe ", "/shares")


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_judges_what_was_read_and_does_not_run_on_what_was_not(reports, rule):
    (seen, blind), (_, failing, source) = reports, RULES[rule]

    assert (failed(seen, rule), reasons(seen, rule)) == (failing, {})
    assert (failed(blind, rule), rule in gate_of(blind, "violation").not_run) == (set(), True)
    assert any(source in reason for reason in reasons(blind, rule))


def test_a_rule_is_not_held_up_by_sources_that_it_does_not_use(reports):
    assert counts(reports[1], "described") == (2, 1, 0)


@pytest.mark.parametrize("rule", ["job_tagged", "schema_tagged"])
def test_tags_that_are_never_read_are_not_taken_for_missing(reports, rule):
    [reason] = reasons(reports[0], rule)

    assert (failed(reports[0], rule), "tags are read only for tables" in reason) == (set(), True)


def test_the_ontology_names_only_sources_that_exist():
    text = (Path(__file__).parents[2] / "ontology" / "sources.ttl").read_text()
    named = set(re.findall(r'"(\w+)"(?!@)', text))

    assert "delta" in named
    assert named <= set(SOURCES)
