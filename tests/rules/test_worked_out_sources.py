"""A user's rule that declares no source still never takes unread for absent."""

import re
from pathlib import Path

import pytest

from lakegraph.building.current import current_snapshot
from lakegraph.model.errors import BadInput
from lakegraph.rules.gate import gate_of
from lakegraph.rules.shape_files import read_shapes
from lakegraph.rules.validation import validate_snapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.sources.registry import all_sources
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
    "misspelt": "sh:targetNode <urn:lakegraph:relation:m/c/s/kep> ; sh:path lg:comment ; sh:maxCount 0",
    "job_sensitive": "sh:targetClass lg:Job ; sh:path lg:isTaggedSensitive ; sh:maxCount 0",
    "job_granted": "sh:targetClass lg:Job ; sh:path lg:hasGrant ; sh:minCount 1",
    "schema_granted": "sh:targetClass lg:Schema ; sh:path lg:hasGrant ; sh:minCount 1",
    "schema_tagged": f"{TABLES} sh:path ([ sh:inversePath lg:contains ] lg:hasTag) ; sh:minCount 1",
}
UNTAGGED = "FILTER NOT EXISTS { ?x lg:hasTag ?tag }"
SIBLING = "?schema lg:contains $this, ?x"
# For each pattern of a query on tables: those that fail, and how many cannot be judged. A job loads c.s.kept.
PATTERNS = {
    "writer": (f"?x lg:writesTo $this {UNTAGGED}", set(), 1),
    "writer_by_path": (
        "$this ^lg:writesTo ?job FILTER NOT EXISTS { $this ^lg:writesTo/lg:hasTag [] }",
        set(),
        1,
    ),
    "writer_backwards": ("?x lg:writesTo $this FILTER NOT EXISTS { ?tag ^lg:hasTag ?x }", set(), 1),
    "no_tagged_writer": ("FILTER NOT EXISTS { [] lg:writesTo $this ; lg:hasTag ?tag }", {"c.s.bare"}, 1),
    "writer_no_table": (f"?x lg:writesTo $this FILTER NOT EXISTS {{ ?x a lg:Table }} {UNTAGGED}", set(), 1),
    "its_schema": (f"?x lg:contains $this {UNTAGGED}", set(), 2),
    "any_job": (f"$this a lg:Table . ?x a lg:Job {UNTAGGED}", set(), 2),
    "joined_by_text": (f"$this lg:name ?name . ?x lg:name ?name {UNTAGGED}", set(), 2),
    "its_columns": (f"$this lg:hasColumn ?x . ?x lg:name 'id' {UNTAGGED}", {"c.s.bare"}, 0),
    "siblings": (f"{SIBLING} {UNTAGGED}", set(), 2),
    "sibling_tables": (f"{SIBLING} . ?x a lg:Table {UNTAGGED} FILTER (?x != $this)", {"c.s.kept"}, 0),
    "any_table": (f"$this a lg:Table . ?x a lg:Table {UNTAGGED}", {"c.s.bare", "c.s.kept"}, 0),
}
OTHERS |= {
    name: f'{TABLES} sh:sparql [ sh:select "SELECT $this {{ {pattern} }}" ]'
    for name, (pattern, _, _) in PATTERNS.items()
}
OTHERS |= {
    "by_its_path": f"""{TABLES} sh:path [ sh:inversePath lg:contains ] ;
        sh:sparql [ sh:select "SELECT $this {{ $this $PATH ?x {UNTAGGED} }}" ]""",
    "by_a_component": "sh:targetClass lg:Job ; <urn:my#isTagged> true",
}
COMPONENT = """<urn:my:Tagged> a sh:ConstraintComponent ; sh:parameter [ sh:path <urn:my#isTagged> ] ;
    sh:validator [ a sh:SPARQLAskValidator ; sh:ask "ASK { $value lg:hasTag ?tag }" ] ."""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder, estate = tmp_path_factory.mktemp("sources"), Estate()
    estate.schema("c.s", tags={"team": "x"})
    tags = {"tags": {"team": "x"}, "column_tags": {"id": {"pii": "no"}}}
    estate.table("c.s.kept", comment="One row.", size_bytes=1, **tags)
    estate.table("c.s.bare", size_bytes=9)
    estate.volume("c.s.files")
    estate.job(1, "Load", tags={"team": "x"})
    estate.lineage(None, "c.s.kept", 1, ("JOB", 1))
    shapes = {name: rule[0] for name, rule in RULES.items()} | OTHERS
    rules = "".join(f"<urn:my:{name}> {shape} .\n" for name, shape in shapes.items())
    (folder / "own.ttl").write_text(PREFIXES + rules + COMPONENT)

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


def test_a_target_that_the_scan_lacks_passes_nothing(reports):
    assert counts(reports[0], "misspelt") == (0, 0, 1)
    assert "misspelt" in gate_of(reports[0], "violation").not_run


def test_a_rule_is_not_held_up_by_sources_that_it_does_not_use(reports):
    assert counts(reports[1], "described") == (2, 1, 0)


@pytest.mark.parametrize(
    "rule", ["job_tagged", "schema_tagged", "job_sensitive", "by_its_path", "by_a_component"]
)
def test_tags_that_are_never_read_are_not_taken_for_missing(reports, rule):
    [reason] = reasons(reports[0], rule)

    assert (failed(reports[0], rule), "tags are read only for tables" in reason) == (set(), True)


@pytest.mark.parametrize("rule", PATTERNS)
def test_a_query_judges_by_tags_only_where_its_variables_lead_to_what_has_them_read(reports, rule):
    _, failing, unjudged = PATTERNS[rule]

    assert (failed(reports[0], rule), counts(reports[0], rule)[2]) == (failing, unjudged)
    assert all("tags are read only for tables" in reason for reason in reasons(reports[0], rule))


def test_grants_are_missing_only_where_they_are_read(reports):
    assert counts(reports[0], "job_granted") == (0, 0, 1)
    assert failed(reports[0], "schema_granted") == {"c.s"}


@pytest.mark.parametrize(
    "constraint",
    [
        'sh:path lg:useStatus ; sh:not [ sh:hasValue "orphaned" ]',
        'sh:not [ sh:path lg:useStatus ; sh:hasValue "orphaned" ]',
        'sh:path lg:useStatus ; sh:not [ sh:in ("in-use" "orphaned") ]',
        """sh:sparql [ sh:select "SELECT $this { $this lg:useStatus 'orphaned' }" ]""",
    ],
)
def test_a_rule_against_a_word_that_no_scan_uses_is_refused(tmp_path, constraint):
    (tmp_path / "own.ttl").write_text(f"{PREFIXES} <urn:my:used> {TABLES} {constraint} .")

    with pytest.raises(BadInput, match=r"own.ttl: lg:useStatus is never 'orphaned'"):
        read_shapes([tmp_path / "own.ttl"], pytest.fail)


def test_the_ontology_names_only_sources_that_exist():
    text = (Path(__file__).parents[2] / "ontology" / "sources.ttl").read_text()
    named = set(re.findall(r'"(\w+)"(?!@)', text))

    assert "delta" in named
    assert named <= {source.name for source in all_sources()}
