"""Verdicts on the estate of conftest.py. `-` stands for no-use-observed."""

import random
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

import lakegraph
from lakegraph.cli.common import editor_from
from lakegraph.curation import holds
from lakegraph.exports.check_markdown import as_markdown
from lakegraph.settings import Settings

SAME = "(id INT, price DOUBLE, note STRING, address STRUCT<city: STRING, zip: INT>)"


def outline(answer):
    changes = [f"{c.kind} {c.target.removeprefix('c.s.')} {c.verdict}" for c in answer.changes]
    return "; ".join([*changes, *(f"unread {u.line}" for u in answer.unread)]).replace("no-use-observed", "-")


CASES = {
    "DROP TABLE orders": "drop orders breaks",
    "drop table if exists `C`.S.`Unused` purge": "drop unused -",
    "DROP TABLE lonely": "drop lonely breaks",
    "DROP TABLE lonely; DROP VIEW unseen_view": "drop lonely -; drop unseen_view -",
    "DROP VIEW report; DROP TABLE orders": "drop report breaks; drop orders breaks",
    "DROP TABLE lonely; DROP TABLE unseen_view": "drop lonely -; drop unseen_view -; unread 1",
    "DROP SCHEMA idle CASCADE": "drop c.idle -",
    "DROP SCHEMA s CASCADE": "drop c.s breaks",
    "DROP CATALOG c CASCADE": "drop c breaks",
    "DROP SCHEMA idle CASCADE; CREATE SCHEMA idle": "drop c.idle.old -; replace c.idle -",
    "USE SCHEMA idle; DROP TABLE old": "drop c.idle.old -",
    "USE CATALOG c; DROP TABLE unused": "unread 1",
    "USE IDENTIFIER(x);\nDROP TABLE unused": "unread 1; unread 2",
    # Renames and swaps.
    "ALTER TABLE orders RENAME TO c.s.sales": "rename orders breaks",
    "ALTER TABLE orders RENAME TO tmp; ALTER TABLE tmp RENAME TO orders": "",
    "ALTER TABLE orders RENAME TO tmp; DROP TABLE tmp": "drop orders breaks",
    "ALTER VIEW unseen_view RENAME TO v2; DROP TABLE lonely": "rename unseen_view -; drop lonely breaks",
    "ALTER TABLE orders RENAME TO o2; CREATE VIEW orders AS SELECT * FROM o2": "replace orders safe",
    "ALTER TABLE written RENAME TO w2; CREATE VIEW written AS SELECT * FROM w2": "replace written breaks",
    "ALTER TABLE lonely RENAME TO l2; ALTER VIEW unseen_view RENAME TO lonely": (
        "replace lonely breaks; drop-column lonely.price -; drop-column lonely.note -; "
        "drop-column lonely.address -; rename unseen_view -"
    ),
    "CREATE TABLE n AS SELECT id FROM places; DROP TABLE places; ALTER TABLE n RENAME TO places": (
        "replace places safe; drop-column places.region breaks"
    ),
    "CREATE TABLE n LIKE orders; DROP TABLE orders; ALTER TABLE n RENAME TO orders": "replace orders safe",
    "CREATE TABLE n (a INT); DROP TABLE n": "",
    "DROP TABLE IF EXISTS n; CREATE TABLE n (a INT)": "create n safe",
    "CREATE TABLE IF NOT EXISTS orders (a INT); DROP TABLE orders": "drop orders breaks",
    "CREATE TEMP VIEW report AS SELECT 1; DROP VIEW report": "",
    "CREATE TEMP VIEW report AS SELECT 1; DROP VIEW report; DROP VIEW report": "drop report breaks",
    # Columns.
    "ALTER TABLE north ADD COLUMN a INT": "add-column north.a unknown",
    "CREATE VIEW n AS SELECT * FROM spare UNION SELECT * FROM unused; ALTER TABLE spare ADD COLUMN a INT": (
        "create n safe; define n breaks; add-column spare.a safe"
    ),
    "ALTER TABLE orders DROP COLUMN price": "drop-column orders.price breaks",
    "ALTER TABLE orders DROP COLUMNS (note, id)": "drop-column orders.id breaks; drop-column orders.note -",
    "ALTER TABLE wide DROP COLUMN note": "drop-column wide.note breaks",
    "ALTER TABLE wide DROP COLUMN address.zip": "drop-column wide.address.zip breaks",
    "ALTER TABLE granted DROP COLUMN note": "drop-column granted.note unknown",
    "ALTER TABLE lonely DROP COLUMN id; DROP VIEW unseen_view": "drop-column lonely.id -; drop unseen_view -",
    "ALTER TABLE written DROP COLUMN note": "drop-column written.note unknown",
    "ALTER TABLE written RENAME COLUMN note TO n": "rename-column written.note unknown",
    "ALTER TABLE unused DROP COLUMN note": "drop-column unused.note -",
    "ALTER TABLE orders RENAME COLUMN price TO cost": "rename-column orders.price breaks",
    "ALTER TABLE orders ALTER COLUMN price TYPE STRING": "retype-column orders.price breaks",
    "ALTER TABLE orders ALTER COLUMN id TYPE BIGINT": "widen-column orders.id safe",
    "ALTER TABLE orders ALTER COLUMN id TYPE DECIMAL(9)": "retype-column orders.id breaks",
    "ALTER TABLE orders ALTER id COMMENT 'a', price TYPE FLOAT": "retype-column orders.price breaks",
    "ALTER TABLE wide ALTER COLUMN address.zip TYPE LONG": "widen-column wide.address.zip safe",
    "ALTER TABLE orders ADD COLUMNS (a MAP<INT, INT> COMMENT 'x', b INT)": (
        "add-column orders.a safe; add-column orders.b safe"
    ),
    "ALTER TABLE people ADD COLUMN region STRING": "add-column people.region unknown",
    "ALTER TABLE orders ADD COLUMN a INT; ALTER TABLE orders DROP COLUMN a": "",
    "ALTER TABLE orders DROP COLUMN id; ALTER TABLE orders ADD COLUMN id INT": (
        "replace-column orders.id unknown"
    ),
    "ALTER TABLE orders ADD COLUMN n LONG; ALTER TABLE orders DROP COLUMN id; "
    "ALTER TABLE orders RENAME COLUMN n TO id": "widen-column orders.id safe",
    # Replacing.
    f"CREATE OR REPLACE TABLE orders {SAME}": "replace orders safe",
    "CREATE OR REPLACE TABLE places (id INT) PARTITIONED BY (region STRING)": "replace places safe",
    "CREATE OR REPLACE TABLE places AS SELECT * FROM far.away.t": "replace places unknown",
    "CREATE OR REPLACE VIEW report AS SELECT id, price * 2 AS price, note FROM orders": "replace report safe",
    "ALTER VIEW report AS SELECT id FROM orders": "replace report safe; drop-column report.price breaks",
    "ALTER VIEW report AS SELECT price FROM orders": "replace report safe; drop-column report.id -",
    "ALTER VIEW report AS SELECT id, note AS price FROM orders": (
        "replace report safe; retype-column report.price breaks"
    ),
    "CREATE OR REPLACE VIEW report (id, cost) AS SELECT id, price FROM orders": (
        "replace report safe; drop-column report.price breaks"
    ),
    "CREATE OR REPLACE VIEW starred AS SELECT * EXCEPT (id) FROM wide": (
        "replace starred safe; drop-column starred.id breaks"
    ),
    "ALTER TABLE orders RENAME COLUMN price TO p; ALTER VIEW report AS SELECT id, p AS price FROM orders": (
        "rename-column orders.price -; replace report safe"
    ),
    "ALTER VIEW unseen_view AS SELECT id FROM spare; DROP TABLE lonely": (
        "replace unseen_view safe; drop lonely -"
    ),
    "CREATE VIEW v AS SELECT * FROM unused; ALTER TABLE unused DROP COLUMN note": (
        "create v safe; define v breaks; drop-column unused.note -"
    ),
    "ALTER VIEW report AS SELECT id, price FROM spare; ALTER TABLE spare ALTER price TYPE DATE": (
        "replace report safe; define report breaks; retype-column spare.price -"
    ),
    "CREATE VIEW v AS SELECT region FROM spare, places; ALTER TABLE spare ADD COLUMN region INT": (
        "create v safe; define v breaks; add-column spare.region safe"
    ),
    # Grants. dee has a grant of her own, and cy has none.
    "REVOKE SELECT ON TABLE granted FROM analysts": "revoke granted breaks",
    "REVOKE ALL PRIVILEGES ON granted FROM `etl@example.com`": "revoke granted breaks",
    "REVOKE SELECT ON granted FROM `dee@example.com`": "revoke granted -",
    "REVOKE SELECT ON granted FROM `eve@example.com`": "revoke granted -",
    "REVOKE SELECT ON granted FROM analysts; GRANT SELECT ON SCHEMA s TO analysts": "revoke granted safe",
    "REVOKE SELECT ON granted FROM `dee@example.com`; REVOKE SELECT ON granted FROM analysts": (
        "revoke granted breaks; revoke granted breaks"
    ),
    "ALTER TABLE granted RENAME TO g; REVOKE SELECT ON g FROM analysts; ALTER TABLE g RENAME TO granted": (
        "revoke granted breaks"
    ),
    "REVOKE USE SCHEMA ON SCHEMA s FROM `account users`": "revoke c.s breaks",
    "REVOKE SELECT ON granted FROM nobody": "revoke granted unknown",
    f"DROP TABLE granted; CREATE TABLE granted {SAME}": (
        "replace granted safe; lose-grants granted breaks; lose-grants granted breaks; "
        "lose-grants granted breaks; lose-grants granted -"
    ),
    # What is worked out at run time.
    "BEGIN\nDROP TABLE orders;\nEND": "drop orders breaks",
    "DROP TABLE IDENTIFIER('c.s.' || 'orders')": "drop orders breaks",
    "EXECUTE IMMEDIATE 'DROP TABLE orders'": "drop orders breaks",
    "INSERT INTO orders SELECT 'DROP TABLE orders; --'; /* DROP TABLE orders; */ OPTIMIZE orders": "",
    "COMMENT ON TABLE orders IS 'x'; ALTER TABLE orders SET TAGS ('a' = 'b'); SET a.b = 1": "",
}


