"""`lakegraph orphans`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.filesize import decimal

from lakegraph.cli.answer_footer import print_footer, say_how_many_more
from lakegraph.cli.common import DataDirOption, Format, FormatOption, LimitOption, ProfileOption, ScanOption
from lakegraph.cli.output import note, print_json, print_rows, print_table, say
from lakegraph.cli.policy import ConfigOption, graph_from

if TYPE_CHECKING:
    from lakegraph.answers.use.orphans import Orphan, Orphans

_CSV_COLUMNS = (
    *("fqn", "status", "type", "owner", "cost", "savings", "size_bytes", "last_read", "last_write"),
    *("writers", "dead_chain", "reason", "step", "hold", "storage"),
)
_TABLES_NAMED = 3


def orphans(
    scope: Annotated[
        str | None, typer.Option(help="Only this catalog, schema or table.", show_default=False)
    ] = None,
    owner: Annotated[str | None, typer.Option(help="Only this owner's tables.", show_default=False)] = None,
    limit: LimitOption = 25,
    format: FormatOption = Format.TABLE,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """List the tables that nothing uses, the costliest first."""
    answer = graph_from(data_dir, profile, scan, config).orphans(scope, owner)
    if format is Format.JSON:
        print_json(answer.as_json())
    elif format is Format.CSV:
        unknown = ({**row, "status": "unknown"} for row in answer.unknown)
        rows, held = [*map(_csv_row, answer.orphans), *unknown], {h.fqn: h.reason for h in answer.holds}
        print_rows(_CSV_COLUMNS, (row | {"hold": held.get(str(row["fqn"]))} for row in rows), format)
        print_footer(answer.gaps, answer.notes, answer.basis, note)
    else:
        _print_for_people(answer, limit)


def _csv_row(orphan: "Orphan") -> dict[str, object]:
    return vars(orphan) | {
        "status": "orphan",
        "writers": "; ".join(writer.name for writer in orphan.writers),
        "dead_chain": "; ".join(orphan.dead_chain),
        "reason": " ".join(orphan.evidence),
    }


def _print_for_people(answer: "Orphans", limit: int) -> None:
    counts, total = answer.counts, sum(answer.counts.values())
    tables = "1 table or view" if total == 1 else f"{total:,} tables and views"
    say(
        f"Of {tables}: {counts.get('orphan', 0):,} orphaned, "
        f"{counts.get('in-use', 0):,} in use, {counts.get('too-new', 0):,} too new to judge, "
        f"{counts.get('unknown', 0):,} unknown.",
        "bold",
    )
    if answer.orphans and answer.savings is not None:
        window = answer.basis.window_days
        say(f"Retiring all the orphans would save {answer.savings:,.2f} {answer.currency} in {window} days.")
    if answer.storage is not None:
        amount = f"{answer.storage:,.2f} {answer.currency or ''}".strip()
        say(f"Apart from the bill, their storage costs an estimated {amount} a month.")
    cost = f"cost {answer.currency}" if answer.currency else "cost"
    kept = {hold.fqn for hold in answer.holds}
    sections: dict[str, Sequence[Mapping[str, object]]] = {
        "Orphans": [
            _orphan_row(orphan, cost, is_kept=orphan.fqn in kept, has_storage=answer.storage is not None)
            for orphan in answer.orphans
        ],
        "No use seen, but cannot be judged": [
            {"table": row["fqn"], cost: _amount(row["cost"]), "reason": row["reason"]}
            for row in answer.unknown
        ],
        "In use, with nobody to answer for them": [
            {"asset": row["fqn"] or row["name"], **{name: row[name] for name in ("type", "owner", "problem")}}
            for row in answer.unowned
        ],
        "Compute that is billed and unused": [_compute_row(row, cost) for row in answer.unused_compute],
    }
    for title, rows in sections.items():
        if rows:
            say(f"\n{title}", "bold")
            print_table(list(rows[0]), rows[:limit])
            say_how_many_more(len(rows), limit)
    if answer.settle:
        say("\nTo settle the unknown tables", "bold")
    for each in answer.settle[:limit]:
        more = len(each.tables) - _TABLES_NAMED
        tables = ", ".join(each.tables[:_TABLES_NAMED]) + f" and {more:,} more" * (more > 0)
        say(f"  {tables} ({cost}: {_amount(each.cost)})")
        say("\n".join(f"    {line}" for line in each.step.splitlines()), "cyan")
    say_how_many_more(len(answer.settle), limit)
    print_footer(answer.gaps, answer.notes, answer.basis)


def _orphan_row(orphan: "Orphan", cost: str, *, is_kept: bool, has_storage: bool) -> dict[str, object]:
    or_more = " or more" * orphan.is_chain_cut
    fed = f"feeds only orphans ({len(orphan.dead_chain)}{or_more})" if orphan.dead_chain else None
    writers = ", ".join(writer.name for writer in orphan.writers)
    return {
        "table": orphan.fqn,
        cost: _amount(orphan.cost),
        "size": "" if orphan.size_bytes is None else decimal(orphan.size_bytes),
        **({"storage, est.": _amount(orphan.storage)} if has_storage else {}),
        "last read": (orphan.last_read or "none seen")[:10],
        "owner": orphan.owner,
        "note": "; ".join(filter(None, ["kept" * is_kept, writers and f"written by {writers}", fed])),
    }


def _compute_row(row: Mapping[str, Any], cost: str) -> dict[str, object]:
    named = {"compute": row["name"], "type": row["type"], "verdict": row["verdict"]}
    return named | {cost: _amount(row["billed"]), "idle": _amount(row["idle"]), "why": row["reason"]}


def _amount(money: float | None) -> str:
    return "unknown" if money is None else f"{money:,.2f}"
