"""What the workspace says of one value now."""

from lakegraph.actions.writeback.statements import Field, Target
from lakegraph.sources.databricks.client.rest import UC, Rest, segment
from lakegraph.sources.failure import Failure


class Recreated(Exception):
    """Another object has the name."""


def live_value(rest: Rest, target: Target, id_: str | None, field: Field, key: str | None) -> str | None:
    """Over REST, which reports a denial where the information schema would return no rows."""
    item = rest.get(f"{UC}/{target.family}s/{segment(*target.name)}")
    if id_ and not (live_id := item.get(f"{target.family}_id") or item.get("id")):
        raise Failure("failed", "the reply does not say which object has this name")
    if id_ and live_id != id_:
        raise Recreated
    if target.column is not None:
        columns = {column["name"].lower(): column for column in item.get("columns") or ()}
        if target.column.lower() not in columns:
            raise Failure("unavailable", f"it has no column {target.column}")
        item = columns[target.column.lower()]
    if field != "tag":
        return item.get(field) or None
    entity = target.family if target.column is None else "column"
    path = f"{UC}/entity-tag-assignments/{entity}s/{segment(*target.parts)}/tags"
    return {tag["tag_key"]: tag.get("tag_value") or "" for tag in rest.items(path, "tag_assignments")}.get(
        key
    )


def is_same(field: Field, one: str | None, other: str | None) -> bool:
    """The graph keeps comments trimmed, and e-mail addresses in lower case."""
    if field == "comment":
        return (one or "").strip() == (other or "").strip()
    if field == "owner" and one and other and "@" in one:
        return one.lower() == other.lower()
    return one == other