@pytest.mark.parametrize("sql", CASES)
def test_a_set_of_statements_is_judged_by_what_it_leaves(checker, sql):
    assert outline(checker.check(sql=sql, schema="c.s")) == CASES[sql]


@pytest.mark.parametrize(
    "sql",
    [
        "",
        "DROP TABLE ordrs",
        "DROP TABLE IF EXISTS ordrs",
        "DROP TABLE unused, orders",
        "DROP TABLE ${env}.s.unused",
        "CREATE OR REPLACE TABLE `c`.`s`.`{{ name }}` (a INT)",
        "CREATE OR REPLACE TABLE other.s.t (a INT)",
        "CREATE OR REPLACE TABLE delta.`/mnt/orders` (a INT)",
        "CREATE OR REPLACE VIEW v AS SELECT nothing FROM orders",
        "CREATE TABLE orders (a INT)",
        "DROP TABLE IDENTIFIER(:name)",
        "EXECUTE IMMEDIATE 'DROP TABLE ' || name",
        "IF 1 = 1 THEN DROP TABLE orders; END IF",
        "BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION SELECT 1; END",
        "CALL tidy_up()",
        "EXECUTE IMMEDIATE 'EXECUTE IMMEDIATE :again'",
        "SELECT 1\nDROP TABLE orders",
        "ALTER TABLE orders SET TAGS ('a' = 'b') DROP TABLE orders",
        "SELECT 'hunter2; DROP TABLE orders",
        "/* never closed; DROP TABLE orders",
        "'hunter2'",
        "('not', 'sql')",
        "RESTORE TABLE orders TO VERSION AS OF 1",
        "TRUNCATE TABLE orders",
        "DROP SHARE partners",
        "ALTER TABLE orders DROP COLUMN nothing",
        "ALTER TABLE orders CHANGE COLUMN price cost STRING",
        "ALTER TABLE orders SET OWNER TO `cy@example.com`",
        "ALTER TABLE orders SET TBLPROPERTIES (delta.enableChangeDataFeed = false)",
        "SELECT " + "(" * 500,
    ],
)
def test_what_cannot_be_read_or_resolved_never_passes(checker, sql):
    answer = checker.check(sql=sql, schema="c.s")
    assert (answer.verdict, answer.exit_status, answer.unread[0].line) == ("unknown", 4, 1)
    assert "hunter2" not in str(answer.as_json())


