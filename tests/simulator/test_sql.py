"""SQL over Thrift, through the real connector."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from databricks.sql.backend import thrift_backend
from databricks.sql.exc import RequestError, ServerOperationError

from lakegraph.simulator import Estate
from tests.simulator.clients import connect, rows

LINEAGE = "system.access.table_lineage"


@pytest.fixture
def estate():
    return Estate(now=datetime(2026, 3, 31, 12, tzinfo=UTC))


@pytest.mark.parametrize(("wrong", "status"), [({"token": "wrong"}, 401), ({"warehouse_id": "nope"}, 404)])
def test_a_wrong_token_or_warehouse_is_refused(simulator, wrong, status):
    with pytest.raises(RequestError) as failure:
        connect(simulator, **wrong)
    assert failure.value.context["http-code"] == status


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("current_date()", date(2026, 3, 31)),
        ("date_sub(current_date(), 31)", date(2026, 2, 28)),
        ("datediff(DATE '2026-03-31', DATE '2026-03-01')", 30),
        ("date_format(timestamp_millis(86400000), \"yyyy-MM-dd'T'HH:mm:ss'Z'\")", "1970-01-02T00:00:00Z"),
        ("unix_millis(TIMESTAMP '1970-01-01 00:00:02')", 2000),
        ("array(7, 8)[0]", 7),
        ("element_at(array(7, 8), 1)", 7),
        ("map_contains_key(map('a', 1), 'a')", True),
        ("try_divide(1, 0)", None),
        ("sum(2)", 2),
        ("current_user()", "scanner@example.com"),
    ],
)
def test_functions_mean_what_they_mean_in_databricks(simulator, expression, expected):
    [(value,)] = rows(simulator, f"SELECT {expression} AS value")
    assert (value, type(value)) == (expected, type(expected))


def test_named_parameters_keep_their_types(simulator):
    values = ("it's \\ :odd", 7, True, None, date(2026, 1, 2), datetime(2026, 1, 2, 3, tzinfo=UTC), [1, 2])
    assert rows(
        simulator, "SELECT :a, :b, :c, :d, :e, :f, :g", dict(zip("abcdefg", values, strict=True))
    ) == [values]


def test_positional_parameters_fill_the_markers_outside_quotes_and_comments(simulator):
    assert rows(simulator, "SELECT ?, '?' /* ? */, ? AS `?`", ["a", 7]) == [("a", "?", 7)]


@pytest.mark.parametrize(
    ("statement", "error_class"),
    [
        ("SELEC 1 FORM (", "PARSE_SYNTAX_ERROR"),
        ("SELECT 1; SELECT 2", "PARSE_SYNTAX_ERROR"),
        ("SELECT :absent", "UNBOUND_SQL_PARAMETER"),
        ("SELECT 1 / 0", "DIVIDE_BY_ZERO"),
        ("SELECT * FROM system.access.nothing", "TABLE_OR_VIEW_NOT_FOUND"),
        ("SELECT accessed_tables FROM system.query.history", "UNRESOLVED_COLUMN"),
        (f"SELECT arg_max(entity_id, event_time) FROM {LINEAGE}", "UNRESOLVED_ROUTINE"),
        (f"SELECT DISTINCT ON (entity_id) entity_id FROM {LINEAGE}", "PARSE_SYNTAX_ERROR"),
        (f"SELECT count(DISTINCT entity_id) OVER () FROM {LINEAGE}", "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED"),
        (f"SELECT lower(entity_id) AS low FROM {LINEAGE} WHERE low = 'a'", "UNRESOLVED_COLUMN"),
        ("DESCRIBE DETAIL shop.ad-hoc.t", "PARSE_SYNTAX_ERROR"),
    ],
)
def test_what_databricks_refuses_fails_with_class_and_state(simulator, statement, error_class):
    with pytest.raises(ServerOperationError, match=rf"\[{error_class}.*SQLSTATE: \w{{5}}"):
        rows(simulator, statement)


def test_a_result_comes_in_several_chunks(simulator):
    assert rows(simulator, "SELECT explode(sequence(1, 600)) AS n") == [(n,) for n in range(1, 601)]
    # Open, execute with rows 1-50, fetch to 500, fetch to 600, close the operation and the session.
    assert len(simulator.requests) >= 6


def test_a_client_without_arrow_gets_columns_and_json(simulator, monkeypatch):
    monkeypatch.setattr(thrift_backend, "pyarrow", None)
    monkeypatch.setattr("databricks.sql.result_set.pyarrow", None, raising=False)
    statement = "SELECT 1 AS a, CAST(NULL AS INT) AS b, map('k', 'v') AS c, CAST(1.5 AS DECIMAL(3,1)) AS d"

    assert rows(simulator, statement) == [(1, None, '{"k":"v"}', Decimal("1.5"))]


def test_a_statement_can_run_asynchronously(simulator):
    with connect(simulator) as connection, connection.cursor() as cursor:
        cursor.execute_async("SELECT 42 AS answer")
        cursor.get_async_execution_result()
        assert cursor.fetchone().answer == 42


def test_reading_a_view_reads_its_tables_indirectly(estate, simulator):
    estate.view("c.s.inner", ["c.s.t"])
    estate.view("c.s.outer", ["c.s.inner"])
    estate.lineage("c.s.outer", days_ago=[1, 4], entity=("JOB", 7))
    estate.lineage("s3://bucket/t", "c.s.t")
    statement = f"""
        WITH reads AS (
          SELECT coalesce(source_table_full_name, source_path) AS source, source_type, direct_access,
                 event_id, entity_metadata.job_info.job_id AS job, event_time,
                 datediff(event_date, lag(event_date) OVER (PARTITION BY source_table_full_name
                                                            ORDER BY event_time)) AS gap
          FROM {LINEAGE} WHERE event_date >= :since)
        SELECT source, source_type, direct_access, count(DISTINCT event_id), max(gap), max_by(job, event_time)
        FROM reads GROUP BY ALL ORDER BY source"""

    assert rows(simulator, statement, {"since": date(2026, 3, 1)}) == [
        ("c.s.inner", "VIEW", False, 2, 3, "7"),
        ("c.s.outer", "VIEW", True, 2, 3, "7"),
        ("c.s.t", "TABLE", False, 2, 3, "7"),
        ("s3://bucket/t", "PATH", True, 1, None, None),
    ]


def test_bills_net_their_corrections_at_the_price_of_the_time(estate, simulator):
    estate.price("SQL", "0.50", until_days_ago=5)
    estate.price("SQL", "0.70", from_days_ago=5)
    estate.usage(10, days_ago=9, sku="SQL", warehouse_id="w")
    estate.correct(estate.usage(100, days_ago=2, sku="SQL", warehouse_id="w"), 20)
    statement = """
        SELECT u.usage_metadata.warehouse_id, count(*), sum(usage_quantity * p.pricing.effective_list.default)
        FROM system.billing.usage u JOIN system.billing.list_prices p ON u.sku_name = p.sku_name
          AND usage_end_time >= price_start_time
          AND (price_end_time IS NULL OR usage_end_time < price_end_time)
        GROUP BY 1"""

    assert rows(simulator, statement) == [("w", 4, Decimal(10 * 50 + 20 * 70) / 100)]


def test_only_the_last_slice_of_a_run_has_a_state(estate, simulator):
    estate.job_run(7, minutes=130, result_state="FAILED")
    statement = """SELECT hour(period_start_time), result_state FROM system.lakeflow.job_run_timeline
                   ORDER BY period_start_time"""

    assert rows(simulator, statement) == [(12, None), (13, None), (14, "FAILED")]


def test_the_information_schema_follows_the_estate_and_the_callers_rights(estate, simulator):
    estate.table("c.s.parent", ["a int", "b int"], primary_key=["a", "b"], tags={"gold": None})
    estate.table("c.s.child", ["x int", "y int"], foreign_keys=[(["x", "y"], "c.s.parent", ["b", "a"])])
    estate.table("c.s.secret", tags={"gold": "yes"})
    estate.hide("c.s.secret")
    estate.grant("analysts", "SELECT", on="c.s")
    keys = """
        SELECT k.column_name, p.table_name, p.column_name
        FROM c.information_schema.referential_constraints r
        JOIN c.information_schema.key_column_usage k ON k.constraint_name = r.constraint_name
        JOIN c.information_schema.key_column_usage p ON p.constraint_name = r.unique_constraint_name
          AND p.ordinal_position = k.position_in_unique_constraint ORDER BY 1"""
    grants = "SELECT table_name, grantee, inherited_from FROM system.information_schema.table_privileges"

    assert rows(simulator, keys) == [("x", "parent", "b"), ("y", "parent", "a")]
    assert rows(simulator, "SELECT * FROM c.information_schema.table_tags") == [
        ("c", "s", "parent", "gold", "")
    ]
    assert sorted(rows(simulator, grants)) == [("child", "analysts", "c.s"), ("parent", "analysts", "c.s")]
    estate.admin = False
    assert rows(simulator, grants) == []


def test_detail_and_history_of_a_table_with_an_odd_name(estate, simulator):
    estate.table("c.ad-hoc.a`b", size_bytes=5000, files=4, properties={"k": "v"})
    estate.commit("c.ad-hoc.a`b", "OPTIMIZE", days_ago=1)
    estate.commit("c.ad-hoc.a`b", "MERGE", days_ago=2, metrics={"numOutputRows": 9})
    name = "`c`.`ad-hoc`.`a``b`"

    with connect(simulator) as connection, connection.cursor() as cursor:
        detail = cursor.execute(f"DESCRIBE DETAIL {name}").fetchone()
        history = cursor.execute(f"DESCRIBE HISTORY {name} LIMIT 5").fetchall()
        properties = cursor.execute("SHOW TBLPROPERTIES IDENTIFIER(:t)", {"t": name}).fetchall()

    assert (detail.sizeInBytes, detail.numFiles, detail.lastModified) == (5000, 4, estate.ago(1))
    assert [(row.version, row.operation, row.operationMetrics) for row in history] == [
        (2, "OPTIMIZE", []),
        (1, "MERGE", [("numOutputRows", "9")]),
    ]
    assert [tuple(row) for row in properties] == [("k", "v")]


@pytest.mark.parametrize(
    ("fields", "verb", "error_class"),
    [
        ({"table_type": "VIEW"}, "DETAIL", "EXPECT_TABLE_NOT_VIEW"),
        ({"table_type": "MATERIALIZED_VIEW"}, "DETAIL", "EXPECT_TABLE_NOT_VIEW"),
        ({"table_type": "FOREIGN"}, "DETAIL", "DELTA_ONLY_OPERATION"),
        ({"data_source_format": "CSV"}, "HISTORY", "DELTA_ONLY_OPERATION"),
    ],
)
def test_only_delta_tables_can_be_described(estate, simulator, fields, verb, error_class):
    estate.table("c.s.t", **fields)
    with pytest.raises(ServerOperationError, match=error_class):
        rows(simulator, f"DESCRIBE {verb} c.s.t")


def test_a_describe_leaves_a_read_that_only_its_tags_explain(estate, simulator):
    estate.table("c.s.t")
    estate.statement(["c.s.t"])
    with connect(simulator, query_tags={"tool": "a:b,c"}) as connection, connection.cursor() as cursor:
        cursor.execute("DESCRIBE DETAIL c.s.t", query_tags={"step": "depth"})
    statement = f"""SELECT statement_type, query_tags['tool'], query_tags['step']
                    FROM {LINEAGE} JOIN system.query.history USING (statement_id)
                    WHERE source_table_full_name = 'c.s.t' ORDER BY event_time"""

    assert rows(simulator, statement) == [("SELECT", None, None), ("DESCRIBE", "a:b,c", "depth")]
    assert simulator.statements == ["DESCRIBE DETAIL c.s.t", statement]


def test_a_misspelt_column_is_refused_by_the_builder(estate):
    with pytest.raises(TypeError, match="created_bye"):
        estate.lineage("c.s.t", created_bye="ada")
