"""Which names in a view's SQL must be columns of its tables."""

import pytest

from lakegraph.sources.databricks.sql.references import references

CASES = {
    "SELECT Id, `E Mail` FROM T WHERE kind = 'x' GROUP BY ALL": "t.id, t.e mail, t.kind",
    "SELECT *, t.*, count(*) FROM t": "",
    "SELECT address.city, t.home.zip, c.s.t.a, s.t.b FROM t": "t.address, t.home, t.a, t.b",
    "SELECT a AS x, x + 1 AS y FROM t GROUP BY x HAVING y > 0 ORDER BY y": "t.a",
    "SELECT lower(email) AS email FROM t": "t.email",
    "SELECT address.city FROM t ORDER BY city": "t.address",
    "SELECT x.a, b FROM t x JOIN u ON x.k = u.j": "t.a, t|u.b, t.k, u.j",
    "SELECT 1 FROM t JOIN u USING (k)": "t.k, u.k",
    "SELECT a FROM t LEFT ANTI JOIN u ON k = u.j": "t|u.a, t|u.k, u.j",
    "SELECT a FROM t LEFT SEMI JOIN (SELECT b AS j FROM u) z ON a = z.j AND a = j": "t.a, u.b",
    "WITH w AS (SELECT * FROM t) SELECT a FROM w": "t.a",
    "WITH w AS (SELECT b AS a, * FROM t) SELECT a, w.a FROM w": "t.b",
    "WITH w (a) AS (SELECT b FROM t) SELECT a, d FROM w, u": "t.b, u.d",
    "WITH t AS (SELECT 1 AS a) SELECT a FROM t": "",
    "WITH RECURSIVE r AS (SELECT a AS n FROM t UNION ALL SELECT n + 1 FROM r) SELECT n FROM r": "t.a",
    "SELECT city FROM (SELECT address.* FROM t)": "",
    "SELECT n, a FROM (SELECT count(*) AS n FROM u), t": "t.a",
    "SELECT n FROM (SELECT 1 AS n), (SELECT * FROM t)": "",
    "SELECT a FROM t UNION SELECT b FROM u ORDER BY a": "t.a, u.b",
    "SELECT 1 FROM t WHERE EXISTS (SELECT 1 FROM u WHERE j = t.k)": "t|u.j, t.k",
    "SELECT item, e.item.price, a FROM t LATERAL VIEW explode(items) e AS item": "t.a, t.items",
    "SELECT col FROM t LATERAL VIEW explode(items) e": "t.items",
    "SELECT col, key FROM (SELECT explode(items), * FROM t)": "t.items",
    "SELECT posexplode(items) AS (n, item) FROM t ORDER BY n": "t.items",
    "SELECT transform(items, x -> x.price + tax) FROM t": "t.items, t.tax",
    "SELECT aggregate(l, 0, (p, q) -> p + q) FROM t": "t.l",
    "SELECT current_user, user, _metadata.file_path FROM t": "",
    "SELECT timestampadd(MONTH, 1, d), date_diff(DAY, d, d) FROM t": "t.d",
    "SELECT raw:customer.name, m['k'].f, named_struct('n', a), \"text\" FROM t": "t.raw, t.m, t.a",
    "SELECT q1 FROM t PIVOT (sum(v) FOR q IN (1 AS q1))": "",
    "SELECT q1 FROM (SELECT * FROM t) PIVOT (sum(v) FOR q IN (1 AS q1))": "",
    "SELECT n, v FROM t UNPIVOT (v FOR n IN (a, b))": "",
    "SELECT p FROM t AS x (p, q)": "",
    "SELECT id, col1 FROM t, range(3), VALUES (1)": "",
    "SELECT _change_type FROM table_changes('c.s.t', 1)": "",
    "SELECT /*+ BROADCAST(u), REPARTITION(3) */ c.s.f(size => a) FROM t": "t.a",
    "SELECT session_window.start, sum(v) FROM t GROUP BY session_window(ts, '1 hour')": "t.v, t.ts",
    "SELECT rank() OVER w AS r FROM t WINDOW w AS (ORDER BY a) QUALIFY r = 1": "t.a",
    "SELECT t.a, b FROM (t JOIN u ON t.k = u.k)": "t.a, t|u.b, t.k, u.k",
}


@pytest.mark.parametrize(("sql", "expected"), CASES.items())
def test_only_sure_names_are_needed(sql, expected):
    found = references(sql, "c", "s", with_needs=True)

    spelt = {f"{'|'.join(table[-1] for table in need.tables)}.{need.column}" for need in found.needs}
    assert (spelt, found.gaps) == (set(filter(None, expected.split(", "))), ())


def test_a_query_that_cannot_be_followed_is_not_said_to_need_nothing():
    assert references("SELECT j.a FROM (t JOIN u ON t.k = u.k) j", "c", "s", with_needs=True).needs is None
