"""Rules and baselines where something upstream, or earlier, was not read."""

import pytest

from lakegraph.building.current import current_snapshot
from lakegraph.rules.baseline import against_baseline
from lakegraph.rules.facts import StoredFacts, lg
from lakegraph.rules.naming import NodeNames, rule_vocabulary
from lakegraph.rules.policy import Policy
from lakegraph.rules.rulebook import rulebook_of
from lakegraph.rules.validation import validate
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from tests.rules.estate import failed, reasons
from tests.support.scanning import Workspace

COLUMNS, EMAIL = ["id bigint", "email string"], {"email": {"pii": "email"}}
HUGE = {"spark.sql.statistics.numRows": "2000000000"}


class Scan:
    def __init__(self, workspace):
        workspace.scan(exclude=["excluded"])
        self.facts = StoredFacts(current_snapshot(Settings(data_dir=workspace.data_dir)).open())
        rulebook = rulebook_of(Policy())
        rules = [rule for rule in rulebook.rules if rule.group != "integrity"]
        self.report = validate(self.facts, rulebook, pytest.fail, rules)

    def unjudged(self, rule):
        return {node.value.rpartition("/")[2] for node in self.report.unjudged[rule]}


def company():
    estate = Estate()
    for name in ("browsed", "excluded", "hidden"):
        estate.table(f"{name}.s.people", COLUMNS, column_tags=EMAIL, tags={"layer": "bronze"})
        estate.table(f"c.gold.of_{name}", COLUMNS)
        estate.lineage(f"{name}.s.people", f"c.gold.of_{name}", 1, columns=[("email", "email")])
        estate.view(f"c.s.on_{name}", [f"c.gold.of_{name}"], COLUMNS)
        estate.share(f"shares_{name}", [f"c.gold.of_{name}"])
        estate.vector_index(f"c.s.indexes_{name}", f"c.gold.of_{name}")
    estate.browse_only("browsed")
    estate.hide("hidden")
    estate.view("c.s.unsure", ["excluded.s.gone"])
    estate.dashboard("unsure", "Unsure", ["SELECT * FROM excluded.s.gone"])
    estate.view("c.s.broken", ["c.s.gone"])
    estate.table("c.s.whole", COLUMNS, tags={"pii": "true"})
    estate.view("c.s.on_whole", ["c.s.whole"], COLUMNS)
    for name in ("people", "cards", "staff"):
        estate.table(f"c.s.{name}", COLUMNS, column_tags=EMAIL)
    estate.share("grows", ["c.s.people"])
    estate.share("stays", ["c.s.staff"])
    estate.table("c.bronze.raw")
    estate.view("c.gold.shortcut", ["c.bronze.raw"])
    estate.table("c.gold.alone")
    estate.table("c.s.stream", table_type="STREAMING_TABLE", properties=HUGE)
    for privilege, securable in (("USE_CATALOG", "c"), ("USE_SCHEMA", "c.s"), ("SELECT", "c.s")):
        estate.grant("account users", privilege, securable)
    return estate


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """One scan, one after changes, and one with tags denied."""
    estate = company()
    with Simulator(estate) as simulator:

        def scan():
            return Scan(Workspace(simulator, tmp_path_factory.mktemp("scan")))

        first = scan()
        table_id = estate.tables["c.s.staff"]["table_id"]
        estate.drop("c.s.staff")
        estate.table("c.s.renamed", COLUMNS, column_tags=EMAIL, table_id=table_id)
        estate.share("stays", ["c.s.renamed"])
        estate.share("grows", ["c.s.people", "c.s.cards"])
        estate.share("fresh", ["c.s.people"])
        estate.table("c.s.fresh", COLUMNS, column_tags=EMAIL)
        estate.view("c.s.broken", ["c.s.gone", "c.s.lost"])
        second = scan()
        simulator.faults.deny("_tags")
        return first, second, scan()


def test_nothing_passes_downstream_of_a_table_that_was_not_read(scans):
    scan, names = scans[0], ("browsed", "excluded", "hidden")
    copies, views = ({f"{start}_{name}" for name in names} for start in ("of", "on"))

    for rule in ("sensitive_flow_untagged", "sensitive_readable_by_all"):
        # `people` is the table seen by BROWSE; `unsure` and `broken` are views of stubs.
        assert scan.unjudged(rule) == {*copies, *views, "people", "unsure", "broken", "on_whole"}
    assert scan.unjudged("gold_reads_bronze") == {*copies, "people"}
    assert failed(scan.report, "gold_reads_bronze") == {"c.gold.shortcut"}
    assert scan.unjudged("view_source_gone") == scan.unjudged("dashboard_source_gone") == {"unsure"}
    assert scan.unjudged("sensitive_flow_indexed") == {f"indexes_{name}" for name in names}
    assert scan.unjudged("sensitive_flow_shared") == {f"shares_{name}" for name in names}


@pytest.mark.parametrize(
    "rule", ["sensitive_readable_by_all", "production_owned_by_individual", "gold_reads_bronze"]
)
def test_with_tags_denied_any_table_may_be_a_target_and_none_is_judged(scans, rule):
    (outcome,) = (each for each in scans[2].report.rules if each.rule == rule)

    assert (outcome.checked, outcome.failed) == (0, 0)
    assert scans[2].unjudged(rule) >= {"cards", "shortcut", "alone"}


def test_a_baseline_fails_new_assets_and_new_values_but_no_rename(scans):
    first, second, _ = scans

    report = against_baseline(second.report, second.facts, first.facts, rulebook_of(Policy()))

    new = {(f.rule, f.asset) for f in report.findings if f.baseline != "known" and f.asset != "c.s.fresh"}
    assert new == {
        ("sensitive_flow_shared", "grows"),
        ("sensitive_flow_shared", "fresh"),
        ("view_source_gone", "c.s.broken"),
    }
    assert {f.baseline for f in report.findings if f.asset in ("c.s.fresh", "fresh", "grows")} == {"new"}
    assert {f.baseline for f in report.findings if f.asset in ("c.s.renamed", "stays")} == {"known"}


def test_what_a_baseline_without_tags_could_not_target_is_not_called_new(scans):
    _, seen, denied = scans

    report = against_baseline(seen.report, seen.facts, denied.facts, rulebook_of(Policy()))

    assert {f.baseline for f in report.findings if f.rule == "sensitive_readable_by_all"} == {"unknown"}


def test_remedies_are_statements_that_databricks_has(scans):
    remedies = {(f.rule, f.asset): f.remedy for f in scans[0].report.findings}

    stream = next(f.node for f in scans[0].report.findings if f.asset == "c.s.stream")
    drop = NodeNames(scans[0].facts).fill("DROP {?sqlKind} {?sqlName};", stream, None)
    assert drop == "DROP TABLE `c`.`s`.`stream`;"
    assert remedies["no_tags", "c.s.stream"].startswith("ALTER STREAMING TABLE")
    assert "streaming table takes CLUSTER BY in its definition" in remedies["very_large_table", "c.s.stream"]
    assert remedies["sensitive_flow_shared", "grows"].endswith("ALTER SHARE `grows` REMOVE SCHEMA <schema>;")


def test_reasons_name_no_term_of_the_vocabulary(scans):
    rules = rulebook_of(Policy()).rules
    needed = {predicate for r in rules for _, predicate in (*r.needs_values, *r.target_needs_values)}

    assert needed == rule_vocabulary().all_links(lg("whenAbsent")).keys()
    assert any("run ANALYZE TABLE" in reason for reason in reasons(scans[0].report, "empty_table"))
