"""Each query of a scan gives on real Spark the rows that it gives on the simulator, which runs DuckDB."""

import re
from datetime import datetime
from decimal import Decimal

import pytest

from lakegraph.scan.run import Progress, probe
from lakegraph.settings import Settings
from lakegraph.simulator import Simulator
from lakegraph.simulator.describe import parse_table_command
from lakegraph.simulator.faults import Faults
from lakegraph.simulator.warehouse import Statement, Warehouse
from lakegraph.store.scope import Scope
from tests.support.full_estate import add_another_catalog, full_estate
from tests.support.scanning import Workspace
from tests.support.spark import SYSTEM_TABLE, running_spark


@pytest.fixture
def spark(tmp_path):
    with running_spark(tmp_path) as spark:
        yield spark


@pytest.fixture
def recorded(monkeypatch):
    """The queries that reach the simulator's warehouse. DESCRIBE DETAIL and HISTORY need Delta Lake."""
    queries, run = {}, Warehouse.run

    def recording(self, statement):
        if not parse_table_command(statement.sql):
            # Of a statement that is split by date, the last part is kept.
            values = {
                name: each for name, each in statement.parameters.items() if name not in ("since", "until")
            }
            queries[statement.sql, repr(values)] = statement
        return run(self, statement)

    monkeypatch.setattr(Warehouse, "run", recording)
    return queries


def test_spark_takes_every_query_and_gives_the_same_rows(spark, recorded, tmp_path):
    estate = full_estate()
    estate.job_run(8, 300, run_type="SUBMIT_RUN")
    with Simulator(estate) as simulator:
        # Only the runs of jobs are read in parts by another statement than the one that was refused.
        simulator.faults.limit_days(20, "job_run_timeline")
        assert Workspace(simulator, tmp_path / "data").scan().incomplete() == {}
        of_the_scan = list(recorded.values())
        add_another_catalog(estate)
        assert Workspace(simulator, tmp_path / "part").scan("c").incomplete() == {}
        sent = {each.sql for each in of_the_scan}
        of_the_scan += [s for s in recorded.values() if s.sql not in sent and "information_schema" in s.sql]
        recorded.clear()
        simulator.faults.old_system_tables()
        simulator.faults.refuse_query_tags()
        credentials = {
            "host": simulator.host,
            "token": simulator.token,
            "warehouse_id": simulator.warehouse_id,
        }
        probe(credentials, Settings(data_dir=tmp_path / "data"), Scope.parse([]), Progress())
        of_an_old_workspace = list(recorded.values())
    estate.statement = lambda *reads, **row: None  # From here on, the system tables stand still.
    # DuckDB rounds to milliseconds, and Spark cuts.
    for row in (row for table in estate.system.values() for row in table.rows):
        row |= {name: at.replace(microsecond=0) for name, at in row.items() if isinstance(at, datetime)}
    warehouse = Warehouse(estate, Faults())
    for fqn in {fqn for each in of_the_scan + of_an_old_workspace for fqn in SYSTEM_TABLE.findall(each.sql)}:
        spark.load(fqn, warehouse.run(Statement(f"SELECT * FROM {fqn}", {}, {}, estate.warehouse_id)))

    problems = [(problem, each.sql) for each in of_the_scan if (problem := compared(each, spark, warehouse))]
    problems += [(problem, each.sql) for each in of_an_old_workspace if (problem := refusal(each, spark))]

    assert len(of_the_scan) > 20
    assert not problems, "\n\n".join(f"{problem}\n{sql}" for problem, sql in problems)


def refusal(statement, spark):
    from pyspark.errors import PySparkException

    try:
        spark.plan(statement)
    except PySparkException as error:
        return f"Spark refuses it: {str(error)[:500]}"
    return None


def compared(statement, spark, warehouse):
    from pyspark.errors import PySparkException

    try:
        real, simulated = spark.plan(statement).toArrow(), warehouse.run(statement)
    except PySparkException as error:
        return f"Spark fails on it: {str(error)[:500]}"
    if real.column_names != simulated.column_names:
        return f"Spark has the columns {real.column_names}, and the simulator {simulated.column_names}."
    ours, theirs = (sorted(map(plain, table.to_pylist()), key=repr) for table in (simulated, real))
    if ours != theirs:
        only = [
            [row for row in these if row not in those][:3]
            for these, those in ((theirs, ours), (ours, theirs))
        ]
        return (
            f"Of {len(theirs)} rows, only Spark has {only[0]}; of {len(ours)}, only the simulator {only[1]}."
        )
    values = [value for row in ours for name, value in row.items() if name != "rows_in_result"]
    if not statement.sql.endswith("LIMIT 0") and not any(values):
        return "It returns nothing, which proves little: give it some rows in tests/support/full_estate.py."
    return None


def plain(value):
    """Numbers to five places, and arrays in no order, as collect_set gives them."""
    match value:
        case dict():
            return {name: plain(item) for name, item in value.items()}
        case list() | tuple():
            return sorted(map(plain, value), key=repr)
        case float() | Decimal():
            return round(float(value), 5) + 0.0
        case str() if re.fullmatch(r"-?\d+\.\d+|0E-\d+", value):
            return plain(Decimal(value))
        case str() if re.fullmatch(r"(\d\d=[-\d.E]+,?)+", value):
            return sorted((each[:2], plain(Decimal(each[3:]))) for each in value.split(","))
        case datetime():
            return value.timestamp()
    return value
