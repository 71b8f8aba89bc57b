"""A dbt project as changes: the models that its manifest lacks, and the columns that the rest have."""

import json
from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from lakegraph.actions.check.columns import UNKNOWN, Columns, differences, flattened, parsed_type
from lakegraph.actions.check.draft import VIEW_KINDS, CatalogDraft, Slot, container
from lakegraph.actions.check.places import CannotRead, Place
from lakegraph.actions.check.queries import definition_of, output_of
from lakegraph.actions.check.scripts import acceptance_in
from lakegraph.answers.labels import labels_of
from lakegraph.model.errors import BadInput
from lakegraph.model.names import Name
from lakegraph.sparql.catalogue import ask

_BUILT = ("model", "seed", "snapshot")
_NO_BASE = (
    "Without --dbt-base, all in a schema that dbt builds into is taken to be dbt's, "
    "and a schema that lost its last model is not noticed."
)


class _DbtColumn(BaseModel):
    name: str
    type: str | None = None
    data_type: str | None = None


class _DbtRelation(BaseModel):
    columns: dict[str, _DbtColumn] = {}

    def typed_columns(self) -> Columns:
        """Some adapters list a struct's fields too, which its type has already."""
        columns: Columns = {}
        for each in self.columns.values():
            if "." not in each.name:
                columns |= flattened(
                    (each.name.strip("`").lower(),), parsed_type(each.type or each.data_type or UNKNOWN)
                )
        return columns


class _DbtNode(_DbtRelation):
    resource_type: str
    name: str
    database: str | None = None
    schema_: str | None = Field(None, alias="schema")
    alias: str | None = None
    identifier: str | None = None
    original_file_path: str | None = None
    config: dict[str, Any] = {}
    contract: dict[str, Any] | None = None
    checksum: dict[str, Any] | None = None
    depends_on: dict[str, list[str]] = {}
    raw_code: str | None = None
    compiled_code: str | None = None

    @property
    def slot(self) -> Slot:
        parts = (self.database, self.schema_, self.alias or self.identifier or self.name)
        return Slot("relation", tuple((part or "").strip("`").lower() for part in parts))

    @property
    def is_built(self) -> bool:
        return self.resource_type in _BUILT and self.config.get("materialized") != "ephemeral"


class _DbtManifest(BaseModel):
    nodes: dict[str, _DbtNode]
    sources: dict[str, _DbtNode] = {}
    disabled: dict[str, list[_DbtNode]] | None = None


class _DbtCatalog(BaseModel):
    nodes: dict[str, _DbtRelation]


