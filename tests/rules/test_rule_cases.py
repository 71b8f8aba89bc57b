"""Every shipped rule fails, passes and abstains on estates that were really scanned."""

import pytest
import sqlglot

from lakegraph.building.current import current_snapshot
from lakegraph.rules.judged import judged
from lakegraph.rules.policy import Policy
from lakegraph.rules.policy_file import read_policy
from lakegraph.rules.rulebook import rulebook_of
from lakegraph.rules.validation import validate_snapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Simulator
from lakegraph.sparql.catalogue import rows
from tests.support.ruled_estate import ODD, ruled_estate
from tests.support.scanning import Graph, Workspace

POLICY = """
format = 1
[rules]
high_partition_count = true
outdated_delta_protocol = true
[thresholds]
partition_columns = 2
vacuum_days = 35
[[waivers]]
rule = "empty_table"
asset = "c.s.empty"
reason = "Filled next week."
expires = 2999-01-01
"""
BLIND = (
    *("describe ", "column_tags", "table_lineage", "column_lineage", "system.billing"),
    *("job_run_timeline", "_privileges", "permissions", "/ServicePrincipals"),
)
BROWSED, SHORT_HISTORY = "c.s.browsed", "c.s.cut c.s.short_log"
# Those that fail, that pass and that are not evaluated. "blind" is the scan with BLIND denied.
CASES = {
    "no_optimize_30d": (f"{ODD} c.s.few_files c.s.unsure", "c.s.good c.s.young", SHORT_HISTORY),
    # The log of one_file shows 31 days without a VACUUM, which does not answer for the policy's 35.
    "no_vacuum_30d": (f"{ODD} c.s.settled", "c.s.good c.s.young", f"{SHORT_HISTORY} c.s.one_file"),
    "small_file_problem": (ODD, "c.s.good", BROWSED),
    "no_comment": (f"{ODD} c.s.view", "c.s.good", BROWSED),
    "high_partition_count": ("c.s.partitioned", "c.s.good", BROWSED),
    "stale_data_90d": (ODD, "c.s.good c.s.settled", "c.s.unsure"),
    "not_accessed_90d": (f"{ODD} c.s.view", "c.s.good c.s.costly", "c.p.copy"),
    "no_cdf_with_streaming": ("c.s.cut", "c.s.good c.s.streamed", BROWSED),
    "outdated_delta_protocol": (ODD, "c.s.good", BROWSED),
    "empty_table": ("c.s.empty", "c.s.good", f"c.s.refilled {ODD}"),
    "very_large_table": ("c.s.huge", "c.s.good", ODD),
    "no_description": (ODD, "c.s.good", BROWSED),
    "no_owner": (ODD, "c.s.good c.s.view", BROWSED),
    "no_tags": (ODD, "c.s.good", BROWSED),
    "pii_untagged": ("c.p.people", "c.p.marked c.s.good", "blind c.p.people"),
    "no_lineage": (ODD, "c.s.good c.s.view", "blind c.s.good"),
    "stale_optimize": (ODD, "c.s.good c.s.few_files", SHORT_HISTORY),
    "stale_vacuum": (f"{ODD} c.s.settled", "c.s.good c.s.few_files", SHORT_HISTORY),
    "stale_data": (ODD, "c.s.settled", "blind c.s.good"),
    "cold_costly_tables": ("c.s.costly", f"c.s.good {ODD}", "blind c.s.costly"),
    "idle_compute": ("Idle", "Busy", "blind Idle"),
    "orphaned_tables": (ODD, "c.s.good", "blind c.s.good"),
    "untagged_tables": (ODD, "c.s.good", BROWSED),
    "failing_jobs": ("Flaky", "Steady Dormant", "blind Flaky"),
    "stale_jobs": ("Dormant", "Steady", "blind Dormant"),
    "undocumented_tables": (ODD, "c.s.good", BROWSED),
    "sensitive_flow_untagged": ("c.p.copy", "c.p.tagged_copy c.p.ids", "c.p.untraced"),
    "sensitive_flow_shared": ("leaky", "clean", "blind clean"),
    "sensitive_flow_indexed": ("c.p.leaky_index", "c.p.clean_index", "blind c.p.clean_index"),
    "sensitive_readable_by_all": ("c.p.copy c.open.pay", "c.locked.pay c.p.people", "blind c.open.pay"),
    "view_source_gone": ("c.s.broken", "c.s.view", "c.s.browsed_view"),
    "view_column_gone": ("c.s.outdated", "c.s.view c.s.broken", "c.s.browsed_view"),
    "job_compute_gone": ("Stranded", "Steady", "Private"),
    "spend_spike": ("Spiky", "Even", "Busy"),
    "owner_departed": ("c.gold.left_behind", "c.gold.proper c.gold.shortcut", "blind c.gold.proper"),
    "dashboard_source_gone": ("Broken", "Sound", "Unparsed"),
    "production_owned_by_individual": (
        "c.gold.shortcut c.products.tagged",
        "c.gold.proper",
        "c.gold.left_behind",
    ),
    "gold_reads_bronze": ("c.gold.shortcut c.products.tagged", "c.gold.proper", "blind c.gold.proper"),
}
NO_UPKEEP = "c.s.view c.s.foreign c.s.predictive"
NOT_TARGETED = {
    "no_optimize_30d": f"{NO_UPKEEP} c.s.one_file c.s.settled",
    "no_vacuum_30d": f"{NO_UPKEEP} c.s.costly",
    "small_file_problem": f"{NO_UPKEEP} c.s.one_file",
    "stale_data_90d": "c.s.view c.s.foreign c.s.costly",
    "empty_table": "c.s.view c.s.foreign",
    "cold_costly_tables": "c.s.view c.s.foreign",
    "sensitive_readable_by_all": "c.p.ids",
    "production_owned_by_individual": "c.products.golden c.prod_sandbox.mine",
    "gold_reads_bronze": "c.products.golden c.silver.gold_members",
}
SPELT = "OPTIONAL { ?x lg:fqn ?fqn } OPTIONAL { ?x lg:name ?name } BIND (COALESCE(?fqn, ?name) AS ?asset)"


