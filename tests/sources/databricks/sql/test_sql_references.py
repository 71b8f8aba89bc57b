import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lakegraph.sources.databricks.sql.references import references


def dotted(names):
    return {".".join(name) for name in names}


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT 1 FROM t JOIN x.u JOIN A.B.V", "c.s.t c.x.u a.b.v"),
        ("SELECT 1 FROM `my-cat`.`Größe`.`a``b`", "my-cat.größe.a`b"),
        ("WITH T AS (SELECT 1 FROM u) SELECT 1 FROM t", "c.s.u"),
        ("WITH t AS (SELECT 1 FROM t) SELECT 1 FROM t", "c.s.t"),
        ("WITH t AS (SELECT 1) SELECT 1 FROM t, s.t", "c.s.t"),
        ("WITH a AS (SELECT 1 FROM b), b AS (SELECT 1 FROM a) SELECT 1 FROM b", "c.s.b"),
        ("WITH RECURSIVE r AS (SELECT 1 FROM t UNION ALL SELECT 1 FROM r) SELECT 1 FROM r", "c.s.t"),
        ("SELECT 1 FROM (WITH t AS (SELECT 1) SELECT 1 FROM t) x JOIN t", "c.s.t"),
        ("WITH a AS (SELECT 1) SELECT 1 FROM a UNION SELECT (SELECT 1 FROM A) FROM t", "c.s.t"),
        ("WITH t AS (SELECT 1) SELECT 1 FROM t; SELECT 1 FROM t", "c.s.t"),
        ("USE CATALOG k; SELECT 1 FROM t; USE SCHEMA x; SELECT 1 FROM t", "k.default.t k.x.t"),
        ("USE k.x; SELECT 1 FROM t; USE y; SELECT 1 FROM t", "k.x.t k.y.t"),
        ("SET CATALOG 'k'; SELECT 1 FROM x.t", "k.x.t"),
        ("CREATE OR REPLACE TEMP VIEW V AS SELECT 1 FROM t; SELECT 1 FROM v", "c.s.t"),
        ("CREATE TEMP VIEW v (a) AS SELECT 1; SELECT 1 FROM v; DROP VIEW v; SELECT 1 FROM v", "c.s.v"),
        ("CREATE GLOBAL TEMPORARY VIEW v AS SELECT 1; SELECT 1 FROM global_temp.v", ""),
        ("DECLARE n = 1; SET VAR n = (SELECT max(a) FROM t)", "c.s.t"),
        ("SELECT 1 FROM t WHERE a = :a AND b = {{ b }} AND d > :range.min AND e = '{{e}}'", "c.s.t"),
        ("SELECT 1 FROM IDENTIFIER('a.`b-1`.t') JOIN IDENTIFIER(concat('x', '.', 'u'))", "a.b-1.t c.x.u"),
        ("WITH t AS (SELECT 1) SELECT 1 FROM IDENTIFIER('t')", ""),
        ("SELECT 1 FROM range(3), explode(array(1)), VALUES (1) v(a)", ""),
        ("SELECT z FROM t LATERAL VIEW explode(a) e AS z", "c.s.t"),
        ("SELECT 1 FROM t VERSION AS OF 3, u@v3, v@20190101000000000 x", "c.s.t c.s.u c.s.v"),
        ("FROM t |> WHERE a > 1 |> SELECT b |> JOIN u USING (b)", "c.s.t c.s.u"),
        ("TABLE a.b.t UNION ALL TABLE u", "a.b.t c.s.u"),
        ("SELECT 1 FROM ai_forecast(TABLE(a.b.t), horizon => '2030-01-01')", "a.b.t"),
        ("SELECT 1 FROM table_changes('x.t', 2), STREAM(u)", "c.x.t c.s.u"),
        ("SELECT /*+ BROADCAST(x) */ 'FROM a', extract(DAY FROM d) FROM t x -- JOIN b; c", "c.s.t"),
        ("\ufeff;; -- nothing", ""),
    ],
)
def test_tables_are_found_without_gaps(sql, expected):
    found = references(sql, "C", "s")

    assert (dotted(found.tables), found.gaps) == (set(expected.split()), ())


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT count(*) FROM t", {"t": ""}),
        ("SELECT A FROM t WHERE b > 1 GROUP BY d ORDER BY e", {"t": "a b d e"}),
        ("SELECT x.a, b FROM t x JOIN u ON x.k = u.j", {"t": "a b k", "u": "b j"}),
        ("SELECT x.* FROM t x JOIN u USING (k)", {"t": "* k", "u": "k"}),
        ("SELECT 1 FROM t NATURAL JOIN u", {"t": "*", "u": "*"}),
        ("SELECT address.city, t.geo.lat, c.s.t.a, s.t.b, j:x.y FROM t", {"t": "address geo a b j"}),
        ("WITH w AS (SELECT a FROM t) SELECT * FROM w", {"t": "a"}),
        ("SELECT t.b, d FROM (SELECT a AS b FROM t) t, u", {"t": "a", "u": "d"}),
        ("SELECT 1 FROM t WHERE EXISTS (SELECT 1 FROM u WHERE t.a = b)", {"t": "a b", "u": "b"}),
        ("SELECT transform(a, x -> x + b) FROM t", {"t": "a b"}),
        ("SELECT x FROM t PIVOT (sum(a) FOR b IN ('x'))", {"t": "* a b x"}),
        ("SELECT p FROM t AS x(p)", {"t": "* p"}),
        ("SELECT IDENTIFIER(:pick), IDENTIFIER('a') FROM t", {"t": "* a"}),
    ],
)
def test_columns_that_may_be_used(sql, expected):
    found = references(sql, "c", "s")

    assert found.columns == {("c", "s", table): set(names.split()) for table, names in expected.items()}


