import pytest

from lakegraph.sources.databricks.sql.references import references
from lakegraph.sources.databricks.workspace.dashboard_definition import read_dashboard
from tests.support.public_dashboards import DASHBOARDS_DIR, EXPECTED_TABLES, needs_public_dashboards


def joins(sql):
    return {"=".join(".".join(side[2:]) for side in pair) for pair in references(sql, "c", "s").joins}


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT 1 FROM a X JOIN b ON x.K = B.id AND (x.n <=> b.m) AND x.s = 'secret'", "a.k=b.id a.n=b.m"),
        ("SELECT 1 FROM a JOIN b USING (k)", "a.k=b.k"),
        ("SELECT 1 FROM a, b WHERE a.k = b.id AND a.x = a.y AND a.n > b.n", "a.k=b.id"),
        ("SELECT 1 FROM a, b WHERE k = id", "a.k=b.id a.id=b.k"),
        ("SELECT 1 FROM a x JOIN a y ON x.boss = y.id", "a.boss=a.id"),
        ("SELECT 1 FROM c.s.a JOIN b ON s.a.k = CAST(b.id AS STRING)", "a.k=b.id"),
        ("WITH W AS (SELECT k AS j FROM a), v AS (FROM w) SELECT 1 FROM v JOIN b ON v.j = b.id", "a.k=b.id"),
        ("WITH b AS (SELECT * FROM a) SELECT 1 FROM b JOIN d ON b.k = d.id", "a.k=d.id"),
        ("SELECT 1 FROM (SELECT a.* FROM a) q JOIN b ON q.k = b.id", "a.k=b.id"),
        ("SELECT 1 FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.id = a.k)", "a.k=b.id"),
        ("SELECT 1 FROM (SELECT k + 1 AS k FROM a) q JOIN b ON q.k = b.id", ""),
        ("SELECT 1 FROM (SELECT k, j FROM a) q(j, k) JOIN b ON q.k = b.id", ""),
        ("SELECT 1 FROM a JOIN b ON a.k = b.id OR a.j = b.id", ""),
        ("SELECT 1 FROM a JOIN b ON a.k = b.address.id", ""),
        ('SELECT 1 FROM a JOIN b ON a.k = "secret" AND a.j = :p AND a.n = {{ q }}', ""),
        ("SELECT 1 FROM a x JOIN b x ON x.k = x.id", ""),
    ],
)
def test_joined_columns(sql, expected):
    assert joins(sql) == set(expected.split())


def test_ctes_that_double_at_each_step_are_traced_once():
    steps = "".join(f", w{n + 1} AS (SELECT * FROM w{n} x, w{n} y)" for n in range(25))
    assert joins(f"WITH w0 AS (SELECT * FROM a){steps} SELECT 1 FROM w25 JOIN b ON w25.k = b.id") == {
        "a.k=b.id"
    }


@needs_public_dashboards
def test_a_public_dashboard_joins_only_tables_that_it_reads():
    path = "databricks-uc-data-discovery/uc-data-discovery.lvdash.json"
    found = read_dashboard((DASHBOARDS_DIR / path).read_text(encoding="utf-8")).joins
    assert found
    assert {".".join(side[:3]) for pair in found for side in pair} <= EXPECTED_TABLES[path]
