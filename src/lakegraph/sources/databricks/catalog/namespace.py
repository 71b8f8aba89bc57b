"""Walking Unity Catalog's tree of catalogs, schemas and their contents, within the scope."""

from collections.abc import Collection, Iterator

from lakegraph.model.names import quoted, split_name
from lakegraph.model.storage_paths import normal_path
from lakegraph.model.vocab import LG, Term, Triple
from lakegraph.sources.databricks.client.rest import UC, Json, segment
from lakegraph.sources.databricks.listing import Listing, dig, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, is_within

PAGED_WITH_BROWSE = {"max_results": 0, "include_browse": True}
BROWSE_GRANT = "GRANT BROWSE, USE CATALOG, USE SCHEMA ON CATALOG {catalog} TO {who};"
_PARENT_PARAMETERS = ("catalog_name", "schema_name")


def securable(item: Json, *, id_field: str = "id", **more: object) -> Record:
    """The fields that all Unity Catalog objects share."""
    parents = [item[name] for name in _PARENT_PARAMETERS if item.get(name)]
    full_name = item.get("full_name") or ".".join([*parents, item["name"]])
    location = item.get("storage_location")
    return fields(
        key=split_name(full_name),
        name=item.get("name") or full_name.rpartition(".")[2],
        id=item.get(id_field),
        comment=item.get("comment"),
        owner=item.get("owner"),
        creator=item.get("created_by"),
        created=item.get("created_at"),
        updated=item.get("updated_at"),
        location=location and normal_path(location),
        browse_only=item.get("browse_only") or None,
        **more,
    )


def get_securable(reading: WorkspaceReading, collection: str, key: Key) -> Json:
    return reading.rest.get(f"{UC}/{collection}/{segment(*key)}", include_browse=True)


def dependencies(listed: Json) -> list[list[str]]:
    """A view's or function's declared dependencies, each as its kind and then its name."""
    return [
        [kind, *split_name(str(name))]
        for dependency in listed.get("dependencies") or ()
        for kind, name in (
            ("relation", dig(dependency, "table", "table_full_name")),
            ("function", dig(dependency, "function", "function_full_name")),
            ("connection", dig(dependency, "connection", "connection_name")),
        )
        if name
    ]


def containment(asset: Term, key: Key, context: Context) -> Iterator[Triple]:
    if len(key) > 1:
        yield context.iris.of("catalog" if len(key) == 2 else "schema", *key[:-1]), LG.contains, asset


def catalog_grant(reading: WorkspaceReading, key: Key, template: str = BROWSE_GRANT) -> str:
    return template.format(catalog=quoted(key[0]) if key else "<each catalog>", who=reading.grantee)


def list_children(
    reading: WorkspaceReading, listing: Listing, parent: Key, *, is_empty: bool = False
) -> None:
    """List all of the parent's children, or just those that lead to a narrower scope."""
    scope = reading.plan.scope
    named = sorted({key[: len(parent) + 1] for key in scope.below(parent)})
    query = {**listing.query, **dict(zip(_PARENT_PARAMETERS, parent, strict=False))}
    for part_scope in [parent] if scope.covers(parent) else named:
        with reading.part(part_scope, catalog_grant(reading, part_scope, listing.grant)) as part:
            items = () if is_empty else reading.rest.items(listing.path, listing.list_key, **query)
            listing.read(reading, part, items, lambda key: _admit(reading, key))


def _admit(reading: WorkspaceReading, key: Key) -> bool:
    scope = reading.plan.scope
    if scope.covers(key) or scope.below(key):
        return True
    if not (pattern := scope.excluded_by(key)):
        reading.mark(key, replaces=False)
    elif key not in reading.ledger.marks:
        reading.report(key, "skipped", f"excluded by the pattern {pattern}")
    return False


def list_below(
    reading: WorkspaceReading,
    listing: Listing,
    parent_source: str,
    *,
    whole_only: bool = False,
    known_empty: Collection[Key] = (),
) -> None:
    """List the children of each parent that this scan saw, and take on what hid the other parents."""
    scope = reading.plan.scope
    parents = reading.after(parent_source)
    wanted = [key for key in sorted(parents.fresh_keys) if scope.covers(key) or not whole_only]
    reading.each(
        wanted, lambda parent: list_children(reading, listing, parent, is_empty=parent in known_empty)
    )

    hindrances = {c.scope: c for c in parents.coverage if c.read_at == reading.plan.clock}
    # The replacing marks come last, so that an interrupted scan removes nothing that it did not reach.
    for marked, replaces in sorted(parents.marks.items(), key=lambda mark: mark[1]):
        if replaces:
            # Where the way to a narrower scope is gone, so is all that lay in that.
            if scope.covers(marked) or not any(is_within(key, marked) for key in parents.fresh_keys):
                reading.mark(marked, replaces=True)
        elif not (why := hindrances.get(marked)):
            reading.mark(marked, replaces=False)
        else:
            for narrowed in scope.below(marked) or [marked]:
                if narrowed not in reading.ledger.marks:
                    reading.report(narrowed, why.state, why.reason or "", why.grant)
