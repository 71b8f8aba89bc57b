"""The parts of dbt's manifest, catalog and run results that `import dbt` and `check --dbt` read."""

from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from typing import Any, ClassVar, Self

from pydantic import BaseModel, Field, ValidationError

from lakegraph.model.errors import BadInput

BUILT = ("model", "seed", "snapshot")


class DbtColumn(BaseModel):
    name: str
    type: str | None = None
    data_type: str | None = None
    index: int | None = None
    description: str | None = None
    comment: str | None = None


class DbtRelation(BaseModel):
    columns: dict[str, DbtColumn] = {}
    metadata: dict[str, Any] = {}

    def top_columns(self) -> list[DbtColumn]:
        """Some adapters list a struct's fields too, which its type has already."""
        columns = (each for each in self.columns.values() if "." not in each.name)
        return sorted(columns, key=lambda each: each.index or 0)


class DbtNeeds(BaseModel):
    nodes: list[str] = []
    macros: list[str] = []


class DbtGenericTest(BaseModel):
    name: str
    kwargs: dict[str, Any] = {}


class DbtResource(BaseModel):
    """Anything that a project defines, such as an exposure, a metric or a group."""

    name: str
    depends_on: DbtNeeds = DbtNeeds()
    original_file_path: str | None = None
    description: str | None = None
    label: str | None = None
    type: Any = None
    url: str | None = None
    owner: Any = None


class DbtNode(DbtResource, DbtRelation):
    resource_type: str
    database: str | None = None
    schema_: str | None = Field(None, alias="schema")
    alias: str | None = None
    identifier: str | None = None
    source_name: str | None = None
    language: str | None = None
    group: str | None = None
    meta: dict[str, Any] | None = None
    source_meta: dict[str, Any] | None = None
    config: dict[str, Any] = {}
    contract: dict[str, Any] | None = None
    checksum: dict[str, Any] | None = None
    raw_code: str | None = None
    compiled_code: str | None = None
    test_metadata: DbtGenericTest | None = None
    attached_node: str | None = None
    column_name: str | None = None

    @property
    def table(self) -> tuple[str, ...]:
        parts = (self.database, self.schema_, self.alias or self.identifier or self.name)
        return tuple(unquoted(part or "").lower() for part in parts)

    @property
    def is_built(self) -> bool:
        return self.resource_type in BUILT and self.config.get("materialized") != "ephemeral"


class DbtMetadata(BaseModel):
    dbt_schema_version: str
    generated_at: datetime | None = None
    project_name: str | None = None
    adapter_type: str | None = None


class DbtArtifact(BaseModel):
    kind: ClassVar[str]
    metadata: DbtMetadata

    @classmethod
    def is_of_kind(cls, document: object) -> bool:
        metadata = document.get("metadata") if isinstance(document, dict) else None
        return isinstance(metadata, dict) and f"/{cls.kind}/" in str(metadata.get("dbt_schema_version"))

    @classmethod
    def read(cls, document: object, name: str) -> Self:
        """`name` is what messages call the file."""
        if not cls.is_of_kind(document):
            raise BadInput(
                f"{name} is no dbt {cls.kind}. Give target/{cls.kind}.json, which `dbt docs generate` writes."
            )
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            first = error.errors()[0]
            raise BadInput(
                f"{name} is faulty at {'.'.join(map(str, first['loc']))}: {first['msg']}."
            ) from None


class DbtManifest(DbtArtifact):
    kind = "manifest"
    nodes: dict[str, DbtNode]
    sources: dict[str, DbtNode] = {}
    disabled: dict[str, list[DbtNode]] | None = None
    exposures: dict[str, DbtResource] = {}
    groups: dict[str, DbtResource] = {}
    metrics: dict[str, DbtResource] = {}
    semantic_models: dict[str, DbtResource] = {}
    saved_queries: dict[str, DbtResource] = {}
    functions: dict[str, DbtResource] = {}

    @property
    def project(self) -> str:
        first = min(
            (key for key, node in self.nodes.items() if node.is_built), default=min(self.sources or [""])
        )
        return self.metadata.project_name or first.partition(".")[2].partition(".")[0]

    def in_order(self) -> list[str]:
        """The nodes, each after those that it selects from."""
        needs = {key: node.depends_on.nodes for key, node in self.nodes.items()}
        try:
            return [key for key in TopologicalSorter(needs).static_order() if key in needs]
        except CycleError as error:
            raise BadInput(
                f"The dbt manifest has a cycle through {error.args[1][0]}. Run `dbt compile`, which shows it."
            ) from None


class DbtCatalog(DbtArtifact):
    kind = "catalog"
    nodes: dict[str, DbtRelation]
    sources: dict[str, DbtRelation] = {}


class DbtResult(BaseModel):
    unique_id: str
    status: str
    relation_name: str | None = None


class DbtRunResults(DbtArtifact):
    kind = "run-results"
    results: list[DbtResult]
    args: dict[str, Any] = {}


def unquoted(name: str) -> str:
    return name.strip('`"')
