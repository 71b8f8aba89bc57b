"""A dbt project as changes: the models that its manifest lacks, and the columns that the rest have."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from lakegraph.actions.check.columns import UNKNOWN, Columns, differences, flattened, parsed_type
from lakegraph.actions.check.draft import VIEW_KINDS, CatalogDraft, Slot, container
from lakegraph.actions.check.places import CannotRead, Place
from lakegraph.actions.check.queries import definition_of, output_of
from lakegraph.actions.check.scripts import acceptance_in
from lakegraph.answers.labels import labels_of
from lakegraph.model.names import Name, parse_name
from lakegraph.sources.imports.dbt.artifacts import (
    BUILT,
    DbtArtifact,
    DbtCatalog,
    DbtManifest,
    DbtNode,
    DbtRelation,
    unquoted,
)
from lakegraph.sources.imports.importer import parsed_json
from lakegraph.sparql.catalogue import ask

_Artifact = TypeVar("_Artifact", bound=DbtArtifact)
_NO_BASE = (
    "Without --dbt-base or an import of the project, all in a schema that dbt builds into is "
    "taken to be dbt's, and a schema that lost its last model is not noticed."
)


def _slot(node: DbtNode) -> Slot:
    return Slot("relation", node.table)


def _typed_columns(relation: DbtRelation) -> Columns:
    columns: Columns = {}
    for each in relation.top_columns():
        name = unquoted(each.name).lower()
        columns |= flattened((name,), parsed_type(each.type or each.data_type or UNKNOWN))
    return columns


def _build_of(node: DbtNode | None) -> object:
    """What decides the table that a node gives."""
    if not node:
        return None
    types = [(each.name, each.data_type) for each in node.columns.values()]
    return node.table, node.config, node.contract, node.checksum, node.depends_on, node.compiled_code, types


def _read(kind: type[_Artifact], text: str) -> _Artifact:
    name = f"The {kind.kind} that was given"
    return kind.read(parsed_json(text, name), name)


def apply_dbt(draft: CatalogDraft, manifest: str, catalog: str | None, base: str | None) -> None:
    project = _read(DbtManifest, manifest)
    earlier = None if base is None else _read(DbtManifest, base)
    built = {} if catalog is None else _read(DbtCatalog, catalog).nodes
    slots = {_slot(node) for node in project.nodes.values() if node.is_built}
    if slots and not any(map(draft.scanned, slots)):
        why = f"The scan has none of the models, such as {min(slots)}. Compile for the scanned target."
        draft.cannot_read(Place(), why)
        if not earlier:
            return
    same = _unchanged(project, earlier) if earlier else set()
    for key in project.in_order():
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


def _unchanged(project: DbtManifest, earlier: DbtManifest) -> set[str]:
    """The nodes whose compiled SQL is the same, as is all that they select from."""
    same = {
        key
        for key, source in project.sources.items()
        if _build_of(earlier.sources.get(key)) == _build_of(source)
    }
    for key in project.in_order():
        node = project.nodes[key]
        is_whole = node.compiled_code or node.resource_type == "seed"
        if (
            is_whole
            and _build_of(earlier.nodes.get(key)) == _build_of(node)
            and same.issuperset(node.depends_on.nodes)
        ):
            same.add(key)
    return same


def _earlier_models(
    draft: CatalogDraft, project: DbtManifest, earlier: DbtManifest | None
) -> Iterator[tuple[Slot, str | None]]:
    if earlier:
        yield from (
            (_slot(node), node.original_file_path) for node in earlier.nodes.values() if node.is_built
        )
        return
    imports = _imports_of(draft, project)
    draft.notes += [f"Models that are gone were looked for in the import {name}." for name in imports] or [
        _NO_BASE
    ]
    yield from ((slot, None) for slots in imports.values() for slot in sorted(slots))
    # Tests may store their failures, and sources are other people's.
    named = {
        _slot(node)
        for node in (*project.nodes.values(), *project.sources.values())
        if node.resource_type not in BUILT
    }
    for name in sorted({_slot(node).name[:2] for node in project.nodes.values() if node.is_built}):
        if schema := draft.scanned(container(name)):
            if imports:
                rows = ask(draft.store, "check/made-since-import", container=schema.iri, name=list(imports))
            else:
                rows = ask(draft.store, "walk/contents", container=schema.iri)
            held = [row["asset"] for row in rows]
            slots = (draft.learn(label) for label in labels_of(draft.store, held).values() if not label.stub)
            yield from (
                (slot, None) for slot in sorted(slots) if slot.space == "relation" and slot not in named
            )
    for node in (node for nodes in (project.disabled or {}).values() for node in nodes):
        if node.is_built and draft.scanned(_slot(node)):
            yield _slot(node), node.original_file_path


def _imports_of(draft: CatalogDraft, project: DbtManifest) -> dict[str, set[Slot]]:
    """The models of each import of this project. One that shares no table with it is of another target."""
    found: dict[str, set[Slot]] = {}
    for row in ask(draft.store, "check/imported-models", project=project.project):
        found.setdefault(row["name"], set()).add(Slot("relation", parse_name(row["table"])))
    built = {_slot(node) for node in project.nodes.values() if node.is_built}
    return {name: found[name] for name in sorted(found) if found[name] & built}


def _rebuild(draft: CatalogDraft, node: DbtNode, built: DbtRelation | None, place: Place) -> None:
    def columns_of(name: Name) -> Columns | None:
        source = draft.find(Slot("relation", name))
        return draft.columns(source) if source else None

    if not (occupant := draft.find(_slot(node))):
        if draft.is_known_absent(_slot(node)):
            return
        raise CannotRead(
            f"The scan did not look for {_slot(node)}, so what this model replaces is not known."
        )
    # The manifest's own list has only the columns that somebody described.
    declared = built or (node if (node.contract or {}).get("enforced") else None)
    selected = output_of(node.compiled_code or "", columns_of)
    columns = _typed_columns(declared) if declared else selected
    # A catalog may be older than the change. An incremental model keeps columns that it no longer selects.
    is_as_selected = node.resource_type == "model" and node.config.get("materialized") != "incremental"
    if columns and selected and is_as_selected and not any(path[0].startswith("_col_") for path in selected):
        columns = {path: kind for path, kind in columns.items() if path[:1] in selected} or selected
    if not columns:
        raise CannotRead(f"The columns of {_slot(node)} are not known. Give the catalog.json of its build.")
    if occupant.kind in VIEW_KINDS and node.compiled_code:
        # Without it, the view counts as needing all that it did.
        with suppress(CannotRead):
            occupant.definition = definition_of(node.compiled_code, None, None, draft, place)
    old = draft.columns(occupant)
    if not old or any(differences(old, columns)):
        occupant.columns, occupant.replaced = columns, place
