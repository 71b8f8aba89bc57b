"""Events, folded into a record for each job and dataset. Neither their order nor a repeat changes those."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from lakegraph.model.names import Name, parse_name, quoted
from lakegraph.store.records import Record

# A run's inputs and outputs may come in different events, so some runs of each job are remembered.
MOST_OPEN_RUNS = 100
MOST_ENDED_RUNS = 5
# Past this many pairs in a run, its inputs and outputs are linked only through its job.
MOST_PAIRS = 10_000
_ENDS = ("COMPLETE", "FAIL", "ABORT")
_WORKED_OUT = ("about", "same_as", "of_parent")
_UNITY_CATALOG = re.compile(
    r"(jdbc:)?((unity-?catalog|databricks)(\+\w+)?(:|$)|(spark|hive2?)://[^/]*databricks\.(com|net)\b)",
    re.IGNORECASE,
)


class FoldedEvents:
    """Each edge has the time when it was last seen, and each other fact the time of its event."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._datasets: dict[str, Record] = {}
        self._jobs: dict[str, Record] = {}
        for record in records:
            kind, id_ = record["key"]
            (self._jobs if kind == "job" else self._datasets)[id_] = {
                name: value for name, value in record.items() if name not in _WORKED_OUT
            }

    def add(self, event: Record) -> None:
        at = event["at"]
        for each in (*event["inputs"], *event["outputs"], *filter(None, [event.get("dataset")])):
            dataset = self._dataset(each["id"])
            dataset["links"] = sorted({*dataset["links"], *each["links"]})
            for fact in ("columns", "owner"):
                _latest(dataset.setdefault("details", {}), fact, at, each[fact])
        if "job" not in event:
            return
        job = self._job(event["job"])
        for fact in ("owner", "subtype", "parent"):
            _latest(job["facts"], fact, at, event.get(fact))
        if event.get("parent"):
            self._job(event["parent"])
        if event.get("databricks"):
            # Two are enough to know that it is not one job.
            job["databricks"] = sorted({*job["databricks"], event["databricks"]})[:2]
        inputs, outputs = ({each["id"] for each in event[side]} for side in ("inputs", "outputs"))
        for output in event["outputs"]:
            for source, column, into in output["flows"]:
                inputs.add(self._dataset(source)["key"][1])
                _seen(job["columns"], [f"{source}\n{column}\n{output['id']}\n{into}"], at)
        if "run" in event:
            self._add_to_run(job, event, inputs, outputs)
        elif inputs or outputs:
            _latest(job["facts"], "declared", at, [sorted(inputs), sorted(outputs)])

    def records(self) -> Iterator[Record]:
        """Each comes after those that it names."""
        datasets = [self._datasets[id_] for id_ in sorted(self._datasets)]
        linked = {link: each["key"][1] for each in reversed(datasets) for link in each["links"]}
        for dataset in sorted(datasets, key=lambda each: not each["links"]):
            names, twin = table_names(dataset), None if dataset["links"] else linked.get(dataset["key"][1])
            # A path that has had two names does not make one table of them.
            if twin and names and table_names(self._datasets[twin]) != names:
                twin = None
            found = {
                "about": next((quoted(*name) for name in names if len(name) == 3), None),
                "same_as": twin,
            }
            yield dataset | {name: value for name, value in found.items() if value}
        for id_ in sorted(self._jobs):
            job = self._jobs[id_]
            parent = job["facts"].get("parent")
            above = self._jobs[parent[1]] if parent else {"facts": {}, "databricks": []}
            inherited = {"owner": above["facts"].get("owner"), "databricks": above["databricks"]}
            yield job | {"runs": _recent(job["runs"]), "of_parent": inherited}

    def _add_to_run(self, job: Record, event: Record, inputs: set[str], outputs: set[str]) -> None:
        state = event["state"]
        run = job["runs"].setdefault(event["run"], {"at": 0, "inputs": [], "outputs": [], "seen": []})
        run["at"] = at = max(run["at"], event["at"])
        run["inputs"], run["outputs"] = sorted({*run["inputs"], *inputs}), sorted({*run["outputs"], *outputs})
        if state == "START" or state in _ENDS:
            run["seen"] = sorted({*run["seen"], "start" if state == "START" else "end"})
        _latest(job["facts"], "result", event["at"], state if state in _ENDS else None)
        _seen(job["reads"], run["inputs"], at)
        _seen(job["writes"], run["outputs"], at)
        _seen(job["flows"], map("\n".join, pairs(run["inputs"], run["outputs"])), at)

    def _dataset(self, id_: str) -> Record:
        return self._datasets.setdefault(id_, {"key": ["dataset", id_], "links": []})

    def _job(self, id_: str) -> Record:
        if id_ not in self._jobs:
            parts = ("facts", "reads", "writes", "flows", "columns", "runs")
            self._jobs[id_] = {"key": ["job", id_], "databricks": [], **{part: {} for part in parts}}
        return self._jobs[id_]


def pairs(inputs: list[str], outputs: list[str]) -> Iterable[tuple[str, str]]:
    return product(inputs, outputs) if len(inputs) * len(outputs) <= MOST_PAIRS else ()


def table_names(dataset: Record) -> list[Name]:
    """What it and its symlinks are called in Unity Catalog, in whole or in part."""
    ids = (each.split("\t") for each in (dataset["key"][1], *dataset["links"]))
    names = (parse_name(name) for namespace, name in ids if _UNITY_CATALOG.match(namespace))
    return [name for name in dict.fromkeys(names) if len(name) <= 3 and all(name)]


def _latest(facts: Record, name: str, at: int, value: Any) -> None:
    if value:
        facts[name] = max([at, value], facts.get(name, []))


def _seen(times: dict[str, int], edges: Iterable[str], at: int) -> None:
    for edge in edges:
        times[edge] = max(at, times.get(edge, at))


def _recent(runs: Record) -> Record:
    newest_first = sorted(runs, key=lambda run: (runs[run]["at"], run), reverse=True)
    ended = [run for run in newest_first if len(runs[run]["seen"]) == 2][:MOST_ENDED_RUNS]
    still_open = [run for run in newest_first if len(runs[run]["seen"]) < 2][:MOST_OPEN_RUNS]
    return {run: runs[run] for run in (*ended, *still_open)}
