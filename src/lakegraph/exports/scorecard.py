"""A scorecard as CSV rows and as Markdown. It comes as its JSON document, and names and notes stay text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

Document = Mapping[str, Any]

CSV_COLUMNS = (
    *("category", "fqn", "name", "owner", "created_at", "last_queried", "query_count_30d"),
    *("detail", "impact_score", "score"),
)
# With the colon, the at sign and the period of www, no renderer makes a link or a mention of the text.
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~!&$@]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= |$)", re.IGNORECASE)


def owner_of(item: Document) -> str | None:
    owner: str | None = item.get("owner") or item.get("creator_user_name")
    return owner


def detail_of(category: str, item: Document) -> str:
    """Why the item is in its group, or what ranks it there."""
    if category == "cold_costly_tables":
        read = f"last read {item['last_queried'][:10]}" if item["last_queried"] else "no read seen"
        return f"{item['monthly_dbu']:,.2f} DBUs, {read}"
    if category == "idle_compute":
        return ", ".join(filter(None, (item["type"], item["state"], "no DBUs")))
    if category == "orphaned_tables":
        return "cost unknown" if item["monthly_dbu"] is None else f"{item['monthly_dbu']:,.2f} DBUs"
    if category == "failing_jobs":
        return f"{item['success_rate_pct']:g}% success, runs: {item['total_runs_30d']:,}"
    if category == "stale_jobs":
        return f"last run {item['last_run'][:10]}" if item["last_run"] else "no run seen"
    reads = item["query_count_30d"]
    return "reads unknown" if reads is None else f"reads in 30 days: {reads:,}"


def headline(card: Document) -> str:
    if not (score := card["score"]):
        return f"No score. {card['reason']}"
    change = (
        f"No change is shown: {score['delta_note']}."
        if score["delta"] is None
        else f"{score['delta']:+d} since the scan before, which scored {score['previous_composite']}."
    )
    unseen = f" What could not be seen may raise it to {score['at_most']}."
    return (
        f"{score['composite']} of 100, grade {score['grade']}: {score['label']}."
        f"{unseen if score['at_most'] > score['composite'] else ''} {change}"
    )


def sections(card: Document) -> Iterator[tuple[str, list[dict[str, object]]]]:
    """The titled tables that people read, in a terminal or as Markdown. Some may have no rows."""
    yield "Dimensions", [_dimension_row(dimension) for dimension in card["dimensions"]]
    yield "Left out", [_left_out_row(each) for each in card["left_out"]]
    yield "What would raise the score most", [_fix_row(fix) for fix in card["fixes"]]
    for group in card["offenders"]:
        rows: list[dict[str, object]] = [
            {
                "asset": item.get("fqn") or item["name"],
                "owner": owner_of(item),
                "detail": detail_of(group["category"], item),
            }
            for item in group["items"]
        ]
        shown = f"{len(rows):,} of " if len(rows) < group["count"] else ""
        yield f"{group['label']} ({shown}{group['count']:,})", rows
    yield "Structure", [_observation_row(each) for each in card["workspace_structure"]]
    names = {
        "catalog": "catalog_name",
        "score": "composite",
        "grade": "grade",
        "at most": "at_most",
        "tables": "table_count",
    }
    yield "Catalogs", [{title: each[name] for title, name in names.items()} for each in card["by_catalog"]]
    names = {"scan": "scan", "score": "composite", "grade": "grade", "differs in": "note"}
    trend = card["trend"] if len(card["trend"]) > 1 else []
    yield "Trend", [{title: point[name] for title, name in names.items()} for point in trend]


def _dimension_row(dimension: Document) -> dict[str, object]:
    total, part = list(dimension["detail"].values())[:2]
    is_cost = dimension["key"] == "cost_efficiency"
    part += dimension["detail"].get("unjudged_monthly_dbu", 0)
    good = f"{total - part:,.1f} of {total:,.1f} DBUs" if is_cost else f"{part:,} of {total:,}"
    return {
        "dimension": dimension["name"],
        "score": dimension["score"],
        "weight": f"{dimension['weight']:.0%}",
        "points": dimension["weighted_contribution"],
        "good": f"{dimension['percent']:g}%: {good}",
        "not evaluated": dimension["not_evaluated"] or None,
    }


def _left_out_row(dimension: Document) -> dict[str, object]:
    weight = "earns no points" if dimension["counts_as_zero"] else "goes to the others"
    return {"dimension": dimension["name"], "its weight": weight, "why": dimension["reason"]}


def _fix_row(fix: Document) -> dict[str, object]:
    return {
        "points": f"+{fix['points']:g}",
        "assets": fix["assets"],
        "fix": fix["action"],
        "first gain": f"+{fix['first_points']:g} after {fix['first_assets']:,}",
    }


def _observation_row(observation: Document) -> dict[str, object]:
    places = (each.get("schema") or each["catalog"] for each in observation["details"])
    return {"severity": observation["severity"], "found": observation["message"], "in": ", ".join(places)}


def csv_rows(card: Document) -> Iterator[dict[str, object]]:
    """The score and its dimensions, the note, what was left out, and then the offenders."""
    score = card["score"] or {}
    yield {
        "category": "score",
        "name": score.get("grade"),
        "detail": headline(card),
        "score": score.get("composite"),
    }
    for each in card["dimensions"]:
        good = _dimension_row(each)["good"]
        yield {"category": "dimension", "name": each["key"], "detail": good, "score": each["score"]}
    if card["notes"]:
        yield {"category": "notes", "detail": card["notes"]}
    for each in card["left_out"]:
        yield {"category": "left_out", "name": each["key"], "detail": each["reason"]}
    for group in card["offenders"]:
        for item in group["items"]:
            yield {
                **item,
                "category": group["category"],
                "owner": owner_of(item),
                "created_at": item.get("created_at") or item.get("created_time"),
                "detail": detail_of(group["category"], item),
            }


def as_markdown(card: Document) -> str:
    subject = f"the catalog {card['catalog']}" if card["catalog"] else "the workspace"
    blocks = [f"# Scorecard of {_text(subject)}", f"**{_text(headline(card))}**"]
    if card["notes"]:
        blocks += ["## Notes", "\n>\n".join(f"> {_text(line)}" for line in card["notes"].splitlines())]
    gaps = [{name: gap[name] for name in ("source", "scope", "state", "grant")} for gap in card["gaps"]]
    for title, rows in (*sections(card), ("What could not be seen", gaps)):
        if rows:
            blocks += [f"## {title}", _table(rows)]
    blocks += map(_text, card["caveats"])
    blocks.append(
        _text(f"From scan {card['basis']['scan']}, with a window of {card['basis']['window_days']} days.")
    )
    return "\n\n".join(blocks) + "\n"


def _table(rows: Sequence[Mapping[str, object]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    body = (line(map(_text, row.values())) for row in rows)
    return "\n".join((line(rows[0]), line("---" for _ in rows[0]), *body))


def _text(value: object) -> str:
    printable = "".join(c if c.isprintable() else " " for c in ("" if value is None else str(value)))
    return _MARKUP.sub(r"\\\g<0>", printable.strip())
