"""`lakegraph cost`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lakegraph.cli.answer_footer import say_how_many_more
from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, ScanOption
from lakegraph.cli.output import note, print_json, print_rows, print_table, say, warn
from lakegraph.cli.policy import ConfigOption, graph_from
from lakegraph.model.errors import BadInput
from lakegraph.model.phrases import counted

if TYPE_CHECKING:
    from lakegraph.answers.basis import Gap
    from lakegraph.answers.cost.breakdown import Cost
    from lakegraph.answers.cost.months import CostMonths
    from lakegraph.answers.cost.of_asset import CostOfAsset

_SPLIT = ("allocated", "producing", "querying")
_COLUMNS = {
    "asset": ("fqn", "name", "type", "owner", *_SPLIT, "propagated", "stub"),
    "schema": ("schema", *_SPLIT, "assets"),
    "catalog": ("catalog", *_SPLIT, "assets"),
    "owner": ("owner", *_SPLIT, "assets"),
    "tag": ("key", "value", *_SPLIT, "assets"),
    "resource": ("name", "type", "id", "billed", "allocated", "idle", "unallocated", "dbus", "stub"),
    "product": ("product", "billed", "dbus", "has_unpriced"),
}
_OF_TABLES = ("type", "owner", "producing", "querying", "propagated", "assets")
_PLACED = ("name", "amount", "allocated", "idle", "unallocated", "placed_by")
_CHANGE = ("previous", "change", "price", "quantity", "new", "gone")
_MONTH_COLUMNS = ("month", "billed", "currency", "state", "unchanged_since", "restated")
_SOURCE_COLUMNS = ("resource", "name", "counts_as", "rule", "amount")
_PART_COLUMNS = ("asset", "counts_as", "rule", "amount")
_MONEY = {*_SPLIT, "propagated", "billed", "idle", "unallocated", "amount", *_CHANGE}
_ESTIMATES = "Estimated parts of all-purpose clusters, by run time"
_MOST_ROWS = 20
_MOST_SIDE_ROWS = 8


def cost(
    asset: Annotated[
        str | None, typer.Argument(help="An fqn, a type with an id or name (job:42), or an IRI.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(help="team, tag:KEY, product, resource, owner, catalog, schema, asset or tag."),
    ] = None,
    month: Annotated[
        str | None, typer.Option(help="A month in UTC, as in 2026-11. By default, the window.")
    ] = None,
    months: Annotated[bool, typer.Option("--months", help="List every month, with its state.")] = False,
    compare: Annotated[str | None, typer.Option(help="`previous` says why the month changed.")] = None,
    invoice: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="Set the month against its invoice.")
    ] = None,
    team: Annotated[str | None, typer.Option(help="Only this team's part of the bill.")] = None,
    resource: Annotated[str | None, typer.Option(help="Only this resource's part, as in job:42.")] = None,
    format: FormatOption = Format.TABLE,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show where the money went, or what one asset costs and what retiring it would save."""
    graph = graph_from(data_dir, profile, scan, config)
    if months:
        if (asset, month, compare, invoice, team, resource) != (None,) * 6:
            raise BadInput("--months lists every month, and goes only with --by.")
        _print_months(graph.cost_months(by), format)
        return
    answer = graph.cost(
        asset, by, month=month, compare=compare, invoice=invoice, team=team, resource=resource
    )
    document = answer.as_json()
    if format is Format.JSON:
        print_json(document)
    elif format is Format.CSV:
        print_rows(*_main_table(document), format)
    elif asset is None:
        _print_workspace(document, is_overview=by is None)
    else:
        _print_asset(document)
    _note_limits(answer, with_basis=format is Format.TABLE)
    for line in document.get("notes", ()):
        note(line, "dim")


def _main_table(answer: dict[str, Any]) -> tuple[Sequence[str], list[dict[str, Any]]]:
    if "by" in answer:
        return _groups_table(answer, for_people=False)
    if answer["bill"] and not answer["sources"]:
        return _PART_COLUMNS, answer["bill_parts"]
    return _SOURCE_COLUMNS, answer["sources"]


def _groups_table(answer: dict[str, Any], *, for_people: bool) -> tuple[Sequence[str], list[dict[str, Any]]]:
    by, groups = answer["by"], answer["groups"]
    if groups is None:
        return _COLUMNS[by], answer["assets"]
    changes = _CHANGE if answer["comparison"] else ()
    if by not in _COLUMNS:
        rows = [row | {"placed_by": ", ".join(map(_rule, row["rules"]))} for row in groups]
        brief = ("name", "amount", *(changes or ["placed_by"]))
        return brief if for_people else (*_PLACED, *changes), rows
    columns = _COLUMNS[by]
    if by == "asset":
        assets = {row["iri"]: row for row in answer["assets"]}
        blank = dict.fromkeys(columns, "" if for_people else None)
        groups = [blank | row | assets.get(row["iri"], {}) for row in groups]
        groups = [row | {"name": row["asset"]} for row in _named(groups)] if for_people else groups
    if not for_people:
        return tuple(dict.fromkeys((*columns, "name", "amount", *changes))), groups
    if not changes and "billed" in columns:
        return columns, groups
    details = [each for each in columns if each in _OF_TABLES and each != by]
    return (by, "amount", *(changes or details)), [row | {by: row["name"]} for row in groups]