class Verdicts:
    def __init__(self, snapshot, policy):
        self.rulebook = rulebook_of(policy)
        self.rules = [each for rule in self.rulebook.rules for each in (rule, *rule.aliases)]
        self.graph = Graph(judged(snapshot, policy).open())

    def failed(self, rule):
        return self._assets(f'?r lg:ruleId "{rule}" . ?f lg:countsFor ?r ; lg:findingOf ?x')

    def unjudged(self, rule):
        return self._assets(f'?r lg:ruleId "{rule}" . ?x lg:isNotJudgedBy ?r')

    def targeted(self, rule):
        (node,) = (each.node for each in self.rules if each.id == rule)
        patterns = [
            f"{{ ?x a <{o}> }}" if p.endswith("targetClass") else f"{{ ?x <{o}> ?any }}"
            for p, o in self.rulebook.shapes.predicate_objects(node)
            if p.endswith(("targetClass", "targetSubjectsOf"))
        ]
        return self._assets(" UNION ".join(patterns))

    def wording(self, rule, fqn):
        [found] = self.graph.select(
            f'''SELECT ?message ?remedy {{ ?x lg:fqn "{fqn}" . ?f lg:findingOf ?x ;
                lg:rule/lg:ruleId "{rule}" ; lg:message ?message ; lg:remedy ?remedy }}'''
        )
        return found

    def scores(self, fqn):
        [row] = rows(self.graph.store, "table-scores", table=fqn)
        return row

    def _assets(self, pattern):
        return self.graph.select(f"SELECT ?asset {{ {pattern} {SPELT} }}")


def scanned(directory, denied):
    (directory / "policy.toml").write_text(POLICY)
    with Simulator(ruled_estate()) as simulator:
        for match in denied:
            simulator.faults.deny(match)
        Workspace(simulator, directory).scan()
    return Verdicts(current_snapshot(Settings(data_dir=directory)), read_policy(directory / "policy.toml"))


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    return scanned(tmp_path_factory.mktemp("seen"), ())


@pytest.fixture(scope="module")
def blind(tmp_path_factory):
    return scanned(tmp_path_factory.mktemp("blind"), BLIND)


def test_every_shipped_rule_has_its_cases_and_is_fully_described():
    mains = [rule for rule in rulebook_of(Policy()).rules if rule.group != "integrity"]
    shipped = [each for rule in mains for each in (rule, *rule.aliases)]

    assert {rule.id for rule in shipped} == CASES.keys()
    assert all(len(case) == 3 and all(case) for case in CASES.values())
    assert [r.id for r in shipped if not (r.description and r.remedy) or r.deduction is None] == []
    assert {r.id for r in shipped if r.is_deactivated} == {"high_partition_count", "outdated_delta_protocol"}


