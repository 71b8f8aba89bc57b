"""The column lineage that only one of two graphs has."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from pyoxigraph import Store

from lakegraph.answers.history.changes import Change, Side
from lakegraph.answers.history.view import ComparedEdge, column_parts, unparsed_rows
from lakegraph.model.kinds import sources_of
from lakegraph.sparql.catalogue import ask


def column_edge_changes(sides: Mapping[Side, Store]) -> Iterator[Change]:
    """Lineage is never taken back, so what the later scan lacks has expired, and is left out."""
    earlier, later = sorted(sides, key=lambda side: side.view.clock)
    # There may be millions, of which few differ.
    known = set(map(hash, unparsed_rows(sides[earlier], "diff/column-edges")))
    rows = (row for row in unparsed_rows(sides[later], "diff/column-edges") if hash(row) not in known)
    fresh = {tuple(term[1:-1] for term in row.decode().split()) for row in rows}
    for row in ask(sides[later], "diff/column-edge-times", start=sorted({start for start, _ in fresh})):
        if (row["start"], row["end"]) not in fresh:
            continue
        fresh.remove((row["start"], row["end"]))
        (source, column), (target, target_column) = column_parts(row["start"]), column_parts(row["end"])
        as_it_was = (
            row[end].replace(_stem(table), _stem(later.there(table)), 1)
            for end, table in (("start", source), ("end", target))
        )
        if hash("<{}>\t<{}>\n".format(*as_it_was).encode()) in known:
            continue
        doubt = earlier.limits.misses_lineage(
            ComparedEdge(source, "feedsInto", target), sources_of("feedsInto", on="Column")
        )
        doubt = None if row["imported_from"] else doubt
        if doubt or row["imported_from"] or earlier.limits.looks_back_to(row["last_seen"]):
            change = replace(
                later.change(source, "column_edge", ""),
                column=column,
                item="feedsInto",
                target=f"{later.change(target, '', '').ref}.{target_column}".removesuffix("."),
            )
            yield later.only_here(change, "defined" if row["imported_from"] else "observed", doubt)


def _stem(relation: str) -> str:
    return relation.replace(":relation:", ":column:", 1) + "/"
