"""dbt projects over the estate of conftest.py, and dbt's own jaffle shop."""

import json
from pathlib import Path

import pytest

import lakegraph
from lakegraph.simulator import Estate, Simulator
from tests.support.paths import SHARED_DATA
from tests.support.scanning import Workspace

REPORT = "select id, price from `c`.`s`.`orders`"


def written(path, kind, nodes):
    path.write_text(json.dumps({"metadata": {"dbt_schema_version": f"dbt/{kind}/v12.json"}, "nodes": nodes}))
    return path


def manifest(path, schema="s", **models):
    common = {"resource_type": "model", "database": "c", "schema": schema}
    nodes = {
        f"model.p.{name}": common | {"name": name, "original_file_path": f"{name}.sql", "compiled_code": sql}
        for name, sql in models.items()
    }
    return written(path, "manifest", nodes)


def outline(answer):
    return [(each.kind, each.target, each.verdict, each.file) for each in answer.changes]


def test_a_model_or_a_column_that_is_gone_is_a_change(checker, tmp_path):
    base = manifest(tmp_path / "base.json", report=REPORT, starred="select 1", unused="select 1")
    new = manifest(tmp_path / "manifest.json", report=REPORT.replace(", price", ""), fresh="select 1")
    assert outline(checker.check(dbt=new, dbt_base=base)) == [
        ("replace", "c.s.report", "safe", "report.sql"),
        ("drop-column", "c.s.report.price", "breaks", "report.sql"),
        ("drop", "c.s.starred", "breaks", "starred.sql"),
        ("drop", "c.s.unused", "no-use-observed", "unused.sql"),
    ]
    same = checker.check(dbt=base, dbt_base=base)
    assert (same.verdict, same.changes) == ("safe", [])


def test_columns_come_from_the_catalog_and_are_unread_without_it(checker, tmp_path):
    new = manifest(tmp_path / "manifest.json", report=None)
    assert [each.file for each in checker.check(dbt=new, dbt_base=new).unread] == ["report.sql"]
    columns = {name: {"name": name, "type": kind} for name, kind in (("ID", "bigint"), ("price", "string"))}
    written(tmp_path / "catalog.json", "catalog", {"model.p.report": {"columns": columns}})
    assert outline(checker.check(dbt=new, dbt_base=new))[1:] == [
        ("widen-column", "c.s.report.id", "safe", "report.sql"),
        ("retype-column", "c.s.report.price", "breaks", "report.sql"),
    ]


def test_a_catalog_from_before_the_change_does_not_hide_a_lost_column(checker, tmp_path):
    base = manifest(tmp_path / "base.json", report=REPORT)
    new = manifest(tmp_path / "manifest.json", report=REPORT.replace(", price", ""))
    columns = {name: {"name": name, "type": kind} for name, kind in (("id", "int"), ("price", "double"))}
    written(tmp_path / "catalog.json", "catalog", {"model.p.report": {"columns": columns}})
    assert outline(checker.check(dbt=new, dbt_base=base))[1][:3] == (
        "drop-column",
        "c.s.report.price",
        "breaks",
    )


def test_a_script_accepts_the_loss_of_a_model(checker, tmp_path):
    base = manifest(tmp_path / "base.json", report=REPORT, starred="select 1")
    new, sql = manifest(tmp_path / "manifest.json", report=REPORT), "DROP VIEW c.s.starred"
    assert checker.check(sql=f"{sql} -- lakegraph: accept Agreed", dbt=new, dbt_base=base).passed


def test_a_manifest_of_another_target_or_no_manifest_is_refused(checker, tmp_path):
    assert checker.check(dbt=manifest(tmp_path / "manifest.json", "ci_7", report=REPORT)).exit_status == 4
    with pytest.raises(lakegraph.BadInput, match="no dbt manifest"):
        checker.check(dbt=written(tmp_path / "other.json", "catalog", {}))


@pytest.mark.scenario
@pytest.mark.skipif(not (SHARED_DATA / "dbt").exists(), reason="the public data is not there")
def test_the_jaffle_shop_loses_a_model_and_a_column(tmp_path):
    project, built = (
        json.loads(Path(SHARED_DATA, f"dbt/{n}-1.12.json").read_text()) for n in ("manifest", "catalog")
    )
    estate = Estate()
    estate.steady_lineage()
    for node in built["nodes"].values():
        name = "{database}.{schema}.{name}".format(**node["metadata"])
        for column in node["columns"].values():  # It was built on DuckDB.
            column["type"] = {"VARCHAR": "string", "INTEGER": "int", "HUGEINT": "bigint"}.get(
                column["type"], column["type"].lower()
            )
        estate.table(name, [(each["name"], each["type"]) for each in node["columns"].values()])
    estate.dashboard(
        "d",
        "Shop",
        ["SELECT customer_name FROM jaffle_shop.main.customers", "TABLE jaffle_shop.main.supplies"],
    )
    with Simulator(estate) as simulator:
        Workspace(simulator, tmp_path / "data").scan()

    def checked():
        for name, document in (("manifest", project), ("catalog", built)):
            (tmp_path / f"{name}.json").write_text(json.dumps(document))
        answer = lakegraph.open(tmp_path / "data").check(dbt=tmp_path / "manifest.json")
        assert answer.unread == []
        return [each.target for each in answer.changes if each.verdict != "safe"], answer.exit_status

    assert checked() == ([], 0)
    del project["nodes"]["model.jaffle_shop.supplies"]
    del built["nodes"]["model.jaffle_shop.customers"]["columns"]["customer_name"]
    assert checked() == (["jaffle_shop.main.customers.customer_name", "jaffle_shop.main.supplies"], 1)
    older = lakegraph.open(tmp_path / "data").check(dbt=SHARED_DATA / "dbt/manifest-v10.json")
    assert "your-project.jaffle_shop" in older.unread[0].reason
