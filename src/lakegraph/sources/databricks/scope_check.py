"""Refusing a scope that names nothing, before any work is done."""

from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.names import did_you_mean
from lakegraph.sources.databricks.catalog.namespace import PAGED_WITH_BROWSE
from lakegraph.sources.databricks.client.rest import UC, Rest
from lakegraph.sources.failure import Failure
from lakegraph.store.records import Key
from lakegraph.store.scope import Scope

_LEVELS = ("catalog", "schema", "table")


def check_scope(rest: Rest, scope: Scope) -> None:
    children: dict[Key, list[str] | None] = {}
    for request in scope.requests:
        if pattern := scope.excluded_by(request.scope):
            raise BadInput(
                f"The pattern {pattern} excludes all of {'.'.join(request.scope)}. Drop one of them."
            )
        for depth, name in enumerate(request.scope):
            parent = request.scope[:depth]
            if parent not in children:
                children[parent] = _names_in(rest, parent)
            if (names := children[parent]) is None:
                break
            if name not in names:
                place = f" in {'.'.join(parent)}" if parent else ""
                raise UnknownName(
                    f"There is no {_LEVELS[depth]} named {name}{place}, or you may not see it."
                    + (" Give each scope as an argument of its own." if "," in name else "")
                    + (" Only --exclude takes patterns." if "*" in name else "")
                    + did_you_mean(name, names)
                )


def _names_in(rest: Rest, parent: Key) -> list[str] | None:
    """None if the listing cannot be read, which the scan then reports as coverage."""
    collection = f"{_LEVELS[len(parent)]}s"
    query: dict[str, object] = {
        **PAGED_WITH_BROWSE,
        **dict(zip(("catalog_name", "schema_name"), parent, strict=False)),
    }
    if collection == "tables":
        query["omit_columns"] = True
    try:
        return [
            str(item.get("name")).lower() for item in rest.items(f"{UC}/{collection}", collection, **query)
        ]
    except Failure:
        return None
