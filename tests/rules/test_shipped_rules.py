import pytest
import sqlglot

from lakegraph.rules.validation import validate_snapshot
from tests.rules.estate import all_read, counts, coverage, dashboard, failed, judge, reasons, relation
from tests.support.graphs import snapshot_of

GOOD = (
    relation("good", 'lg:comment "One order."', "lg:isOwnedBy <urn:ann>", "lg:hasTag <urn:tag>")
    + "<urn:job> lg:writesTo <urn:good> ."
)
ABSENCE_RULES = {
    "no_comment": "tables",
    "no_owner": "tables",
    "no_tags": "table_tags",
    "no_lineage": "table_lineage",
}


@pytest.mark.parametrize("rule", ABSENCE_RULES)
def test_a_bare_table_fails_a_kept_one_passes_and_a_stub_is_not_judged(rule, tmp_path):
    report = judge(tmp_path, all_read(), GOOD, relation("bare"))

    assert (failed(report, rule), counts(report, rule), reasons(report, rule)) == (
        {"c.s.bare"},
        (2, 1, 0),
        {},
    )


@pytest.mark.parametrize(("rule", "source"), ABSENCE_RULES.items())
@pytest.mark.parametrize("state", ["denied", None])
def test_without_its_input_a_rule_neither_passes_nor_fails(rule, source, state, tmp_path):
    report = judge(
        tmp_path, all_read(source), coverage(source, state) if state else "", GOOD, relation("bare")
    )

    assert counts(report, rule) == (0, 0, 2)
    assert reasons(report, rule) == {f"{source} is denied" if state else f"{source} was not read": 2}


def test_the_narrowest_scope_decides(tmp_path):
    report = judge(
        tmp_path,
        all_read("table_tags"),
        coverage("table_tags", "complete", "c"),
        coverage("table_tags", "denied", "c.hr"),
        coverage("table_tags", "complete", "c.hr.open"),
        relation("a"),
        relation("pay", schema="c.hr"),
        relation("open", schema="c.hr"),
        relation("b", schema="c.hr2"),
        relation("far", schema="cc.s"),
    )

    assert failed(report, "no_tags") == {"c.s.a", "c.hr.open", "c.hr2.b"}
    assert reasons(report, "no_tags") == {
        "table_tags is denied in c.hr": 1,
        "table_tags was not read in their scope": 1,
    }


def test_an_asset_that_was_seen_in_part_is_spared_by_the_rules_that_need_the_rest(tmp_path):
    report = judge(
        tmp_path,
        all_read(),
        relation("browsed", "lg:isBrowseOnly true"),
        relation("fetched", "lg:isBackfilled true"),
        relation("cut", 'lg:hasGap [ a lg:Gap ; lg:source "table_lineage" ]'),
    )

    assert (failed(report, "no_lineage"), counts(report, "no_lineage")) == (set(), (0, 0, 3))
    assert failed(report, "no_tags") == failed(report, "no_comment") == {"c.s.cut"}


def test_a_partial_listing_is_judged_as_far_as_it_went_and_partial_tags_are_not(tmp_path):
    partial = coverage("tables", "partial") + coverage("table_tags", "partial")
    report = judge(tmp_path, partial, relation("listed"), relation("old", "lg:isStale true"))

    assert (failed(report, "no_comment"), failed(report, "no_tags")) == ({"c.s.listed"}, set())
    assert reasons(report, "no_comment") == {"tables is partial": 1}


def test_a_table_carried_forward_is_judged_by_its_own_record_alone(tmp_path):
    report = judge(tmp_path, all_read(), relation("old", "lg:isStale true"))

    assert {finding.rule for finding in report.findings} == {"no_comment", "no_owner"}
    assert counts(report, "no_tags") == counts(report, "no_lineage") == (0, 0, 1)


def test_a_schema_that_could_not_be_listed_is_named_though_it_left_no_targets(tmp_path):
    report = judge(tmp_path, all_read(), coverage("tables", "denied", "c.hr"), GOOD)

    assert (report.conforms, reasons(report, "no_tags")) == (True, {"tables is denied in c.hr": 0})


def test_a_view_whose_sources_are_gone_is_one_finding_that_names_them(tmp_path):
    report = judge(
        tmp_path,
        all_read(),
        GOOD,
        relation("lost", 'lg:stub "not-visible"'),
        relation("far", 'lg:stub "excluded"'),
        relation("broken", "lg:derivedFrom <urn:gone>, <urn:lost>, <urn:good>", kind="View"),
        relation("sound", "lg:derivedFrom <urn:good>", "lg:areSourcesKnown true", kind="View"),
        relation("unsure", "lg:derivedFrom <urn:good>, <urn:far>", kind="View"),
    )

    (finding,) = (f for f in report.findings if f.rule == "view_source_gone")
    assert finding.message == " ".join(
        f"View c.s.broken needs c.s.{name}, which was dropped or is hidden from the scanning identity."
        for name in ("gone", "lost")
    )
    assert counts(report, "view_source_gone") == (2, 1, 1)


