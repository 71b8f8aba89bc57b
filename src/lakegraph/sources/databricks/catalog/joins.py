"""The joins of a view or dashboard, as a record's field and as triples."""

from collections.abc import Iterator

from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TYPE, Triple, text
from lakegraph.sources.databricks.sql.references import References
from lakegraph.store.records import Record


def join_field(parsed: References | None) -> Record:
    pairs = sorted(parsed.joins) if parsed else ()
    return {"joins": [[".".join(left), ".".join(right)] for left, right in pairs]} if pairs else {}


def join_triples(record: Record) -> Iterator[Triple]:
    """By name, since only the whole graph knows which of the columns exist."""
    for left, right in record.get("joins", ()):
        node = hashed("join", left)
        yield node, TYPE, LG.ParsedJoin
        yield node, LG.joinsFqn, text(left)
        yield node, LG.joinsToFqn, text(right)