def test_functions_and_paths():
    found = references(
        "SELECT A.b.mask(x), x.f(1), upper(y), system.builtin.abs(1) "
        "FROM a.b.rows(1), delta.`s3://B/t`, read_files('/Volumes/a/b', format => 'csv'), "
        "a.b.sum(1), LATERAL a.b.stack(x)",
        "c",
    )

    assert dotted(found.functions) == {"a.b.mask", "c.x.f", "a.b.rows", "a.b.sum", "a.b.stack"}
    assert (found.paths, found.tables, found.gaps) == ({"s3://B/t", "/Volumes/a/b"}, set(), ())


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1 FROM IDENTIFIER(:env || '.s.t')",
        "SELECT 1 FROM IDENTIFIER('`' || :env || '`.s.t')",
        "SELECT 1 FROM IDENTIFIER(:env '.s.t')",
        "SELECT 1 FROM IDENTIFIER(:env).s.t",
        "SELECT 1 FROM {{ env }}.s.t",
        "SELECT 1 FROM `{{env}}`.s.t",
        "USE CATALOG IDENTIFIER(:env); SELECT 1 FROM s.t",
    ],
)
def test_a_parameter_default_resolves_a_table_and_leaves_a_gap(sql):
    with_default, without = references(sql, "c", "x", {"env": "Prod"}), references(sql, "c", "x")

    assert dotted(with_default.tables) == {"prod.s.t"}
    assert with_default.gaps == (
        "line 1: a name was resolved with the default of parameter env; viewers can pick another",
    )
    assert without.tables == set()
    assert without.gaps[0] == "line 1: a name is computed when the query runs, from parameter env"


@pytest.mark.parametrize(
    "bad",
    [
        "SELECT 'hunter2' FROM WHERE (",
        "EXECUTE IMMEDIATE 'SELECT hunter2 FROM t'",
        "SHOW TABLES LIKE 'hunter2'",
        "SELECT 1 FROM IDENTIFIER(lower('hunter2'))",
        "SELECT 1 FROM IDENTIFIER('hunter2 is no name')",
        "SELECT 1 FROM :hunter2",
        "SELECT 1 FROM a.b.c.hunter2",
        "SELECT 1 FROM read_kafka(password => 'hunter2')",
        "SELECT 1 FROM vector_search(index => 'hunter2')",
        "SELECT 1 FROM read_files('hunter2' || x)",
        "SELEC hunter2",
        "CREATE TEMP VIEW v AS SELECT FROM (; SELECT 1 FROM v",
        pytest.param("SELECT " + "(" * 5000 + "1" + ")" * 5000, id="brackets"),
        pytest.param("SELECT " + "date(array(" * 19 + "1 1" + "))" * 19, id="backtracking"),
        pytest.param("SELECT " + "NOT " * 5000 + "a", id="negations"),
    ],
)
def test_a_bad_statement_is_one_gap_that_quotes_nothing_and_spares_the_others(bad):
    found = references(f"SELECT 1 FROM t;\n{bad};\nSELECT 1 FROM u", "c", "s")

    assert dotted(found.tables) == {"c.s.t", "c.s.u"}
    assert [gap[:6] for gap in found.gaps] == ["line 2"]
    assert "hunter2" not in found.gaps[0]


def test_an_unclosed_quote_spares_the_statements_before_it():
    found = references("SELECT 1 FROM a.b.t;\nSELECT 'hunter2 FROM a.b.u")

    assert dotted(found.tables) == {"a.b.t"}
    assert found.gaps == ("line 2: a quote or comment from here on is never closed",)


def test_short_names_are_never_guessed():
    assert references("SELECT 1\nFROM t", "c").gaps == (
        "line 2: t cannot be resolved, as no default schema is known",
    )
    assert references("USE CATALOG (; SELECT 1 FROM t", "c", "s").tables == set()


def test_long_queries_are_read_and_absurd_ones_are_a_gap():
    assert len(references(" UNION ALL ".join(f"SELECT a FROM a.b.t{n}" for n in range(1500))).tables) == 1500
    assert references("SELECT 1 " * 300_000).gaps == (
        "the SQL is longer than 500,000 characters and was not read",
    )


def test_nothing_is_logged():
    code = "from lakegraph.sources.databricks.sql.references import references as r; "
    code += "print(len(r('SHOW x').gaps))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)

    assert (done.stdout, done.stderr) == ("1\n", "")


WORDS = "SELECT FROM WITH AS JOIN USE CATALOG TABLE IDENTIFIER t a.b.c ( ) , . ; * :p {{p}} 'x' ` @"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=12))
def test_any_text_yields_whole_lower_case_names_or_gaps(words):
    found = references("SELECT * FROM " + " ".join(words), "C", "S", {"p": "V"})

    assert set(found.columns) == found.tables
    assert all(len(name) == 3 and all(p and p == p.lower() for p in name) for name in found.tables)
