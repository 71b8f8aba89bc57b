"""What models depend on, such as feature tables: for each served version, and for each model's latest."""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.access.own_privileges import OwnPrivileges
from lakegraph.sources.databricks.catalog.namespace import dependencies, get_securable
from lakegraph.sources.databricks.client.rest import UC, segment
from lakegraph.sources.databricks.describe import edges_to
from lakegraph.sources.databricks.listing import not_understood
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.describe import gap_triples
from lakegraph.sources.failure import ODD_REPLY, Failure, Missing
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

SOURCE = "model_versions"

_GRANT = "Give {who} USE CATALOG, USE SCHEMA and EXECUTE on the registered models."


class _Versions:
    """A record's key is `model` and its name, or `endpoint`, its workspace and its name."""

    def __init__(self, reading: WorkspaceReading, part: Part) -> None:
        self._reading, self._part = reading, part
        self._ours = OwnPrivileges(reading)
        self._needs: dict[tuple[Key, str], list[list[str]]] = {}

    def read_model(self, model: Key, served: set[str]) -> None:
        path = f"{UC}/models/{segment(*model)}/versions"
        record: Record = {"key": ["model", *model]}
        try:
            for version in sorted(served):
                try:
                    self._read_version(path, model, version)
                except Missing:
                    if not self._ours.sees_all_in(model[0]):
                        raise
                    if self._is_dropped(model):
                        self._needs.update({(model, each): [] for each in served})
                        self._reading.mark(("model", *model), replaces=True)
                        return
                    if version in self._versions(path, include_browse=True):
                        raise
                    self._needs[model, version] = []
            latest = set(self._versions(path)[-1:])
            for version in latest - served:
                self._read_version(path, model, version)
        except (Failure, *ODD_REPLY) as error:
            failure = error if isinstance(error, Failure) else not_understood(error)
            if any((model, version) not in self._needs for version in served):
                # An endpoint may need any table now. A hidden model gets the reply of a dropped one.
                is_hidden = isinstance(failure, Missing)
                self._part.failure = Failure("denied", failure.reason) if is_hidden else failure
            else:
                self._part.add({**record, "gaps": [self._part.unread("its versions", failure)]})
            return
        needs = {tuple(need) for version in served | latest for need in self._needs[model, version]}
        self._part.add({**record, "tables": sorted(key for kind, *key in needs if kind == "relation")})

    def _versions(self, path: str, **query: object) -> list[str]:
        listed = self._reading.rest.items(path, "model_versions", max_results=1000, **query)
        return sorted((str(item["version"]) for item in listed), key=int)

    def _is_dropped(self, model: Key) -> bool:
        try:
            get_securable(self._reading, "models", model)
        except Missing:
            return True
        return False

    def _read_version(self, path: str, model: Key, version: str) -> None:
        item = self._reading.rest.get(f"{path}/{segment(version)}")
        self._needs[model, version] = dependencies(item.get("model_version_dependencies") or {})

    def add_endpoint(self, key: Key, versions: list[tuple[Key, str]]) -> None:
        """Where a version is unread and no other needs anything, an earlier record stands."""
        uses = sorted({tuple(need) for version in versions for need in self._needs.get(version, ())})
        if uses:
            self._part.add({"key": key, "uses": uses})
        elif all(version in self._needs for version in versions):
            self._reading.mark(key, replaces=True)


def fetch(reading: WorkspaceReading) -> None:
    models, workspace_id = reading.after("models"), reading.plan.identity.workspace_id
    endpoints: dict[Key, list[tuple[Key, str]]] = {
        ("endpoint", workspace_id, *record["key"]): [
            (tuple(model), version) for *model, version in record.get("versions", ())
        ]
        for record in reading.after("serving_endpoints").records()
    }
    served: dict[Key, set[str]] = defaultdict(set, {key: set() for key in sorted(models.fresh_keys)})
    for versions in endpoints.values():
        for model, version in versions:
            served[model].add(version)
    present: set[Key] = {("model", *model) for model in (*map(key_of, models.records()), *served)}
    for key in reading.ledger.earlier_ids().keys() - endpoints.keys():
        if key[1:] not in served:
            reading.mark(key, replaces=key not in present)
    with reading.part(grant=_GRANT.format(who=reading.grantee)) as part:
        read = _Versions(reading, part)
        wanted = list(served)[:1] if reading.plan.is_probe else list(served)
        reading.each(wanted, lambda model: read.read_model(model, served[model]))
        for key, versions in endpoints.items():
            read.add_endpoint(key, versions)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    kind, *key = record["key"]
    if kind == "endpoint":
        yield from edges_to(context.iris.of(kind, key[1]), LG.uses, record["uses"], context)
        return
    model = context.iris.of(kind, *key)
    for table in record.get("tables", ()):
        yield model, LG.hasFeatureTable, context.iris.of("relation", *table)
    for gap in record.get("gaps", ()):
        yield from gap_triples(model, SOURCE, gap["kind"], gap["reason"])


MODEL_VERSIONS = WorkspaceSource(SOURCE, fetch, to_triples, sees=(LG.UnseenDefinition,))
