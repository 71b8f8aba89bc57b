import re
from pathlib import Path

import pytest
from rdflib.plugins.sparql.parser import parseQuery

from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.ontology import defined_terms
from lakegraph.sparql.advice import warnings_for
from lakegraph.sparql.catalogue import catalogue, rows
from lakegraph.sparql.tokens import tokenise

ORDERS, PEOPLE, RECENT = (f"shop.sales-eu.{name}" for name in ("orders", "people", "recent"))

# A query, its parameters, its columns and its rows.
ANSWERS = [
    ("assets", {}, "fqn name type id owner iri", [
        ("shop", "Shop", "Catalog", None, None, "urn:x:shop"),
        (None, "Nightly", "Job", "7", None, "urn:x:job7"),
        (None, "Nightly", "Job", "8", None, "urn:x:job8"),
        ("shop.sales-eu", "sales-eu", "Schema", None, None, "urn:x:sales"),
        (ORDERS, "orders", "Table", None, "Ada", "urn:x:orders"),
        (RECENT, "recent", "View", None, None, "urn:x:recent"),
    ]),
    ("assets", {"type": "table"}, "fqn name type id owner iri", [
        (ORDERS, "orders", "Table", None, "Ada", "urn:x:orders"),
    ]),
    ("stubs", {}, "fqn name type reason iri", [(PEOPLE, "people", "Table", "not-visible", "urn:x:people")]),
    ("asset-counts", {}, "type count stubs", [
        ("Catalog", 1, 0), ("Job", 2, 0), ("Schema", 1, 0), ("Table", 1, 1), ("View", 1, 0),
    ]),
    ("coverage", {}, "source scope state reason grant read_at stale only_gaps", [
        ("tables", "hr", "denied", "No USE.", "GRANT USE", None, True, False),
        ("tables", "shop", "partial", "Capped.", None, None, False, False),
        ("catalogs", "*", "complete", None, None, "2026-03-01T06:30:00Z", False, False),
    ]),
    ("gaps", {}, "fqn name type source gap reason", [
        (RECENT, "recent", "View", "views", "unparsed", "Odd SQL."),
    ]),
    ("scan", {},
     "scan clock host identity admin scope excludes window_days lookback_days seconds requests statements"
     " warehouse_seconds", [
        ("s1", "2026-03-01T06:30:00Z", "https://shop.example", "ada", False, "hr, shop", None,
         30, 365, 1.5, 12, 4, None),
    ]),
    ("columns", {"table": "`Shop`.`Sales-EU`.ORDERS"},
     "position column data_type nullable partition_index comment", [
        (0, "ID", "bigint", False, None, None),
        (1, "buyer", "string", True, 0, "=Käufer\nof it"),
    ]),
    ("keys", {}, "table key name columns ref_table", [
        (ORDERS, "primary", "pk", "ID", None), (ORDERS, "foreign", "fk", "buyer", PEOPLE),
    ]),
    ("keys", {"table": RECENT}, "", []),
    ("tags", {}, "fqn name type key value", [
        (ORDERS, "orders", "Table", "tier", "gold"), (f"{ORDERS}.buyer", "buyer", "Column", "pii", None),
    ]),
    ("tags", {"key": "tier"}, "fqn name type key value", [(ORDERS, "orders", "Table", "tier", "gold")]),
    ("edges", {"asset": ORDERS},
     "direction edge fqn name type origin current first_seen last_seen events iri imported_from", [
        ("in", "derivedFrom", RECENT, "recent", "View", "declared", True, None, None, None, "urn:x:recent",
         None),
        ("in", "writesTo", None, "Nightly", "Job", "observed", True, None, None, None, "urn:x:job7", None),
        ("out", "feedsInto", PEOPLE, "people", "Table", "observed", False,
         "2026-01-01T00:00:00Z", "2026-01-05T00:00:00Z", 3, "urn:x:people", None),
    ]),
]  # fmt: skip


@pytest.mark.parametrize(("name", "values", "columns", "expected"), ANSWERS)
def test_a_named_query_gives_the_rows_worked_by_hand(store, name, values, columns, expected):
    assert rows(store, name, **values) == [dict(zip(columns.split(), row, strict=True)) for row in expected]


