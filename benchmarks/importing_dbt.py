"""`import dbt` into an empty data directory, for projects of two sizes."""

import json
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lakegraph
from benchmarks.measure import Figure, isolated, peak_gib

SIZES = (500, 5_000)
_COLUMNS = ["id", "parent_id", *(f"measure_{number}" for number in range(10))]
_SQL = """with a as (select * from `c`.`s`.`{0}`), b as (select * from `c`.`s`.`{1}`),
final as (select a.id, b.parent_id, {2} from a join b on a.parent_id = b.id where b.measure_0 > 0)
select * from final"""


def write_project(models: int, folder: Path) -> None:
    """Each model joins two earlier tables and has a test. There is a source for every ten."""
    chance, keys = random.Random(0), [f"source.p.t{number}" for number in range(models // 10)]

    def node(key: str, needs: list[str], **fields: Any) -> dict[str, Any]:
        kind, _, name = key.split(".")
        place = {"database": "c", "schema": "s", "original_file_path": f"models/{name}.sql"}
        return {"resource_type": kind, "name": name, "depends_on": {"nodes": needs}, **place, **fields}

    sources, nodes = {key: node(key, []) for key in keys}, {}
    measures = ", ".join(f"a.{name} + 1 as {name}" for name in _COLUMNS[2:])
    for number in range(models):
        key, test, needs = f"model.p.m{number}", f"test.p.u{number}", chance.sample(keys, 2)
        sql = _SQL.format(*(each.rpartition(".")[2] for each in needs), measures)
        nodes[key] = node(key, needs, compiled_code=sql, description=f"Model {number}.")
        nodes[test] = node(test, [key], test_metadata={"name": "unique"}, column_name="id")
        keys.append(key)
    listed = {"columns": {name: {"name": name, "type": "bigint"} for name in _COLUMNS}}
    bodies = {
        "manifest": {"nodes": nodes, "sources": sources},
        "catalog": {"nodes": dict.fromkeys(keys, listed)},
    }
    folder.mkdir(parents=True)
    for kind, body in bodies.items():
        metadata = {"dbt_schema_version": f"dbt/{kind}/v12.json", "adapter_type": "databricks"}
        (folder / f"{kind}.json").write_text(json.dumps({"metadata": metadata, **body}), encoding="utf-8")


def _measured(folder: Path, tables: int) -> tuple[float, float]:
    start = time.process_time()
    report = lakegraph.add_import("dbt", folder, data_dir=folder / "data")
    if report.outside != tables:
        raise RuntimeError(f"{report.outside} of {tables} tables were imported.")
    return time.process_time() - start, peak_gib()


def growth(scratch: Path) -> Iterator[Figure]:
    measured = []
    for models in SIZES:
        write_project(models, folder := scratch / f"dbt-{models}")
        measured.append(isolated(_measured, folder, models + models // 10))
    small, large = measured
    for what, unit, before, after in zip(
        ("CPU time", "peak memory"), ("s", "GiB"), small, large, strict=True
    ):
        against = f"{after:.2f} {unit} against {before:.2f} {unit}"
        yield Figure(
            f"{what}, {SIZES[1]:,} models / {SIZES[0]}", after / before, "x", SIZES[1] // SIZES[0], against
        )
