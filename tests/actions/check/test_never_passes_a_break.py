"""Random migrations on the simulator's estate. DuckDB runs each, and then says what no longer binds."""

import random
from contextlib import closing, suppress

import duckdb
import pytest

NAMES = [
    "orders",
    "wide",
    "lonely",
    "unused",
    "spare",
    "people",
    "places",
    "north",
    "report",
    "starred",
    "unseen_view",
    "n",
]
COLUMNS = ["id", "price", "note", "region", "extra"]
TYPES = ["BIGINT", "STRING", "DOUBLE", "DATE"]


class Oracle:
    """As in Databricks, a view keeps the columns that `*` stood for when it was made."""

    def __init__(self, estate, dashboards):
        self.db, self.dashboards = duckdb.connect(config={"threads": 1}), dashboards
        self.db.execute("ATTACH ':memory:' AS c; CREATE SCHEMA c.s; USE c.s")
        for fqn, table in estate.tables.items():
            if sql := table.get("view_definition"):
                self.db.execute(f"CREATE VIEW {fqn} AS {self.expanded(sql)}")
            elif fqn.startswith("c.s."):
                kinds = {"struct<city:string,zip:int>": "STRUCT(city STRING, zip INT)"}
                columns = (
                    f"{c['name']} {kinds.get(c['type_text'], c['type_text'])}" for c in table["columns"]
                )
                self.db.execute(f"CREATE TABLE {fqn} ({', '.join(columns)})")

    def expanded(self, query):
        return query.replace("*", ", ".join(self.db.sql(query).columns))

    def run(self, statement):
        head, has_query, query = statement.partition(" AS SELECT ")
        self.db.execute(f"{head} AS {self.expanded(f'SELECT {query}')}" if has_query else statement)

    def broken(self):
        views = self.db.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal").fetchall()
        failing = {*self.dashboards, *(f"SELECT * FROM c.s.{name}" for (name,) in views)}
        for query in list(failing):
            with suppress(duckdb.Error):
                self.db.execute(query)
                failing.remove(query)
        return failing


def statements(draw):
    """One, or a few that belong together. Many cannot run, and are left out."""
    one, other = draw.sample(NAMES, 2)
    column, second = draw.sample(COLUMNS, 2)
    selected = draw.choice(["*", "*", "id", "id, price", "id, note AS price", f"{column} AS {second}"])
    kind = draw.choice(["TABLE", "VIEW"])
    return draw.choice(
        [
            [f"DROP {kind} {one}"],
            [f"ALTER {kind} {one} RENAME TO {other}"],
            [f"ALTER TABLE {one} DROP COLUMN {column}"],
            [f"ALTER TABLE {one} RENAME COLUMN {column} TO {second}"],
            [f"ALTER TABLE {one} ALTER COLUMN {column} TYPE {draw.choice(TYPES)}"],
            [f"ALTER TABLE {one} ADD COLUMN {column} {draw.choice(TYPES)}"],
            [f"CREATE OR REPLACE {kind} {one} AS SELECT {selected} FROM {other}"],
            [
                f"DROP {kind} {one}",
                f"CREATE {draw.choice(['TABLE', 'VIEW'])} {one} AS SELECT {selected} FROM {other}",
            ],
            [f"ALTER {kind} {a} RENAME TO {b}" for a, b in ((one, "tmp"), (other, one), ("tmp", other))],
            [f"ALTER TABLE {one} RENAME TO n", f"CREATE VIEW {one} AS SELECT {selected} FROM n"],
            [f"DROP TABLE {one}", f"ALTER VIEW {other} RENAME TO {one}"],
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_no_migration_that_passes_breaks_a_view_or_a_dashboard(
    checker, checked_estate, checked_dashboards, seed
):
    draw, passed, caught = random.Random(seed), 0, 0
    oracle = Oracle(checked_estate, checked_dashboards)
    with closing(oracle.db):
        assert not oracle.broken()
        for _ in range(40):
            migration, size = [], draw.randint(1, 4)
            while len(migration) < size:
                # An error ends DuckDB's transaction, so each attempt starts from the beginning.
                oracle.db.begin()
                with suppress(duckdb.Error):
                    longer = migration + statements(draw)
                    for statement in longer:
                        oracle.run(statement)
                    migration, broken = longer, oracle.broken()
                oracle.db.rollback()
            answer = checker.check(sql=";\n".join(migration), schema="c.s")
            assert not (answer.passed and broken), (migration, broken)
            passed, caught = passed + answer.passed, caught + bool(broken)
    # Failing everything would not do.
    assert passed >= 5 and caught >= 5