def test_a_dashboard_is_judged_by_what_it_names_today(tmp_path):
    boards = dashboard("broken", "gone"), dashboard("sound", "good"), dashboard("mended", "gone", "observed")
    report = judge(tmp_path, all_read(), GOOD, *boards)

    (finding,) = report.findings
    assert (finding.rule, finding.fqn, finding.name) == ("dashboard_source_gone", None, "broken")
    assert finding.message.startswith("Dashboard broken queries c.s.gone, which")
    assert counts(report, "dashboard_source_gone") == (3, 1, 0)


def test_a_source_that_is_gone_is_found_despite_a_gap_but_a_gap_is_no_pass(tmp_path):
    report = judge(
        tmp_path,
        all_read(),
        GOOD,
        dashboard("broken", "gone"),
        dashboard("unsure", "good"),
        relation("v1", "lg:derivedFrom <urn:gone>", "lg:isBrowseOnly true", kind="View"),
        relation("v2", "lg:isBrowseOnly true", kind="View"),
        '<urn:broken> lg:hasGap _:g . <urn:unsure> lg:hasGap _:g . _:g a lg:Gap ; lg:source "dashboards" .',
    )

    assert counts(report, "dashboard_source_gone") == counts(report, "view_source_gone") == (1, 1, 1)


def test_remedies_quote_the_name_and_fit_the_kind(tmp_path):
    report = judge(tmp_path, all_read(), relation("a`b-{?value}", kind="MaterializedView", node="<urn:odd>"))

    name = "`c`.`s`.`a``b-{?value}`"
    remedies = {finding.rule: finding.remedy for finding in report.findings}
    assert remedies["no_tags"] == f"ALTER MATERIALIZED VIEW {name} SET TAGS ('<key>' = '<value>');"
    assert remedies["no_owner"] == f"ALTER MATERIALIZED VIEW {name} SET OWNER TO `<group>`;"
    assert sqlglot.parse_one(remedies["no_comment"], read="databricks").this.name == "a`b-{?value}"


def test_a_finding_keeps_its_id_when_the_graph_changes_around_it(tmp_path):
    before = judge(tmp_path / "1", all_read(), relation("bare"))
    after = judge(tmp_path / "2", all_read(), GOOD, relation("bare", 'lg:comment "Now."'))

    ids = {finding.rule: finding.id for finding in before.findings}
    assert len(set(ids.values())) == 4
    assert {finding.id for finding in after.findings} == {ids["no_owner"], ids["no_tags"], ids["no_lineage"]}


COLUMN = '<urn:good> lg:hasColumn <urn:x> . <urn:x> a lg:Column ; lg:name "X" ; lg:fqn "c.s.good.x" .'
SOUND = (all_read(), GOOD, COLUMN, "<urn:x> lg:position 0 .", dashboard("board", "good"))
FAULTS = [
    ("asset_identity", '<urn:job> lg:name "Twice" .'),
    ("asset_identity", '<urn:gone> lg:kind "View" .'),
    ("asset_identity", '<urn:job> lg:stub "lost" .'),
    ("asset_fqn", relation("Upper", 'lg:stub "excluded"')),
    ("asset_container", "<urn:c> lg:contains <urn:good> ."),
    ("column_identity", '<urn:y> a lg:Column ; lg:name "y" ; lg:fqn "c.s.good.y" .'),
    ("value_datatypes", '<urn:good> lg:createdAt "yesterday"^^xsd:dateTime .'),
    ("value_datatypes", '<urn:good> lg:updatedAt "2030-01-01T00:00:00Z" .'),
    ("edge_ends", "<urn:job> lg:runsOn <urn:good> ."),
    ("edge_ends", "<urn:good> lg:feedsInto <urn:nowhere> ."),
    ("edge_ends", "<urn:job> lg:queries <urn:good> ."),
    ("edge_evidence", '[] a lg:Evidence ; lg:from <urn:job> ; lg:to <urn:good> ; lg:origin "observed" .'),
    ("coverage_state", coverage("jobs", "fine")),
]


@pytest.mark.parametrize(("rule", "fault"), FAULTS, ids=[rule for rule, _ in FAULTS])
def test_a_planted_fault_is_found_by_its_integrity_rule_alone(rule, fault, tmp_path):
    assert {finding.rule for finding in judge(tmp_path, *SOUND, fault).findings} == {rule}


def test_a_sound_graph_passes_and_each_integrity_rule_has_its_cases_here(tmp_path):
    report = judge(tmp_path, *SOUND)

    assert report.findings == []
    assert {each.rule for each in report.rules if each.checked} == {*dict(FAULTS), *ABSENCE_RULES} | {
        "dashboard_source_gone"
    }
    assert {each.rule for each in report.rules if each.group == "integrity"} == dict(FAULTS).keys()


def test_no_rule_passes_on_an_empty_graph(tmp_path):
    report = validate_snapshot(snapshot_of("", tmp_path), [], print)

    assert {each.rule for each in report.not_evaluated} == {e.rule for e in report.rules if e.enabled}
