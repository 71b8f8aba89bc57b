"""A whole shallow scan against DataHub's ingestion, each as one command, and what the two find."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command_line import LAKEGRAPH, environment_for
from benchmarks.measure import Figure, timed
from lakegraph.building.current import current_snapshot
from lakegraph.model.vocab import PREFIXES
from lakegraph.settings import Settings
from lakegraph.simulator import simulator_process
from lakegraph.sparql.values import solutions_as_rows

_PACKAGE = "acryl-datahub[unity-catalog]"
# By the seconds that a request takes.
_TARGETS = {0.0: 0.6, 0.05: 0.35}
_QUERIES = {
    "tables": "SELECT ?table { [] a lg:Relation ; lg:fqn ?table }",
    "edges": """SELECT ?source ?target {
        ?a lg:feedsInto|^lg:derivedFrom ?b .
        ?a a lg:Relation ; lg:fqn ?source . ?b a lg:Relation ; lg:fqn ?target
    }""",
}

_Found = dict[str, set[tuple[str, ...]]]


def side_by_side(scratch: Path, tables: int = 2_000) -> Iterator[Figure]:
    python = _installed(scratch / "datahub")
    for latency, target in _TARGETS.items():
        with simulator_process(tables, latency=latency) as workspace, TemporaryDirectory() as folder:
            home, seconds = Path(folder), {}
            commands = {
                "lakegraph": [*LAKEGRAPH, "scan", "--shallow"],
                "DataHub": [
                    python,
                    "-I",
                    str(Path(__file__).with_name("datahub_ingest.py")),
                    f"{home}/out.json",
                ],
            }
            for name, command in commands.items():
                before = workspace.request_count
                seconds[name] = _seconds_of(command, environment_for(workspace, home))
                yield Figure(f"{latency * 1000:g} ms: requests of {name}", workspace.request_count - before)
            both = "{lakegraph:.1f} s against {DataHub:.1f} s".format(**seconds)
            ratio = seconds["lakegraph"] / seconds["DataHub"]
            yield Figure(f"{latency * 1000:g} ms: scan --shallow / DataHub", ratio, "x", target, both)
            ours, theirs = _in_our_graph(home), _in_their_file(home / "out.json")
        for what, found in theirs.items():
            if not found:
                raise RuntimeError(f"DataHub found no {what}, so its time says nothing.")
            counts = f"of {len(found):,}; lakegraph alone finds {len(ours[what] - found):,}"
            yield Figure(f"{what} that DataHub alone finds", len(found - ours[what]), "", 0, counts)


def _installed(folder: Path) -> str:
    if not (folder / "bin" / "datahub").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "python", "-I", "-m", "pip", "install", "-q", _PACKAGE], check=True)
    return str(folder / "bin" / "python")


def _seconds_of(command: list[str], environment: dict[str, str]) -> float:
    done, seconds = timed(lambda: subprocess.run(command, env=environment, capture_output=True, text=True))
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed: {done.stderr[-2000:]}")
    return seconds


def _in_our_graph(home: Path) -> _Found:
    graph, found = current_snapshot(Settings(data_dir=home / "data")).open(), {}
    for what, query in _QUERIES.items():
        columns, rows = solutions_as_rows(graph.query(query, prefixes=PREFIXES))
        found[what] = {tuple(row[column] for column in columns) for row in rows}
    return found


def _in_their_file(path: Path) -> _Found:
    """Without the edges from a table to itself."""
    found: _Found = {"tables": set(), "edges": set()}
    for event in json.loads(path.read_bytes()):
        if not (table := _table_of(event.get("entityUrn", ""))):
            continue
        if event["aspectName"] == "datasetProperties":
            found["tables"].add((table,))
        elif event["aspectName"] == "upstreamLineage":
            sources = {_table_of(upstream["dataset"]) for upstream in event["aspect"]["json"]["upstreams"]}
            found["edges"] |= {(source, table) for source in sources - {"", table}}
    return found


def _table_of(urn: str) -> str:
    is_table = urn.startswith("urn:li:dataset:(urn:li:dataPlatform:databricks,")
    return urn.split(",")[1].lower() if is_table else ""