def test_each_rule_fails_passes_and_abstains_where_it_should(seen, blind):
    def outcome(verdicts, rule, asset):
        if asset in verdicts.failed(rule):
            return "fails"
        if asset in verdicts.unjudged(rule):
            return "not evaluated"
        return "passes" if asset in verdicts.targeted(rule) else "not targeted"

    expected, found = {}, {}
    for rule, case in CASES.items():
        outcomes = ("fails", "passes", "not evaluated", "not targeted")
        for wanted, assets in zip(outcomes, (*case, NOT_TARGETED.get(rule, "")), strict=True):
            for asset in assets.removeprefix("blind ").split():
                expected[rule, wanted, asset] = wanted
                found[rule, wanted, asset] = outcome(
                    blind if assets.startswith("blind ") else seen, rule, asset
                )

    assert found == expected


def test_a_blind_scan_finds_only_what_listings_and_table_tags_show(blind):
    assert {rule for rule in CASES if blind.failed(rule)} == {
        *("no_comment", "no_description", "undocumented_tables", "no_owner", "high_partition_count"),
        *("empty_table", "very_large_table", "view_source_gone", "dashboard_source_gone"),
        *("no_tags", "untagged_tables", "sensitive_flow_indexed", "production_owned_by_individual"),
        *("view_column_gone", "job_compute_gone"),
    }


def test_messages_carry_the_values_and_remedies_are_sql(seen):
    name = "`c`.`s`.`it's``odd`"

    # Its last commit was 91 days ago, and the log had kept the 30 before that.
    assert seen.wording("no_optimize_30d", ODD) == (
        f"{ODD} has had no OPTIMIZE for at least 121 days; one is due after 30.",
        f"OPTIMIZE {name};",
    )
    assert seen.wording("small_file_problem", ODD)[0] == (
        f"The 10 files of {ODD} average 1048576 bytes, which is under 33554432."
    )
    assert seen.wording("cold_costly_tables", "c.s.costly")[0] == (
        "c.s.costly took 20 DBUs in the window, and has had no read for at least 45 days."
    )
    assert seen.wording("sensitive_readable_by_all", "c.open.pay")[1] == (
        "REVOKE SELECT ON SCHEMA `c`.`open` FROM `account users`;"
    )
    drop = seen.wording("not_accessed_90d", ODD)[1].partition(": ")[2]
    assert "it's`odd" in {
        table.name for table in sqlglot.parse_one(drop, "databricks").find_all(sqlglot.exp.Table)
    }


def test_scores_deduct_what_failed_and_name_what_was_not_evaluated(seen, blind):
    def scores(verdicts, fqn, *more):
        return tuple(verdicts.scores(fqn)[name] for name in ("health", "governance", "priority", *more))

    assert scores(seen, "c.s.good", "failed", "not_evaluated") == (100, 100, "low", None, None)
    # Health: 15 + 15 + 20 + 10 + 15 + 10 + 5. Governance: 15 + 15 + 10 + 10 + 10 + 10 + 15.
    assert scores(seen, ODD, "not_evaluated") == (10, 15, "critical", "empty_table, very_large_table")
    assert scores(seen, "c.p.people", "failed") == (
        *(85, 60, "medium"),
        "no_comment, no_description, outdated_delta_protocol, pii_untagged",
    )
    assert scores(seen, "c.s.empty", "failed", "waived") == (100, 100, "low", None, "empty_table")
    # Blind, it loses 10 and 40 for its findings, and all the points of the rules that could not judge it.
    assert scores(blind, ODD, "failed") == (0, 0, "medium", "no_comment, no_description, no_owner, no_tags")
    assert scores(blind, BROWSED) == (None, None, None)


def test_the_problems_planted_in_the_demo_are_found(demo_snapshot):
    found = {(f.rule, f.asset) for f in validate_snapshot(demo_snapshot, [], pytest.fail).findings}

    assert found >= {
        ("cold_costly_tables", "gold.sales.order_snapshots"),
        ("not_accessed_90d", "gold.legacy.till_sales_report"),
        ("dashboard_source_gone", "Store targets"),
        ("failing_jobs", "replenishment_plan"),
        ("stale_jobs", "weekly_export"),
        ("pii_untagged", "silver.customers.customers"),
        ("sensitive_flow_untagged", "sandbox.scratch.mailing_list"),
        ("sensitive_readable_by_all", "sandbox.scratch.mailing_list"),
    }
    look_unused = ("gold.finance.quarterly_tax_basis", "gold.products.supplier_sell_through")
    assert found.isdisjoint(("not_accessed_90d", fqn) for fqn in look_unused)
