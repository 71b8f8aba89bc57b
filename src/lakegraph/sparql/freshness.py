"""The line that goes with an answer: how old the graph is, and how much the scan missed."""

from datetime import datetime

from pyoxigraph import Store

from lakegraph.sparql.catalogue import ask
from lakegraph.store.manifest import NO_WORKSPACE


def freshness(store: Store) -> str:
    found = ask(store, "internal/clock")
    if not found:
        return "This graph records no scan."
    if ask(store, "scan")[0]["identity"] == NO_WORKSPACE.user:
        return "From imports alone: no workspace has been scanned."
    scanned = f"Scanned {datetime.fromisoformat(found[0]['clock']):%Y-%m-%d %H:%M %Z}"
    count = len({row["source"] for row in ask(store, "internal/coverage-gaps")})
    if not count:
        return f"{scanned}; all sources are complete."
    sources = "1 source is" if count == 1 else f"{count} sources are"
    return f"{scanned}; {sources} incomplete (see `lakegraph query coverage`)."
