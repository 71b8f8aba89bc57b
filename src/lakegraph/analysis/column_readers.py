"""Telling the readers that use a column from those whose columns are not known."""

from functools import partial
from typing import Any

from pyoxigraph import Store

from lakegraph.analysis.labels import labels_of
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.walk import Reach, dependants

Row = dict[str, Any]


def sort_readers(store: Store, table: str, reach: Reach) -> tuple[list[Row], list[Row]]:
    """The reads that took one of the columns; and who reads a table on the way without saying which."""
    tables = sorted({table, *(reach.holders[each] for each in reach.certain if each in reach.holders)})
    names = {label.fqn for label in labels_of(store, reach.starts).values()}
    uses = ask(store, "impact/known-columns", table=tables)
    known = {(use["table"], who) for use in uses for who in (use["reader"], use["by"]) if who}
    takers = {use["reader"] for use in uses if use["fqn"] in names}
    reads = ask(store, "impact/readers", asset=tables)
    # A read through a view uses what the view uses, so the view answers for it.
    candidates = [read for read in reads if read["is_direct"] and not read["by"]]
    candidates += [
        {"asset": here, "by": step.there, "reader": None}
        for here, step in dependants(partial(ask, store), tables)
        if step.certainty == "certain" and step.there not in reach.certain
    ]
    unsure = {(row["asset"], row["by"] or row["reader"]): row for row in candidates}
    return (
        [read for read in reads if read["asset"] == table and read["reader"] in takers],
        [row for pair, row in sorted(unsure.items()) if pair not in known],
    )