def test_a_drop_affects_what_impact_says(checker):
    [change], impact = checker.check(drop="c.s.orders").changes, checker.impact("c.s.orders")
    assert [each.ref for each in change.affected] == ["c.s.report", "dashboard:sales"]
    assert (change.affected, change.people) == (impact.affected, impact.people)


def test_a_revoke_names_only_those_who_lose_their_read(checker):
    sql = "REVOKE SELECT ON c.s.granted FROM analysts; REVOKE SELECT ON c.s.granted FROM `etl@example.com`"
    of_group, of_job = checker.check(sql=sql).changes
    assert [each.name for each in of_group.people] == ["cy@example.com"]
    assert [each.ref for each in of_job.affected] == ["job:1"]


def test_options_name_assets_and_columns(checker):
    answer = checker.check(drop=["c.s.report", "dashboard:Sales", "c.s.wide.id"], rename={"c.s.unused": "u2"})
    assert outline(answer) == (
        "rename unused -; drop report unknown; drop dashboard:sales unknown; drop-column wide.id breaks"
    )
    with pytest.raises(lakegraph.UnknownName):
        checker.check(drop="c.s.ordrs")
    with pytest.raises(lakegraph.BadInput, match="nothing to check"):
        checker.check()


def test_a_notebook_is_read_by_cell_with_its_variables(checker):
    cells = [
        "-- Databricks notebook source\n-- MAGIC %md\n-- MAGIC DROP TABLE c.s.wide",
        "USE CATALOG ${env}",
        "-- DBTITLE 1,Tidy\nDROP TABLE IDENTIFIER(:schema || '.unused')",
        "-- MAGIC %python\n-- MAGIC spark.sql(tidy)",
        "-- MAGIC %sql\n-- MAGIC DROP TABLE {{ schema }}.orders",
    ]
    answer = checker.check(
        sql="\n\n-- COMMAND ----------\n\n".join(cells), variables={"env": "c", "schema": "s"}
    )
    assert outline(answer) == "drop unused -; drop orders breaks; unread 16"
    assert [each.line for each in answer.changes] == [12, 22]


