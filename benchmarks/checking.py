"""`check` of 200 changes against one, as the command that a pull request runs, and in a warm process."""

import random
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import lakegraph
from benchmarks.measure import Figure, timed
from lakegraph.model.names import quoted

_MANY, _SINGLES = 200, 5
_TABLES = """SELECT ?table (MAX(?name) AS ?column) {
    [] lg:kind "Table" ; lg:fqn ?table ; lg:hasColumn [ lg:position 1 ; lg:name ?name ] } GROUP BY ?table"""
_FORMS = (
    "DROP TABLE {table};",
    "ALTER TABLE {table} DROP COLUMN {column};",
    "ALTER TABLE {table} RENAME COLUMN {column} TO renamed;",
    "DROP TABLE {table};",
    "ALTER TABLE {table} ADD COLUMN added INT;",
)


def many_changes(data_dir: Path, *, has_target: bool) -> Iterator[Figure]:
    graph = lakegraph.open(data_dir)
    found = graph.scans.store().query(_TABLES, prefixes={"lg": "urn:lakegraph:vocab#"})
    tables = random.Random(0).sample(
        sorted((row["table"].value, row["column"].value) for row in found), _MANY
    )
    changes = [
        _FORMS[index % len(_FORMS)].format(table=quoted(*table.split(".")), column=quoted(column))
        for index, (table, column) in enumerate(tables)
    ]
    answer = graph.check(sql="\n".join(changes))
    # Statements that are not read would look fast.
    if answer.unread or len(answer.changes) != _MANY:
        raise RuntimeError(f"Not every statement was judged: {answer.reason}")
    affected = f"{sum(len(each.affected) for each in answer.changes):,} affected"
    ways: list[tuple[str, Callable[[str], object], int | None]] = [
        ("the command", partial(_command, data_dir), 10 if has_target else None),
        ("in a warm process", lambda sql: graph.check(sql=sql), None),
    ]
    for way, run, target in ways:
        one = statistics.median(timed(partial(run, each))[1] for each in changes[:_SINGLES])
        many = statistics.median(timed(partial(run, "\n".join(changes)))[1] for _ in range(3))
        against = f"{many:.2f} s against {one:.3f} s; {affected}"
        yield Figure(f"{_MANY} changes / one, {way}", many / one, "x", target, against)


def _command(data_dir: Path, sql: str) -> None:
    with TemporaryDirectory() as folder:
        (file := Path(folder, "changes.sql")).write_text(sql, encoding="utf-8")
        command = [sys.executable, "-m", "lakegraph", "check", str(file), "--format", "json"]
        done = subprocess.run([*command, "--data-dir", str(data_dir)], capture_output=True, check=False)
    if done.returncode not in (0, 1, 4):
        raise RuntimeError(done.stderr.decode())
