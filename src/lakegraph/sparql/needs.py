"""Warnings for a named query whose input was not read, since no rows would read as good news."""

from pyoxigraph import Store

from lakegraph.sparql.catalogue import NamedQuery, rows


def unmet_needs(store: Store, query: NamedQuery) -> list[str]:
    """One line for each source in the query's `needs` that was not read completely."""
    coverage = rows(store, "coverage") if query.needs else []
    warnings = []
    for source in query.needs:
        scopes = [row for row in coverage if row["source"] == source]
        # What was denied or failed matters more than what the user chose to skip.
        gaps = sorted((c for c in scopes if c["state"] != "complete"), key=lambda c: c["state"] == "skipped")
        if not gaps:
            continue
        first = gaps[0]
        where = "" if first["scope"] in ("*", None) else f" in {first['scope']}"
        if len(gaps) > 1:
            where += f", and incomplete in {len(gaps) - 1:,} more (see `lakegraph query coverage`)"
        grant = next((" ".join(gap["grant"].splitlines()) for gap in gaps if gap["grant"]), None)
        reason = (first["reason"] or "no reason was recorded").rstrip(".")
        warnings.append(
            f"The answer may be incomplete or out of date: {source} is {first['state']}{where}: {reason}."
            + (f" To read it: {grant}" if grant else "")
        )
    return warnings
