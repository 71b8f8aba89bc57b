"""Where a domain comes from when a table's own words say little."""

from lakegraph.insights.inventory import Column, ForeignKey, Inventory, ScannedTable
from lakegraph.insights.passes import run_passes
from lakegraph.insights.words import lexicon


def domains(*names, refers=()):
    tables = {
        name: ScannedTable(name, "c", "s", name, columns=[Column(f"{name}/k", "customer_id")])
        for name in names
    }
    for child, parent in refers:
        tables[child].foreign_keys.append(ForeignKey(("k",), parent, ("k",)))
    found = run_passes(Inventory(tables), lexicon())
    return {insight.subject: (insight.value, insight.method) for insight in found if insight.kind == "domain"}


def test_a_key_column_or_one_vague_word_is_no_evidence():
    assert domains("things", "lead_paint") == {}


def test_a_table_takes_its_parents_domain_unless_that_is_reference_data():
    assert domains(
        "invoices", "remarks", "countries", "spots", refers=[("remarks", "invoices"), ("spots", "countries")]
    ) == {
        "invoices": ("Finance", "words"),
        "remarks": ("Finance", "keys"),
        "countries": ("Reference data", "words"),
    }


def test_three_tables_of_one_domain_speak_for_their_schema():
    assert "things" not in domains("invoices", "budgets", "things")
    assert domains("invoices", "budgets", "ledger", "things")["things"] == ("Finance", "schema")
