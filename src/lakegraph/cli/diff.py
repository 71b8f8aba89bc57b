"""`lakegraph diff`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.answer_footer import print_footer, say_how_many_more
from lakegraph.cli.common import DataDirOption, Format, FormatOption, LimitOption, ProfileOption
from lakegraph.cli.output import note, print_json, print_rows, say, warn
from lakegraph.cli.policy import ConfigOption, graph_from

if TYPE_CHECKING:
    from lakegraph.answers.history.access import AccessChange
    from lakegraph.answers.history.breaking import Breaking
    from lakegraph.answers.history.changes import Change, Named
    from lakegraph.answers.history.diff import Detail, Diff

_CSV_COLUMNS = (
    *("section", "fqn", "type", "ref", "what", "change", "column", "item", "target", "old", "new"),
    *("verdict", "affected", "reason"),
)
_SIGNS = {"added": "+", "removed": "-"}
_MOST_NAMED = 5
_LONGEST_VALUE = 120


class DiffGate(StrEnum):
    BREAKING = "breaking"


def diff(
    old: Annotated[
        str, typer.Argument(help="A scan's id or number, latest, previous or a date.")
    ] = "previous",
    new: Annotated[str, typer.Argument(help="The scan to compare it with.")] = "latest",
    fail_on: Annotated[
        DiffGate | None,
        typer.Option("--fail-on", help="Exit 1 if a change breaks something, else 4 if one may have."),
    ] = None,
    limit: LimitOption = 40,
    config: ConfigOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show what changed between two scans, and what each breaking change affects."""
    from lakegraph.answers.history.gate import breaking_gate
    from lakegraph.scan.history import find_scan

    graph = graph_from(data_dir, profile, None, config)
    # A wrong second name should not have to wait for the first one's graph.
    answer = graph.diff(*[find_scan(graph.scans.settings(), name).id for name in (old, new)])
    if format is Format.JSON:
        print_json(answer.as_json())
    elif format is Format.CSV:
        print_rows(_CSV_COLUMNS, _csv_rows(answer), format)
        for remark in answer.notes:
            warn(remark)
    else:
        _print_for_people(answer, limit)
    if fail_on:
        gate = breaking_gate(answer)
        note(gate.reason, "red" if gate.exit_status else "green")
        raise typer.Exit(gate.exit_status)


def _csv_rows(answer: "Diff") -> Iterator[dict[str, object]]:
    impacts = {
        (each.iri, each.column, each.change): {
            "verdict": each.impact.verdict if each.impact else "not-worked-out",
            "affected": each.impact and each.impact.affected_count,
        }
        for each in answer.breaking
    }
    for section in ("added", "removed"):
        for asset in getattr(answer, section):
            row = {"section": section, **vars(asset), "what": "asset", "change": section}
            yield row | impacts.get((asset.iri, None, section), {})
    for asset in answer.changed:
        for each in asset.changes:
            impact = impacts.get((asset.iri, each.column, each.change), {})
            row = {"section": "changed", **vars(asset), **vars(each)}
            yield row | (impact if each.what in ("asset", "column") else {})
    for section in ("edges", "column_edges", "findings", "aged", "unseen", "scope", "identity"):
        yield from ({"section": section, "change": "changed", **vars(e)} for e in getattr(answer, section))
    for access in answer.access:
        route = {"old" if access.change == "lost" else "new": _route(access)}
        yield {"section": "access", "what": "access", "item": access.principal, **vars(access), **route}
    for source in answer.coverage:
        place = {"what": source.source, "item": source.scope}
        yield {"section": "coverage", "change": "changed", **place, **vars(source)}