def test_files_share_the_catalog_but_not_the_session(checker):
    answer = checker.check(
        sql={"a": "USE c.s; DROP TABLE lonely", "b": "DROP VIEW c.s.unseen_view; DROP TABLE unused"}
    )
    assert outline(answer) == "drop lonely -; drop unseen_view -; unread 1"


@pytest.mark.parametrize(
    ("sql", "accepted", "status"),
    [
        ("-- lakegraph: accept Sales moved\nDROP TABLE orders", ["Sales moved"], 0),
        ("DROP TABLE orders; -- lakegraph: accept Moved\nDROP TABLE wide;", ["Moved", None], 1),
        ("DROP TABLE orders;\n-- lakegraph: accept Moved\nDROP TABLE wide;", [None, "Moved"], 1),
        ("-- lakegraph: accept\nDROP TABLE orders", [None], 1),
        ("SELECT '-- lakegraph: accept x';\nDROP TABLE orders", [None], 1),
        ("-- lakegraph: accept Reviewed\nCALL tidy()", [], 0),
    ],
)
def test_a_comment_with_a_reason_accepts_its_own_statement(checker, sql, accepted, status):
    answer = checker.check(sql=sql, schema="c.s")
    assert ([each.accepted for each in answer.changes], answer.exit_status) == (accepted, status)


def test_an_old_scan_proves_nothing_harmless(checker):
    sql = "DROP TABLE c.s.unused; ALTER TABLE c.s.orders ADD COLUMN a INT; DROP TABLE c.s.wide"
    with time_machine.travel(datetime.now(UTC) + timedelta(days=8)):
        assert [each.verdict for each in checker.check(sql=sql).changes] == ["unknown", "unknown", "breaks"]
        assert checker.check(drop="c.s.unused").exit_status == 4
        assert checker.check(drop="c.s.unused", max_age=9).exit_status == 0


@pytest.mark.scenario
def test_a_held_table_shows_its_hold_and_no_comment_lets_it_go(checked_dir, tmp_path):
    data_dir = shutil.copytree(checked_dir, tmp_path / "data")
    holds.keep(editor_from(Settings(data_dir=data_dir)), "c.idle.old", "Audit of 2025")
    graph = lakegraph.open(data_dir)
    for sql in (
        "DROP TABLE c.idle.old",
        "DROP SCHEMA c.idle CASCADE",
        "ALTER TABLE c.idle.old DROP COLUMN id",
    ):
        answer = graph.check(sql=f"{sql} -- lakegraph: accept Nobody reads it")
        assert (answer.exit_status, [hold.reason for hold in answer.changes[0].holds]) == (
            4,
            ["Audit of 2025"],
        )
    for sql in ("DELETE FROM c.idle.old", "WITH n AS (SELECT 1) INSERT OVERWRITE c.idle.`OLD` TABLE n"):
        assert "Audit of 2025" in graph.check(sql=sql).unread[0].reason
    assert graph.check(sql="INSERT INTO c.idle.old VALUES (1); DELETE FROM c.s.orders").passed
    added = graph.check(sql="ALTER TABLE c.idle.old ADD COLUMN a INT")
    assert added.passed and "Audit of 2025" in as_markdown(added)


def test_a_mangled_statement_gets_an_answer(checker):
    draw, words = random.Random(0), sorted({word for sql in CASES for word in re.findall(r"\w+|\S", sql)})
    for sql in list(CASES) * 3:
        mangled = re.findall(r"\w+|\S", sql)
        at = draw.randrange(len(mangled))
        mangled[at : at + draw.randint(0, 3)] = draw.sample(words, draw.randint(0, 2))
        assert checker.check(sql=" ".join(mangled), schema="c.s").exit_status in (0, 1, 4)
