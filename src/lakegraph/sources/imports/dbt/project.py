"""A project as records: one for each table that it names, and one for each exposure. No SQL is kept."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC
from pathlib import Path, PurePath
from typing import Any

from lakegraph.model.errors import BadInput
from lakegraph.model.names import Name, quoted
from lakegraph.sources.databricks.catalog.joins import join_field
from lakegraph.sources.imports.addresses import scrubbed, without_secrets
from lakegraph.sources.imports.dbt.artifacts import (
    DbtArtifact,
    DbtCatalog,
    DbtManifest,
    DbtNode,
    DbtRelation,
    DbtResource,
    DbtRunResults,
    unquoted,
)
from lakegraph.sources.imports.dbt.compiled import lineage_fields, read_sql
from lakegraph.sources.imports.importer import ImportFile
from lakegraph.store.records import Record

OLDEST_MANIFEST = 9
_BESIDE: dict[str, type[DbtArtifact]] = {"catalog.json": DbtCatalog, "run_results.json": DbtRunResults}
# `compile` and `docs generate` report success too, and run nothing.
_RUNNING = ("build", "run", "seed", "snapshot", "test", "retry")
_KINDS = {"view": "View", "materialized_view": "MaterializedView", "streaming_table": "StreamingTable"}
_CALL = re.compile(r"\b(ref|source)\s*\(\s*['\"]([^'\"]+)['\"](?:\s*,\s*['\"]([^'\"]+)['\"])?")


def paths(path: Path) -> list[Path]:
    """For a manifest, its folder, or the folder of its project."""
    if path.is_dir():
        places = (path / "manifest.json", path / "target" / "manifest.json")
        if not (found := next(filter(Path.exists, places), None)):
            raise BadInput(
                f"{path} has no manifest.json. Run `dbt docs generate`, and give its target folder."
            )
        path = found
    return [path, *filter(Path.exists, map(path.with_name, _BESIDE))]


def read(files: Sequence[ImportFile]) -> Iterator[Record]:
    artifacts: dict[type, Any] = {}
    for file in files:
        document = file.json()
        # A file of one of these names that is the only one was meant as the manifest.
        by_name = _BESIDE.get(PurePath(file.name).name, DbtManifest) if len(files) > 1 else DbtManifest
        kind = next((each for each in _BESIDE.values() if each.is_of_kind(document)), by_name)
        if kind in artifacts:
            raise BadInput(f"{file.name} is a second dbt {kind.kind}. Import one project at a time.")
        artifacts[kind] = kind.read(document, file.name)
    manifest = artifacts.get(DbtManifest) or DbtManifest.read(None, files[0].name)
    version = re.search(r"/v(\d{1,4})\b", manifest.metadata.dbt_schema_version)
    if version and int(version[1]) < OLDEST_MANIFEST:
        raise BadInput(
            f"The manifest is of version {version[1]}, and the oldest that can be read is {OLDEST_MANIFEST}. "
            "Write it with dbt 1.5 or later."
        )
    return _Project(manifest, artifacts.get(DbtCatalog), artifacts.get(DbtRunResults)).records()


def project_name(records: Sequence[Record]) -> str | None:
    return records[0].get("project")


def other_target(old: Iterable[Record], new: Sequence[Record]) -> str | None:
    """Most of the models have moved. Replacing production's would lose the use that its exposures show."""
    before, after = (
        {each["key"][0]: ".".join(each["table"]) for each in records if each.get("resource") == "model"}
        for records in (old, new)
    )
    both = sorted(before.keys() & after.keys())
    moved = [key for key in both if before[key] != after[key]]
    if 2 * len(moved) > len(both):
        return f"It is of another target: it builds {before[moved[0]]}, and this one {after[moved[0]]}."
    return None


