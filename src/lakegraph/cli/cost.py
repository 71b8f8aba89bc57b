"""`lakegraph cost`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lakegraph.cli.answer_footer import say_how_many_more
from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, ScanOption
from lakegraph.cli.output import note, print_json, print_rows, print_table, say, warn
from lakegraph.cli.policy import ConfigOption, graph_from

if TYPE_CHECKING:
    from lakegraph.answers.cost.breakdown import Cost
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
_SOURCE_COLUMNS = ("resource", "name", "counts_as", "rule", "amount")
_PART_COLUMNS = ("asset", "counts_as", "rule", "amount")
_MONEY = {*_SPLIT, "propagated", "billed", "idle", "unallocated", "amount"}
_MOST_ROWS = 20
_MOST_SIDE_ROWS = 8


def cost(
    asset: Annotated[
        str | None, typer.Argument(help="An fqn, a type with an id or name (job:42), or an IRI.")
    ] = None,
    by: Annotated[
        Literal["asset", "schema", "catalog", "owner", "tag", "resource", "product"] | None,
        typer.Option("--by", case_sensitive=False, help="List all of the workspace's cost by this."),
    ] = None,
    format: FormatOption = Format.TABLE,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show where the money went, or what one asset costs and what retiring it would save."""
    answer = graph_from(data_dir, profile, scan, config).cost(asset, by)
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
        return _COLUMNS[answer["by"]], answer["assets"] if answer["groups"] is None else answer["groups"]
    if answer["bill"] and not answer["sources"]:
        return _PART_COLUMNS, answer["bill_parts"]
    return _SOURCE_COLUMNS, answer["sources"]


def _print_workspace(answer: dict[str, Any], *, is_overview: bool) -> None:
    say(_bill_line(answer, answer["currency"]), "bold")
    if is_overview:
        columns = ("asset", *_SPLIT, "propagated")
        _section("Costliest assets", columns, _named(answer["assets"]), _MOST_ROWS)
        bills = ("name", "type", "billed", "allocated", "idle", "unallocated")
        _section("Costliest resources", bills, answer["resources"], _MOST_SIDE_ROWS)
        ends = _named(answer["end_products"])
        _section("What end products take to produce", ("asset", "type", "propagated"), ends, _MOST_SIDE_ROWS)
    elif answer["by"] == "asset":
        _section("By asset", ("asset", "type", "owner", *_SPLIT, "propagated"), _named(answer["assets"]))
    else:
        _section(f"By {answer['by']}", *_main_table(answer))
    limit = _MOST_SIDE_ROWS if is_overview else None
    _section("Usage without a price", ("sku", "quantity", "unit", "name", "type"), answer["unpriced"], limit)


def _print_asset(answer: dict[str, Any]) -> None:
    def money(amount: float | None) -> str:
        return _money(amount, answer["currency"])

    say(f"{answer['fqn'] or answer['name']} ({answer['type']})", "bold")
    savings = answer["savings"]
    if answer["bill"]:
        say(_bill_line(answer["bill"], answer["currency"]))
    elif not (answer["fqn"] or savings):
        say("Nothing was billed to it in the window." if answer["billed_from"] else "Billed: unknown")
    if answer["fqn"] or answer["sources"]:
        allocated, producing, querying = (money(answer[name]) for name in _SPLIT)
        say(f"Allocated: {allocated} (producing {producing}, querying {querying})")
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
    for column in _MONEY.intersection(columns):
        width = max(len(column), *(len(_money(row[column])) for row in shown))
        for row in shown:
            row[column] = _money(row[column]).rjust(width)
    for row in shown:
        row[columns[0]] = row[columns[0]] or "(none)"
    say(f"\n{title}", "bold")
    print_table(columns, shown)
    say_how_many_more(len(rows), len(shown))


def _money(amount: float | None, currency: str | None = None) -> str:
    return "unknown" if amount is None else f"{amount:,.2f} {currency or ''}".rstrip()


def _note_limits(answer: "Cost | CostOfAsset", *, with_basis: bool) -> None:
    for gap in answer.gaps:
        where = "" if gap.scope == "*" else f" in {gap.scope}"
        warn(f"{gap.source} is {gap.state}{where}: {gap.reason}" + (f"\n{gap.grant}" if gap.grant else ""))
    if with_basis:
        basis, through = answer.basis, answer.billed_through
        prices = f", at {answer.price_basis}" if answer.price_basis else ""
        arrived = f" Billing has arrived up to {through[:16].replace('T', ' ')} UTC." if through else ""
        clock = basis.clock[:16].replace("T", " ")
        note(f"\nThe {basis.window_days} days before the scan of {clock} UTC{prices}.{arrived}", "dim")