def _document(text: str, kind: str) -> Any:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The dbt {kind} is not JSON: {error}.") from None
    metadata = document.get("metadata") if isinstance(document, dict) else None
    if not isinstance(metadata, dict) or f"/{kind}/" not in str(metadata.get("dbt_schema_version")):
        raise BadInput(f"That is no dbt {kind}. Give target/{kind}.json, which `dbt docs generate` writes.")
    try:
        return (_DbtManifest if kind == "manifest" else _DbtCatalog).model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(
            f"The dbt {kind} is faulty at {'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from None


def apply_dbt(draft: CatalogDraft, manifest: str, catalog: str | None, base: str | None) -> None:
    project: _DbtManifest = _document(manifest, "manifest")
    earlier: _DbtManifest | None = None if base is None else _document(base, "manifest")
    built: dict[str, _DbtRelation] = {} if catalog is None else _document(catalog, "catalog").nodes
    slots = {node.slot for node in project.nodes.values() if node.is_built}
    if slots and not any(map(draft.scanned, slots)):
        why = f"The scan has none of the models, such as {min(slots)}. Compile for the scanned target."
        draft.cannot_read(Place(), why)
        if not earlier:
            return
    draft.notes += [] if earlier else [_NO_BASE]
    same = _unchanged(project, earlier) if earlier else set()
    for key in _in_order(project):
        node = project.nodes[key]
        if node.is_built and key not in same:
            place = Place(node.original_file_path, 1, acceptance_in(node.raw_code or ""), is_of_dbt=True)
            try:
                _rebuild(draft, node, built.get(key), place)
            except CannotRead as why_not:
                draft.cannot_read(place, why_not)
    for slot, file in dict(_earlier_models(draft, project, earlier)).items():
        if slot not in slots:
            place = Place(file, 1 if file else None)
            if draft.find(slot):
                draft.drop(slot, place)
            elif not draft.is_known_absent(slot):
                draft.cannot_read(place, f"The model {slot} is gone, and the scan did not look there.")


def _in_order(project: _DbtManifest) -> list[str]:
    needs = {key: node.depends_on.get("nodes", ()) for key, node in project.nodes.items()}
    try:
        return [key for key in TopologicalSorter(needs).static_order() if key in needs]
    except CycleError:
        raise BadInput("The dbt manifest has a cycle. Run `dbt compile`, which names it.") from None


def _unchanged(project: _DbtManifest, earlier: _DbtManifest) -> set[str]:
    """The nodes whose compiled SQL is the same, as is all that they select from."""
    same = {key for key, source in project.sources.items() if earlier.sources.get(key) == source}
    for key in _in_order(project):
        node = project.nodes[key]
        is_whole = node.compiled_code or node.resource_type == "seed"
        if is_whole and earlier.nodes.get(key) == node and same.issuperset(node.depends_on.get("nodes", ())):
            same.add(key)
    return same


def _earlier_models(
    draft: CatalogDraft, project: _DbtManifest, earlier: _DbtManifest | None
) -> Iterator[tuple[Slot, str | None]]:
    if earlier:
        yield from ((node.slot, node.original_file_path) for node in earlier.nodes.values() if node.is_built)
        return
    # Tests may store their failures, and sources are other people's.
    named = {
        node.slot
        for node in (*project.nodes.values(), *project.sources.values())
        if node.resource_type not in _BUILT
    }
    for name in sorted({node.slot.name[:2] for node in project.nodes.values() if node.is_built}):
        if schema := draft.scanned(container(name)):
            held = [row["asset"] for row in ask(draft.store, "walk/contents", container=schema.iri)]
            slots = (draft.learn(label) for label in labels_of(draft.store, held).values() if not label.stub)
            yield from (
                (slot, None) for slot in sorted(slots) if slot.space == "relation" and slot not in named
            )
    for node in (node for nodes in (project.disabled or {}).values() for node in nodes):
        if node.is_built and draft.scanned(node.slot):
            yield node.slot, node.original_file_path


def _rebuild(draft: CatalogDraft, node: _DbtNode, built: _DbtRelation | None, place: Place) -> None:
    def columns_of(name: Name) -> Columns | None:
        source = draft.find(Slot("relation", name))
        return draft.columns(source) if source else None

    if not (occupant := draft.find(node.slot)):
        if draft.is_known_absent(node.slot):
            return
        raise CannotRead(f"The scan did not look for {node.slot}, so what this model replaces is not known.")
    # The manifest's own list has only the columns that somebody described.
    declared = built or (node if (node.contract or {}).get("enforced") else None)
    selected = output_of(node.compiled_code or "", columns_of)
    columns = declared.typed_columns() if declared else selected
    # A catalog may be older than the change. An incremental model keeps columns that it no longer selects.
    is_as_selected = node.resource_type == "model" and node.config.get("materialized") != "incremental"
    if columns and selected and is_as_selected and not any(path[0].startswith("_col_") for path in selected):
        columns = {path: kind for path, kind in columns.items() if path[:1] in selected} or selected
    if not columns:
        raise CannotRead(f"The columns of {node.slot} are not known. Give the catalog.json of its build.")
    if occupant.kind in VIEW_KINDS and node.compiled_code:
        # Without it, the view counts as needing all that it did.
        with suppress(CannotRead):
            occupant.definition = definition_of(node.compiled_code, None, None, draft, place)
    old = draft.columns(occupant)
    if not old or any(differences(old, columns)):
        occupant.columns, occupant.replaced = columns, place
