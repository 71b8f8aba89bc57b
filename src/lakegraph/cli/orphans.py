"""`lakegraph orphans`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rich.filesize import decimal

from lakegraph.cli.answer_footer import print_footer, say_how_many_more
from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    LimitOption,
    ProfileOption,
    ScanOption,
    current_snapshot,
    settings_from,
)
from lakegraph.cli.output import note, print_json, print_rows, print_table, say

if TYPE_CHECKING:
    from lakegraph.analysis.orphans import Orphan, Orphans

_CSV_COLUMNS = (
    *("fqn", "status", "type", "owner", "cost", "savings", "size_bytes", "last_read", "last_write"),
    *("writers", "dead_chain", "reason"),
)


def orphans(
    limit: LimitOption = 25,
    format: FormatOption = Format.TABLE,
    scan: ScanOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """List the tables that nothing uses, the costliest first."""
    from lakegraph.analysis.orphans import orphans

    answer = orphans(current_snapshot(settings_from(data_dir, profile), scan).open())
    if format is Format.JSON:
        print_json(asdict(answer))
    elif format is Format.CSV:
        unknown = ({**row, "status": "unknown"} for row in answer.unknown)
        print_rows(_CSV_COLUMNS, [*map(_csv_row, answer.orphans), *unknown], format)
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
    counts = answer.counts
    say(
        f"Of {sum(counts.values()):,} tables and views: {counts.get('orphan', 0):,} orphaned, "
        f"{counts.get('in-use', 0):,} in use, {counts.get('too-new', 0):,} too new to judge, "
        f"{counts.get('unknown', 0):,} unknown.",
        "bold",
    )
    cost = f"cost {answer.currency}" if answer.currency else "cost"
    sections: dict[str, Sequence[Mapping[str, object]]] = {
        "Orphans": [_orphan_row(orphan, cost) for orphan in answer.orphans],
        "Cannot be judged": [{"table": row["fqn"], "reason": row["reason"]} for row in answer.unknown],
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
    print_footer(answer.gaps, answer.notes, answer.basis)


def _orphan_row(orphan: "Orphan", cost: str) -> dict[str, object]:
    fed = f"feeds only orphans ({len(orphan.dead_chain)})" if orphan.dead_chain else None
    writers = ", ".join(writer.name for writer in orphan.writers)
    return {
        "table": orphan.fqn,
        cost: _amount(orphan.cost),
        "size": "" if orphan.size_bytes is None else decimal(orphan.size_bytes),
        "last read": (orphan.last_read or "none seen")[:10],
        "owner": orphan.owner,
        "note": "; ".join(filter(None, [writers and f"written by {writers}", fed])),
    }


def _compute_row(row: Mapping[str, Any], cost: str) -> dict[str, object]:
    named = {"compute": row["name"], "type": row["type"], "verdict": row["verdict"]}
    return named | {cost: _amount(row["billed"]), "idle": _amount(row["idle"]), "why": row["reason"]}


def _amount(money: float | None) -> str:
    return "unknown" if money is None else f"{money:,.2f}"
