"""Telling the readers that use a column from those whose columns are not known."""

from typing import Any

from lakegraph.answers.labels import labels_by
from lakegraph.sparql.walk import Ask, Reach, dependants

Row = dict[str, Any]


def sort_readers(ask: Ask, table: str, reach: Reach) -> tuple[list[Row], list[Row]]:
    """The reads that took one of the columns; and who reads a table on the way without saying which."""
    tables = sorted({table, *(reach.holders[each] for each in reach.certain if each in reach.holders)})
    names = {label.fqn for label in labels_by(ask, reach.starts).values()}
    uses = ask("impact/known-columns", table=tables)
    takers = {use["reader"] for use in uses if use["fqn"] in names}
    known = {(use["table"], use["by"]) for use in uses if use["is_whole"]} | {(table, who) for who in takers}
    reads = ask("impact/readers", asset=tables)
    steps = [(here, step) for here, step in dependants(ask, tables) if step.certainty == "certain"]
    # A read through a known view uses what the view uses, so the view answers for it.
    views = {step.there for _, step in steps if step.edge == "derivedFrom"}
    of_views = {(read["asset"], read["reader"]) for read in ask("impact/readers", asset=views)}
    through_known = {
        (here, reader) for view, reader in of_views for here, step in steps if step.there == view
    }

    def is_unsure(row: Row) -> bool:
        if row.get("by_path"):
            return True
        if not row["is_direct"]:
            return (row["asset"], row["reader"]) not in through_known
        if row.get("by_dbt"):
            return False  # The models that it builds answer for it.
        return known.isdisjoint((row["asset"], who) for who in (row["by"], row["reader"]) if who)

    # A table that is fed has no SQL of its own. What feeds it is among the readers, unless lineage lost that,
    # or it was imported.
    read = {row["asset"] for row in reads}
    builds = {(row["asset"], row["by"], "observed") for row in reads if row["by_dbt"]}
    needing = [
        {"asset": here, "by": step.there, "reader": None, "is_direct": True}
        for here, step in steps
        if step.edge != "feedsInto" or step.imported_from or here not in read
        if (here, step.there, step.origin) not in builds
    ]
    unsure = {
        (row["asset"], row["by"] or row["reader"]): row
        for row in (*reads, *needing)
        if row["by"] not in reach.certain and is_unsure(row)
    }
    return (
        [read for read in reads if read["asset"] == table and read["reader"] in takers],
        [row for _, row in sorted(unsure.items())],
    )