class _Project:
    def __init__(self, manifest: DbtManifest, catalog: DbtCatalog | None, run: DbtRunResults | None) -> None:
        self._manifest, self._adapter = (
            manifest,
            (manifest.metadata.adapter_type or "databricks").strip().lower(),
        )
        built = {key: node for key in manifest.in_order() if (node := manifest.nodes[key]).is_built}
        self._nodes = manifest.sources | built
        if nameless := [key for key, node in self._nodes.items() if not node.table[-1]]:
            raise BadInput(f"The dbt manifest gives {nameless[0]} no name. Write it again with dbt.")
        self._others: dict[str, DbtResource] = {**manifest.nodes, **manifest.metrics, **manifest.functions}
        self._others |= manifest.semantic_models | manifest.saved_queries
        self._owners = {group.name: group.owner for group in manifest.groups.values()}
        listed = catalog.nodes | catalog.sources if catalog else {}
        self._listed = {
            node.table: relation
            for key, node in self._nodes.items()
            if (relation := listed.get(key)) and relation.columns and _is_of(relation, node)
        }
        self._columns: dict[Name, list[str]] = {
            table: [unquoted(each.name).lower() for each in relation.top_columns()]
            for table, relation in self._listed.items()
        }
        self._ran_at = _moment(run) if run else None
        self._results = self._statuses(run) if run and run.args.get("which") in _RUNNING else {}
        self._tests: dict[str, list[Record]] = defaultdict(list)
        self._missing: set[str] = set()

    def records(self) -> Iterator[Record]:
        manifest = self._manifest
        if not self._nodes:
            raise BadInput("The dbt manifest has no model, seed, snapshot or source.")
        for key, node in manifest.nodes.items():
            if node.resource_type == "test":
                self._add_test(key, node)
        records = [self._table(key, node) for key, node in self._nodes.items()]
        records += (self._exposure(key, each) for key, each in manifest.exposures.items())
        yield {"key": ["project"], "project": manifest.project, "missing": sorted(self._missing)}
        # A seed that is also declared as a source is one table, which the seed describes first.
        yield from sorted(records, key=lambda record: (record["resource"] == "source", record["key"]))

    def _statuses(self, run: DbtRunResults) -> dict[str, str]:
        """None of a run on another target."""
        for each in run.results:
            node, built = (
                self._nodes.get(each.unique_id),
                re.sub('[`"]', "", each.relation_name or "").lower(),
            )
            if node and built and not ".".join(node.table).endswith(built):
                return {}
        return {each.unique_id: each.status for each in run.results}

    def _table(self, key: str, node: DbtNode) -> Record:
        parents, inlined = self._needs(node)
        found = read_sql(node, self._adapter, self._columns)
        outputs = list(found.flows.outputs) if found.flows else []
        is_listed = node.table in self._columns
        if is_listed or (found.flows and found.flows.is_listed and node.resource_type == "model"):
            self._columns[node.table] = list(dict.fromkeys([*self._columns.get(node.table, ()), *outputs]))
        # Those that the SQL names outright, without `ref` or `source`.
        known = {node.table, *(self._nodes[parent].table for parent in parents)}
        partial = ([part for part in name if part] for name in found.partial)
        details = {
            "comment": scrubbed(node.description),
            "owner": self._owner(node),
            "file": node.original_file_path,
            "columns": self._described(node),
            "is_listed": node.table in self._columns,
            "tests": sorted(self._tests.get(key, ()), key=str),
            "status": self._results.get(key),
            "ran_at": self._ran_at if key in self._results else None,
            "compiled_at": _moment(self._manifest),
            **lineage_fields(node, inlined, found, self._columns),
            **join_field(found),
        }
        return {
            "key": [key],
            "about": quoted(*filter(None, node.table)),
            "adapter": self._adapter,
            "resource": node.resource_type,
            "kind": _KINDS.get(str(node.config.get("materialized")), "Table") if node.is_built else None,
            **self._named(key),
            "parents": [self._named(parent) for parent in parents],
            "parsed": [{"table": list(table)} for table in sorted(found.tables - known) if _is_plain(table)],
            "partial": sorted(name for name in partial if _is_plain(name) and ("", *name) not in known),
            "details": {name: value for name, value in details.items() if value},
        }

    def _exposure(self, key: str, exposure: DbtResource) -> Record:
        return {
            "key": [key],
            "adapter": self._adapter,
            "resource": "exposure",
            "name": exposure.name,
            "type": str(exposure.type or "exposure"),
            "parents": [self._named(parent) for parent in self._needs(exposure)[0]],
            "details": {
                "comment": scrubbed(". ".join(filter(None, [exposure.label, exposure.description]))),
                "owner": _person(exposure.owner),
                "url": exposure.url and without_secrets(exposure.url),
                "file": exposure.original_file_path,
            },
        }

    def _named(self, key: str) -> Record:
        return {"table": list(self._nodes[key].table), "name": self._nodes[key].name}

    def _needs(self, resource: DbtResource) -> tuple[list[str], list[DbtNode]]:
        """The tables, through whatever is none, such as a metric; and the ephemeral models on the way."""
        seen, pending = set(resource.depends_on.nodes), list(resource.depends_on.nodes)
        while pending:
            if (key := pending.pop()) in self._nodes:
                continue
            if key not in self._others:
                self._missing.add(key)
                continue
            pending += (new := set(self._others[key].depends_on.nodes) - seen)
            seen |= new
        nodes = self._manifest.nodes
        inlined = [nodes[key] for key in seen if key in nodes and key not in self._nodes]
        return sorted(key for key in seen if key in self._nodes), inlined

    def _owner(self, node: DbtNode) -> str | None:
        metas = (node.meta, node.config.get("meta"), node.source_meta)
        owners = [meta.get("owner") for meta in metas if isinstance(meta, dict)]
        return next(filter(None, map(_person, [*owners, self._owners.get(node.group or "")])), None)

    def _described(self, node: DbtNode) -> list[list[str]]:
        """Name, type and description of each column, or of those that it documents if not all are known."""
        documented = {unquoted(each.name).lower(): each for each in node.top_columns()}
        relation = self._listed.get(node.table, DbtRelation())
        listed = {unquoted(each.name).lower(): each for each in relation.top_columns()}
        described = []
        for name in self._columns.get(node.table, documented):
            found = [each[name] for each in (listed, documented) if name in each]
            data_type = next(filter(None, (each.type or each.data_type for each in found)), "").lower()
            comment = next(filter(None, (each.description or each.comment for each in reversed(found))), "")
            described.append([unquoted(found[0].name) if found else name, data_type, scrubbed(comment)])
        return described

    def _add_test(self, key: str, test: DbtNode) -> None:
        """Only its kind and column are kept: dbt's own name for it holds the accepted values."""
        generic, entry = test.test_metadata, Record(name=test.name, status=self._results.get(key))
        tested = test.depends_on.nodes
        if generic:
            attached = test.attached_node or self._meant(generic.kwargs.get("model"), test)
            tested = [attached] if attached else tested
            column = unquoted(test.column_name or str(generic.kwargs.get("column_name") or ""))
            entry |= {"name": generic.name, "column": column if _is_plain([column]) else None}
            parent, field = self._meant(generic.kwargs.get("to"), test), generic.kwargs.get("field")
            is_reference = generic.name.startswith("relationships") and entry["column"]
            if is_reference and parent and _is_plain([field := unquoted(str(field or ""))]):
                entry |= {"to": self._named(parent), "field": field}
        for each in tested:
            self._tests[each].append(entry)

    def _meant(self, call: object, test: DbtNode) -> str | None:
        """Which of the test's tables `ref('orders')` or `source('shop', 'orders')` stands for."""
        if not (found := _CALL.search(str(call))):
            return None
        wanted = (found[2] if found[1] == "source" else None, found[3] or found[2])
        nodes = ((key, self._nodes[key]) for key in test.depends_on.nodes if key in self._nodes)
        fitting = [key for key, node in nodes if (node.source_name, node.name) == wanted]
        return fitting[0] if len(fitting) == 1 else None


def _is_of(relation: DbtRelation, node: DbtNode) -> bool:
    """A catalog may be left from another target."""
    said = (relation.metadata.get(part) for part in ("database", "schema", "name"))
    return all(
        not theirs or not ours or str(theirs).lower() == ours
        for theirs, ours in zip(said, node.table, strict=True)
    )


def _is_plain(name: Sequence[str]) -> bool:
    """What is quoted and odd may be an expression, or a URL with a key in it."""
    return all(re.fullmatch(r"[\w -]+", part) for part in name)


def _moment(artifact: DbtArtifact) -> str | None:
    at = artifact.metadata.generated_at
    return at.replace(tzinfo=at.tzinfo or UTC).isoformat() if at else None


def _person(owner: object) -> str | None:
    if isinstance(owner, dict):
        owner = owner.get("email") or owner.get("name")
    if isinstance(owner, list):
        owner = next(iter(owner), None)
    return owner if isinstance(owner, str) else None
