import json

import pytest

from lakegraph.sources.databricks.workspace.dashboard_definition import read_dashboard
from tests.support.public_dashboards import (
    DASHBOARDS_DIR,
    EXPECTED_GAPS,
    EXPECTED_TABLES,
    needs_public_dashboards,
)


def read(*datasets, default_catalog=None):
    return read_dashboard(json.dumps({"datasets": datasets}), default_catalog)


def test_datasets_add_up_each_under_its_own_catalog_and_schema():
    found = read(
        {"query": "SELECT a FROM t", "catalog": "k", "schema": "s"},
        {"queryLines": ["SELECT b -- not FROM x\n", "FROM k.s.t"]},
        {"queryLines": ["-- by hand", "SELECT d", "FROM s.u"]},
        {"asset_name": "k.`my-schema`.Metrics"},
        default_catalog="main",
    )

    assert found.columns == {
        ("k", "s", "t"): {"a", "b"},
        ("main", "s", "u"): {"d"},
        ("k", "my-schema", "metrics"): {"*"},
    }
    assert (found.tables, found.gaps) == (set(found.columns), ())


def test_a_parameter_default_names_a_table_and_the_gap_names_the_dataset():
    default = {"values": {"dataType": "STRING", "values": [{"value": "a.b.t"}]}}
    found = read(
        {
            "displayName": "Sales",
            "queryLines": ["SELECT 1\n", "FROM IDENTIFIER(:source)"],
            "parameters": [{"keyword": "source", "defaultSelection": default}, None],
        }
    )

    assert found.tables == {("a", "b", "t")}
    assert found.gaps == (
        "Sales: line 2: a name was resolved with the default of parameter source; viewers can pick another",
    )


def test_a_malformed_dataset_does_not_cost_the_others():
    found = read(7, {"name": "x", "queryLines": [1]}, {}, {"query": "SELECT 1 FROM a.b.t", "parameters": 3})

    assert found.tables == {("a", "b", "t")}
    assert found.gaps == (
        "dataset 1: it is not a JSON object",
        "x: queryLines is not a list of strings",
        "dataset 3: it has neither SQL nor the name of an asset",
    )


@pytest.mark.parametrize("text", ["", "{", "[]", '{"datasets": 1}', pytest.param("[" * 100_000, id="deep")])
def test_a_malformed_definition_is_one_gap(text):
    found = read_dashboard(text)

    assert (found.tables, len(found.gaps)) == (set(), 1)


@needs_public_dashboards
@pytest.mark.parametrize("file", EXPECTED_TABLES)
def test_public_dashboards(file):
    found = read_dashboard((DASHBOARDS_DIR / file).read_text(encoding="utf-8"))
    gaps = EXPECTED_GAPS.get(file, ())

    assert ({".".join(table) for table in found.tables}, found.gaps) == (EXPECTED_TABLES[file], gaps)