def _rule(part: dict[str, Any]) -> str:
    return f"{part['rule']} {_money(part['amount'])}{' (estimate)' if part['is_estimate'] else ''}"


def _print_months(answer: "CostMonths", format: Format) -> None:
    document = answer.as_json()
    months = [
        row | {"restated": _restated(row), "billed": None if row["is_awaited"] else row["billed"]}
        for row in document["months"]
    ]
    groups = [{"month": row["month"]} | group for row in months for group in row["groups"]]
    if format is Format.JSON:
        print_json(document)
    elif format is Format.CSV:
        columns = (
            ("month", "name", "amount") if answer.by else (*_MONTH_COLUMNS, "has_unpriced", "has_tables")
        )
        print_rows(columns, groups if answer.by else months, format)
    else:
        say(counted(len(months), "month") if months else "No month's bill has been read.", "bold")
        _section("Bills", _MONTH_COLUMNS, months)
        _section(f"By {answer.by}", ("month", "name", "amount"), groups)
    warn_of_gaps(answer.gaps)
    if unpriced := [each.month for each in answer.months if each.has_unpriced]:
        note(
            f"Usage without a list price is in no amount, so the bill is higher in {', '.join(unpriced)}.",
            "dim",
        )
    undivided = [each.month for each in answer.months if not each.has_tables]
    if undivided and answer.by not in (None, "product", "resource"):
        note(f"Tables place nothing, or less than they might, in {', '.join(undivided)}.", "dim")


def _restated(month: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{each['amount']:+,.2f} on {each['on']} ({each['cause']})" for each in month["restatements"]
    )


def _is_awaited(answer: dict[str, Any]) -> bool:
    return bool(answer["month"] and answer["month"]["is_awaited"])


def _print_month(answer: dict[str, Any]) -> None:
    if month := answer["month"]:
        since = f", and unchanged since {month['unchanged_since']}" if month["unchanged_since"] else ""
        restated = f" It was restated by {_restated(month)}." if month["restatements"] else ""
        awaited = " Billing has not reached it yet." * month["is_awaited"]
        say(f"{month['month']} is {month['state']}{since}.{restated}{awaited}")


def _print_storage(answer: dict[str, Any]) -> None:
    if storage := answer["storage"]:
        unsized = f", without {counted(storage['unsized'], 'table')} of unknown size" * bool(
            storage["unsized"]
        )
        amount = _money(storage["amount"], answer["currency"])
        say(f"Storage for a month, estimated and not in the bill: {amount}{unsized}")


def _print_workspace(answer: dict[str, Any], *, is_overview: bool) -> None:
    only = "".join(f"{name.capitalize()} {value}. " for name, value in answer["only"].items())
    say(only + ("Billed: unknown" if _is_awaited(answer) else _bill_line(answer, answer["currency"])), "bold")
    _print_month(answer)
    _print_storage(answer)
    if changed := answer["comparison"]:
        causes = ", ".join(f"{name} {changed[name]:+,.2f}" for name in _CHANGE[2:])
        say(
            f"Change from {_money(changed['billed'])} in {changed['month']}: "
            f"{changed['change']:+,.2f} ({causes})"
        )
    if invoice := answer["invoice"]:
        say(
            f"Invoice: {_money(invoice['amount'], answer['currency'])}, a difference of "
            f"{invoice['difference']:+,.2f}, "
            f"of which known amounts leave at least {abs(invoice['unexplained']):,.2f}"
        )
        _section("What could explain it", ("cause", "amount", "detail"), invoice["explanations"])
    if not is_overview:
        _section(f"By {answer['by']}", *_groups_table(answer, for_people=True))
    elif not (changed or invoice):
        columns = ("asset", *_SPLIT, "propagated")
        _section("Costliest assets", columns, _named(answer["assets"]), _MOST_ROWS)
        bills = ("name", "type", "billed", "allocated", "idle", "unallocated")
        _section("Costliest resources", bills, answer["resources"], _MOST_SIDE_ROWS)
        ends = _named(answer["end_products"])
        _section("What end products take to produce", ("asset", "type", "propagated"), ends, _MOST_SIDE_ROWS)
        _section(_ESTIMATES, ("job", "cluster", "amount"), answer["estimates"], _MOST_SIDE_ROWS)
    if changed:
        _section("Largest movers", ("name", "type", "amount", *_CHANGE), changed["movers"])
    limit = _MOST_SIDE_ROWS if is_overview else None
    _section("Usage without a price", ("sku", "quantity", "unit", "name", "type"), answer["unpriced"], limit)