def _print_for_people(answer: "Diff", limit: int) -> None:
    say(f"From scan {answer.old.scan} to {answer.new.scan}", "bold")
    counts = [f"{len(getattr(answer, name)):,} {name}" for name in ("added", "removed", "changed")]
    others = {
        "Edges": len(answer.edges),
        "Column edges": len(answer.column_edges),
        "Findings": len(answer.findings),
        "Changes of access": len(answer.access),
    }
    if any((answer.added, answer.removed, answer.changed, *others.values())):
        say(f"Assets: {', '.join(counts)}. " + " ".join(f"{name}: {n:,}." for name, n in others.items()))
    else:
        say("No changes in what both scans saw.")
    unseen = Counter((each.what, each.change, each.reason) for each in answer.unseen)
    sections: list[tuple[str, str, Sequence[str]]] = [
        (
            "The scanning identity changed: what is hidden looks like dropped",
            "yellow",
            [f"{each.what}: {_shift(each.old, each.new)}" for each in answer.identity],
        ),
        ("Breaking changes", "red", [_breaking(each) for each in answer.breaking]),
        ("Access", "", [_access(each) for each in answer.access]),
        ("Added", "green", [f"+ {_label(asset)}" for asset in answer.added]),
        ("Removed", "red", [f"- {_label(asset)}" for asset in answer.removed]),
        ("Changed", "", ["\n    ".join([_label(a), *map(_detail, a.changes)]) for a in answer.changed]),
        ("Edges", "", [f"{_SIGNS.get(each.change, '~')} {_edge(each)}" for each in answer.edges]),
        (
            "Column lineage",
            "",
            [f"{_SIGNS[e.change]} {e.ref}.{e.column} {e.item} {e.target}" for e in answer.column_edges],
        ),
        ("Findings", "", [_finding(each) for each in answer.findings]),
        ("Lineage that only aged or was seen again", "", [_edge(each) for each in answer.aged]),
        (
            "Seen by one scan alone, so not counted as changes",
            "yellow",
            [
                f"{n:,} {what} {change}: in the other, {why}"
                for (what, change, why), n in unseen.most_common()
            ],
        ),
        ("Coverage", "", [f"{c.source} in {c.scope}: {_shift(c.old, c.new)}" for c in answer.coverage]),
        ("Scope", "", [f"{each.what}: {_shift(each.old, each.new)}" for each in answer.scope]),
    ]
    for title, colour, entries in sections:
        if entries:
            say(f"\n{title}", f"bold {colour}")
            say("\n".join(f"  {entry}" for entry in entries[:limit]))
            say_how_many_more(len(entries), limit)
    print_footer(answer.gaps, answer.notes, answer.new)


def _label(asset: "Named") -> str:
    return f"{asset.fqn} ({asset.type})" if asset.fqn else f"{asset.name} ({asset.ref})"


def _brief(value: str | None) -> str:
    text = " ".join(("none" if value is None else value or "empty").split())
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def _shift(old: str | None, new: str | None) -> str:
    return f"{_brief(old)} → {_brief(new)}"


def _detail(each: "Detail") -> str:
    place = each.column and (each.column if each.what == "column" else f"on column {each.column}")
    what = each.change if each.change in ("renamed", "re-created") else each.what.replace("_", " ")
    subject = " ".join(filter(None, (what, each.item, place)))
    if each.change not in _SIGNS:
        return f"~ {subject}: {_shift(each.old, each.new)}"
    value = each.old or each.new
    return f"{_SIGNS[each.change]} {subject}" + (f": {_brief(value)}" if value else "")


def _edge(each: "Change") -> str:
    standing = each.old or each.new if each.change in _SIGNS else _shift(each.old, each.new)
    return f"{each.ref} {each.item} {each.target} ({standing})"


def _access(each: "AccessChange") -> str:
    verb = "+ {} can now read" if each.change == "gained" else "- {} can no longer read"
    sensitive = f", with the sensitive {', '.join(each.sensitive_columns)}" * bool(each.sensitive_columns)
    return f"{verb.format(each.principal)} {each.ref}{sensitive} ({_route(each)})"


def _route(each: "AccessChange") -> str:
    return f"{each.granted_to} on {each.granted_on}" + (f", through {each.via}" if each.via else "")


def _finding(each: "Change") -> str:
    place = f"{each.ref}.{each.column}" if each.column else each.ref
    return f"{_SIGNS.get(each.change, '~')} {place}, {each.item}: {_brief(each.new or each.old)}"


def _breaking(each: "Breaking") -> str:
    shift = f" ({_shift(each.old, each.new)})" if each.new else ""
    head = f"{each.ref} {each.change}{shift}"
    if not (impact := each.impact):
        return f"{head}: impact not worked out"
    names = [affected.fqn or affected.name for affected in impact.affected[:_MOST_NAMED]]
    more = f" and {impact.affected_count - len(names):,} more" if impact.affected_count > len(names) else ""
    return f"{head}: {impact.verdict}. {impact.reason}" + (
        f"\n    affects {', '.join(names)}{more}" * bool(names)
    )