def test_the_vocabulary_query_lists_every_term(store):
    kinds = {row["term"]: row["kind"] for row in rows(store, "vocabulary")}

    assert kinds.keys() == {f"lg:{term}" for term in defined_terms()}
    assert [kinds["lg:Table"], kinds["lg:contains"], kinds["lg:fqn"]] == ["class", "link", "value"]


def test_every_named_query_is_asked_by_some_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parents[1].rglob("test_*.py"))

    assert [name for name in catalogue() if f'"{name}"' not in tests] == []


@pytest.mark.parametrize("query", catalogue().values(), ids=list(catalogue()))
def test_a_named_query_is_described_and_portable(query):
    marks = {token.text for token in tokenise(query.text) if token.kind == "mark"}

    assert query.summary.endswith("?")
    assert all(parameter.description for parameter in query.parameters.values())
    assert warnings_for(query.text, names_a_dataset=False, has_named_graphs=False) == []
    assert not marks & {"+", "/"}
    assert "valuesClause" not in parseQuery(query.text)[1]


@pytest.mark.parametrize("reference", ["job:7", "Job:7", "urn:x:job7", "<urn:x:job7>"])
def test_an_asset_without_an_fqn_is_named_by_id_or_iri(store, reference):
    assert [(row["edge"], row["fqn"]) for row in rows(store, "edges", asset=reference)] == [
        ("writesTo", ORDERS)
    ]


@pytest.mark.parametrize(
    ("name", "values", "error", "message"),
    [
        ("asets", {}, UnknownName, "Did you mean assets"),
        ("../queries/assets", {}, UnknownName, "There is no query"),
        ("assets", {"typ": "Table"}, BadInput, "Did you mean type?"),
        ("assets", {"type": "Tabel"}, UnknownName, "Did you mean Table?"),
        ("columns", {}, BadInput, "needs table=VALUE"),
        ("columns", {"table": "shop.sales_eu.orders"}, UnknownName, f"Did you mean {ORDERS}"),
        ("columns", {"table": "Orders"}, UnknownName, f"Did you mean {ORDERS}?"),
        ("columns", {"table": ""}, UnknownName, "Nothing in the graph is named ''"),
        ("columns", {"table": "\udcff"}, BadInput, "must be text"),
        ("columns", {"table": "shop.sales-eu"}, BadInput, "is of type Schema"),
        ("columns", {"table": PEOPLE}, BadInput, "only mentioned by other assets (not-visible)"),
        ("keys", {"table": [ORDERS, "nowhere"]}, UnknownName, "named 'nowhere'"),
        ("edges", {"asset": f"{ORDERS}.byuer"}, UnknownName, f"Did you mean {ORDERS}.buyer"),
        ("edges", {"asset": "job:Nightly"}, BadInput, "urn:x:job7, urn:x:job8"),
        ("edges", {"asset": "job:9"}, UnknownName, "no Job with the id or name '9'"),
        ("edges", {"asset": "urn:x:none"}, UnknownName, "Nothing in the graph"),
    ],
)
def test_a_wrong_name_is_an_error_and_not_an_empty_answer(store, name, values, error, message):
    with pytest.raises(error, match=re.escape(message)):
        rows(store, name, **values)


@pytest.mark.parametrize(
    ("query", "values", "hint"),
    [
        ("findings", {"severity": "error"}, "violation, warning, info"),
        ("findings", {"rule": ["no_owner", "no_ownr"]}, "Did you mean no_owner"),
        ("tiers", {"tier": "platinum"}, "bronze"),
        ("insights", {"kind": "keys"}, "Did you mean key"),
    ],
)
def test_a_filter_that_can_match_nothing_is_refused(demo_snapshot, query, values, hint):
    with pytest.raises(UnknownName, match=hint):
        rows(demo_snapshot.open(), query, **values)


def test_the_letter_case_of_a_choice_does_not_matter(demo_snapshot):
    assert {row["tier"] for row in rows(demo_snapshot.open(), "tiers", tier="Gold")} == {"gold"}