def _print_asset(answer: dict[str, Any]) -> None:
    def money(amount: float | None) -> str:
        return _money(amount, answer["currency"])

    say(f"{answer['fqn'] or answer['name']} ({answer['type']})", "bold")
    _print_month(answer)
    savings = answer["savings"]
    if answer["bill"]:
        say(_bill_line(answer["bill"], answer["currency"]))
    elif not (answer["fqn"] or savings or answer["pending_statements"]):
        period = answer["month"]["month"] if answer["month"] else "the window"
        is_known = answer["billed_from"] and not _is_awaited(answer)
        say(f"Nothing was billed to it in {period}." if is_known else "Billed: unknown")
    pending = answer["pending"] and ["allocated", *answer["pending"]]
    if answer["fqn"] or answer["sources"]:
        allocated, producing, querying = (
            "pending" if answer[name] is None and name in pending else money(answer[name]) for name in _SPLIT
        )
        say(f"Allocated: {allocated} (producing {producing}, querying {querying})")
    if pending or answer["pending_statements"]:
        say("Some statements ran in hours that are not billed yet, so their cost is pending.")
    _print_storage(answer)
    if savings:
        say(f"To produce, with its part of all upstream: {money(answer['propagated'])}")
        say(f"Retiring it would save: {money(savings['amount'])}, and at most {money(savings['at_most'])}")
        for name, words in (
            ("feeders", "Goes with it"),
            ("stops", "Stops"),
            ("keeps_running", "Keeps running"),
        ):
            if savings[name]:
                say(f"  {words}: {', '.join(each['fqn'] or each['name'] for each in savings[name])}")
    _section("Where its cost comes from", _SOURCE_COLUMNS, answer["sources"])
    _section("Where its bill went", _PART_COLUMNS, answer["bill_parts"], _MOST_ROWS)
    _section(_ESTIMATES, ("job", "cluster", "amount"), answer["estimates"], _MOST_ROWS)
    _section("Usage without a price", ("sku", "quantity", "unit"), answer["unpriced"])


def _bill_line(bill: Mapping[str, Any], currency: str | None) -> str:
    dbus = "" if bill["dbus"] is None else f" for {bill['dbus']:,.2f} DBUs"
    line = f"Billed: {_money(bill['billed'], currency)}{dbus}"
    if bill["billed"] is None:
        return line
    parts = " + ".join(f"{_money(bill[name])} {name}" for name in ("allocated", "idle", "unallocated"))
    return f"{line} = {parts}"


def _named(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        row | {"asset": (row["fqn"] or row["name"]) + (f" ({row['stub']})" if row.get("stub") else "")}
        for row in rows
    ]


def _section(title: str, columns: Sequence[str], rows: list[dict[str, Any]], most: int | None = None) -> None:
    if not rows:
        return
    shown = [dict(row) for row in rows[:most]]
    for column in _MONEY.intersection(columns) - ({"quantity"} if "unit" in columns else set()):
        cells = [row[column] if row[column] == "" else _money(row[column]) for row in shown]
        width = max(map(len, [column, *cells]))
        for row, cell in zip(shown, cells, strict=True):
            row[column] = cell.rjust(width)
    for row in shown:
        row[columns[0]] = row[columns[0]] or "(none)"
    say(f"\n{title}", "bold")
    print_table(columns, shown)
    say_how_many_more(len(rows), len(shown))


def _money(amount: float | None, currency: str | None = None) -> str:
    return "unknown" if amount is None else f"{amount:,.2f} {currency or ''}".rstrip()


def warn_of_gaps(gaps: Sequence["Gap"]) -> None:
    from lakegraph.answers.basis import each_once

    for gap in each_once(gaps):
        where, verb = "" if gap.scope == "*" else f" in {gap.scope}", "are" if ", " in gap.source else "is"
        grant = f"\n{gap.grant}" if gap.grant else ""
        warn(f"{gap.source} {verb} {gap.state}{where}: {gap.reason}{grant}")


def _note_limits(answer: "Cost | CostOfAsset", *, with_basis: bool) -> None:
    warn_of_gaps(answer.gaps)
    if with_basis:
        basis, through = answer.basis, answer.billed_through
        prices = f", at {answer.price_basis}" if answer.price_basis else ""
        arrived = f" Billing has arrived up to {through[:16].replace('T', ' ')} UTC." if through else ""
        clock = basis.clock[:16].replace("T", " ")
        period = (
            f"{answer.month.month} in UTC, by" if answer.month else f"The {basis.window_days} days before"
        )
        note(f"\n{period} the scan of {clock} UTC{prices}.{arrived}", "dim")
