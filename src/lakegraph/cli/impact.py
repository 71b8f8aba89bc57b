"""`lakegraph impact`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from lakegraph.cli.answer_footer import print_footer, say_how_many_more
from lakegraph.cli.common import DataDirOption, Format, FormatOption, LimitOption, ProfileOption, ScanOption
from lakegraph.cli.output import note, plain, print_json, print_rows, results_console, say, warn
from lakegraph.cli.policy import ConfigOption, graph_from

if TYPE_CHECKING:
    from lakegraph.answers.impact.impact import Affected, Impact

_CSV_COLUMNS = (
    *("fqn", "name", "type", "depth", "certainty", "path", "owner", "edge", "origin", "last_seen"),
    "path_names",
)
_VERDICT_STYLES = {"breaks": "bold red", "no-use-observed": "bold green", "unknown": "bold yellow"}
_DEEPEST_INDENT = 12
_MOST_POSSIBLE = 5


def impact(
    asset: Annotated[
        str, typer.Argument(help="An fqn (of a column too), a type with an id or name (job:42), or an IRI.")
    ],
    certain: Annotated[
        bool, typer.Option("--certain", help="Leave out what is only possibly affected.")
    ] = False,
    limit: LimitOption = 60,
    format: FormatOption = Format.TABLE,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show what breaks if an asset or a column goes."""
    answer = graph_from(data_dir, profile, scan, config).impact(asset, certain=certain)
    if format is Format.JSON:
        print_json(answer.as_json())
    elif format is Format.CSV:
        rows = (
            {**vars(each), "path": " > ".join(each.path), "path_names": " > ".join(each.path_names)}
            for each in answer.affected
        )
        print_rows(_CSV_COLUMNS, rows, format)
        # No rows is not the verdict: a table that only a BI tool reads has none.
        (warn if answer.verdict == "unknown" else note)(f"{answer.verdict}: {answer.reason}")
        print_footer(answer.gaps, answer.notes, answer.basis, note)
    else:
        _print_for_people(answer, limit)


def _print_for_people(answer: "Impact", limit: int) -> None:
    console = results_console()
    verdict = plain(answer.verdict, _VERDICT_STYLES[answer.verdict])
    console.print(Text.assemble(plain(answer.asset, "bold"), f" ({answer.type}): ", verdict), soft_wrap=True)
    say(answer.reason)
    certain = [each for each in answer.affected if each.certainty == "certain"]
    if certain:
        say(f"\nAffected: {_by_kind(certain)}", "bold")
        # They come nearest first, so what is shown has its parents shown.
        for line in _tree(certain[:limit]):
            console.print(line, soft_wrap=True)
        say_how_many_more(len(certain), limit)
    names = {each.ref: each.fqn or each.name for each in answer.affected}
    first = {
        "To settle it": [line for step in answer.settle for line in step.splitlines()],
        "People to tell": [
            f"{person.name} {person.why} {names.get(person.assets[0], person.assets[0])}"
            + f" and {len(person.assets) - 1:,} more" * (len(person.assets) > 1)
            for person in answer.people
        ],
        "Other readers": [
            f"{reader.name} read {reader.reads} on {reader.last_read[:10]}" for reader in answer.readers
        ],
    }
    _print_sections(first, limit)
    if possible := answer.affected[len(certain) :]:
        say(f"\nPossibly affected, by an old edge or a job's other outputs: {_by_kind(possible)}", "bold")
        for each in possible[:_MOST_POSSIBLE]:
            console.print(Text.assemble("  ", _line(each)), soft_wrap=True)
        say_how_many_more(len(possible), _MOST_POSSIBLE)
    last = {
        "Use the table, columns unknown": [
            f"{reader.name}{f' ({reader.ref})' if reader.ref else ''} reads {reader.reads}"
            for reader in answer.columns_unknown
        ],
        "Written by": [f"{writer.name} ({writer.ref})" for writer in answer.writers],
        "Contains": [f"{label.ref} ({label.type})" for label in answer.contains],
    }
    _print_sections(last, limit)
    print_footer(answer.gaps, answer.notes, answer.basis)


def _print_sections(sections: dict[str, list[str]], limit: int) -> None:
    for title, lines in sections.items():
        if lines:
            say(f"\n{title}", "bold")
            say("\n".join(f"  {line}" for line in lines[:limit]))
            say_how_many_more(len(lines), limit)


def _by_kind(affected: Sequence["Affected"]) -> str:
    kinds = Counter(each.type for each in affected).most_common()
    return ", ".join(f"{count:,} {kind}" for kind, count in kinds)


def _tree(affected: Sequence["Affected"]) -> Iterator[Text]:
    children = defaultdict(list)
    for each in affected:
        children[each.path[-2]].append(each)
    for root in sorted(children.keys() - {each.ref for each in affected}):
        yield plain(root)
        pending = _branches(children.pop(root), "")
        while pending:
            each, indent, is_last = pending.pop()
            yield Text.assemble((indent + ("└─ " if is_last else "├─ "), "dim"), _line(each))
            deeper = indent + ("   " if is_last else "│  ") * (each.depth < _DEEPEST_INDENT)
            pending += _branches(children.pop(each.ref, []), deeper)


def _branches(siblings: list["Affected"], indent: str) -> list[tuple["Affected", str, bool]]:
    return [(each, indent, each is siblings[-1]) for each in reversed(siblings)]


def _line(each: "Affected") -> Text:
    seen = each.last_seen and f"seen {each.last_seen[:10]}"
    origin = each.origin if each.origin != "observed" else None
    origin = f"import {each.imported_from}" if each.imported_from else origin
    details = (each.type, each.stub, each.owner, origin, seen)
    return Text.assemble(
        plain(each.fqn or each.name),
        plain(f"  {' · '.join(filter(None, details))}", "dim"),
    )
