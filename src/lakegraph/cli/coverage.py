"""Coverage for people: one line for each source, then what would close each gap."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from lakegraph.cli.common import Format
from lakegraph.cli.output import note, print_rows
from lakegraph.model.kinds import sources_of
from lakegraph.store.manifest import Coverage, Identity, scope_text

_COLUMNS = ("source", "scope", "state", "records", "reason", "grant")
_MOST_GAPS_SHOWN = 25


def print_coverage(coverage: Sequence[Coverage], format: Format, *, with_counts: bool) -> None:
    if format is not Format.TABLE:
        columns = [column for column in _COLUMNS if with_counts or column != "records"]
        print_rows(columns, ({**vars(row), "scope": scope_text(row.scope)} for row in coverage), format)
        return
    by_source = defaultdict(list)
    for row in coverage:
        by_source[row.source].append(row)
    summary = [
        {"source": source, "state": _overall(rows), "records": sum(row.records for row in rows)}
        for source, rows in by_source.items()
    ]
    print_rows(["source", "state", "records"] if with_counts else ["source", "state"], summary, format)


def note_gaps(
    coverage: Sequence[Coverage], identity: Identity, say: Callable[[str, str], None] = note
) -> None:
    # One denial hides a catalog's schemas, tables, volumes and more: say it once.
    gaps = defaultdict(list)
    for row in coverage:
        if row.state != "complete":
            gaps[scope_text(row.scope), row.state, row.reason].append(row.source)
    if gaps:
        say("\nWhat could not be seen:", "bold")
    for (scope, state, reason), sources in list(gaps.items())[:_MOST_GAPS_SHOWN]:
        say(f"  {', '.join(sources)}{'' if scope == '*' else f' in {scope}'}: {state}: {reason}", "yellow")
    if len(gaps) > _MOST_GAPS_SHOWN:
        say(f"  and {len(gaps) - _MOST_GAPS_SHOWN:,} more, which --format json lists", "dim")
    # Delta's remark is on what was reused, which is no limit.
    if remarks := [
        row
        for row in coverage
        if row.state == "complete" and row.reason and row.source not in sources_of("detailReadAt")
    ]:
        say("\nLimits of what was read:", "bold")
        for row in remarks:
            say(f"  {row.source}: {row.reason}", "dim")
    if grants := dict.fromkeys(line for row in coverage for line in (row.grant or "").splitlines()):
        say("\nWhat would let lakegraph see it:", "bold")
        for grant in grants:
            say(f"  {grant}", "")
    if not identity.is_admin:
        say(
            f"\n{identity.user} is no workspace admin: listings silently leave out what it may not see.",
            "dim",
        )


def _overall(rows: list[Coverage]) -> str:
    states = {row.state for row in rows}
    return states.pop() if len(states) == 1 else "partial"
