"""Small, well-formed graphs for the rules to judge."""

from rdflib import Graph

from lakegraph.rules.validation import validate_snapshot
from tests.support.graphs import snapshot_of

SOURCES = ("tables", "table_tags", "table_lineage", "dashboards")
PREFIXES = "@prefix lg: <urn:lakegraph:vocab#> . @prefix sh: <http://www.w3.org/ns/shacl#> .\n"
BASE = """
<urn:c> a lg:Catalog, lg:Asset ; lg:kind "Catalog" ; lg:name "c" ; lg:fqn "c" ; lg:contains <urn:s> .
<urn:s> a lg:Schema, lg:Asset ; lg:kind "Schema" ; lg:name "s" ; lg:fqn "c.s" .
<urn:ann> a lg:Principal . <urn:tag> a lg:Tag .
<urn:job> a lg:Job, lg:Asset ; lg:kind "Job" ; lg:name "Nightly" .
<urn:gone> a lg:Table, lg:Relation, lg:Asset ; lg:kind "Table" ; lg:name "gone" ; lg:fqn "c.s.gone" ;
    lg:stub "not-visible" .
"""


def coverage(source, state="complete", scope="*"):
    return f'[] a lg:Coverage ; lg:source "{source}" ; lg:scope "{scope}" ; lg:coverageState "{state}" .\n'


def all_read(but=None):
    return "".join(coverage(source) for source in SOURCES if source != but)


def relation(name, *facts, kind="Table", schema="c.s", node=None):
    node = node or f"<urn:{name}>"
    own = (
        f'a lg:{kind}, lg:Relation, lg:Asset ; lg:kind "{kind}" ; lg:name "{name}" ; lg:fqn "{schema}.{name}"'
    )
    return f"{node} {' ; '.join((own, *facts))} . <urn:s> lg:contains {node} .\n"


def dashboard(name, table, origin="parsed"):
    return f"""
    <urn:{name}> a lg:Dashboard, lg:Asset ; lg:kind "Dashboard" ; lg:name "{name}" ;
        lg:queries <urn:{table}> ; lg:areSourcesKnown true .
    [] a lg:Evidence ; lg:from <urn:{name}> ; lg:edge lg:queries ; lg:to <urn:{table}> ;
        lg:origin "{origin}" .
    """


def judge(directory, *turtle, shapes=(), warn=None):
    def unexpected(warning):
        raise AssertionError(warning)

    return validate_snapshot(snapshot_of(BASE + "".join(turtle), directory), shapes, warn or unexpected)


def failed(report, rule):
    return {finding.fqn or finding.name for finding in report.findings if finding.rule == rule}


def reasons(report, rule):
    return {each.reason: each.nodes for each in report.not_evaluated if each.rule == rule}


def counts(report, rule):
    """Checked, failed, not evaluated."""
    (outcome,) = (each for each in report.rules if each.rule == rule)
    return outcome.checked, outcome.failed, outcome.not_evaluated


def as_graph(body, syntax):
    return Graph().parse(data=body, format=syntax)
