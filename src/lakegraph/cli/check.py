"""`lakegraph check`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.answer_footer import print_footer, say_how_many_more
from lakegraph.cli.common import DataDirOption, Format, LimitOption, ProfileOption, ScanOption
from lakegraph.cli.output import note, print_json, print_rows, print_text, say
from lakegraph.cli.policy import ConfigOption, graph_from
from lakegraph.model.errors import BadInput
from lakegraph.model.text import decoded

if TYPE_CHECKING:
    from lakegraph.actions.check.verdicts import ChangeCheck

_CSV_COLUMNS = (
    "kind",
    "target",
    "to",
    "file",
    "line",
    "verdict",
    "reason",
    "accepted",
    "affected",
    "people",
    "holds",
)
_STYLES = {"breaks": "bold red", "unknown": "bold yellow"}


class CheckFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    SARIF = "sarif"


def check(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="SQL files or exported SQL notebooks, in the order they run; - is standard input."
        ),
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="ASSET", help="An asset or column that goes.")
    ] = None,
    rename: Annotated[list[str] | None, typer.Option(metavar="OLD=NEW", help="One that is renamed.")] = None,
    dbt: Annotated[
        Path | None, typer.Option(metavar="MANIFEST", help="The changed dbt project's manifest.json.")
    ] = None,
    dbt_catalog: Annotated[
        Path | None, typer.Option(help="Its catalog.json; by default the one beside it.")
    ] = None,
    dbt_base: Annotated[Path | None, typer.Option(help="The manifest.json from before the change.")] = None,
    catalog: Annotated[str | None, typer.Option(help="The catalog that each file starts in.")] = None,
    schema: Annotated[str | None, typer.Option(help="The schema that each file starts in.")] = None,
    var: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="The value of ${NAME}, {{NAME}} and :NAME.")
    ] = None,
    max_age: Annotated[
        float | None,
        typer.Option(metavar="DAYS", help="An older scan proves nothing harmless; 7 by default."),
    ] = None,
    limit: LimitOption = 10,
    format: Annotated[
        CheckFormat, typer.Option(case_sensitive=False, help="How to print results.")
    ] = CheckFormat.TABLE,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Judge changes before they are made. Exits with 1 if anything breaks, or 4 if anything is not known."""
    from lakegraph.actions.check.verdicts import MAX_AGE_DAYS
    from lakegraph.exports.check_markdown import as_markdown
    from lakegraph.exports.check_sarif import as_sarif

    is_piped = Path("-") in (files or ())
    answer = graph_from(data_dir, profile, scan, config).check(
        [each for each in files or () if each != Path("-")],
        sql={"stdin": decoded(sys.stdin.buffer.read(), "Standard input")} if is_piped else None,
        drop=drop or (),
        rename=_pairs("--rename", "OLD=NEW", rename),
        dbt=dbt,
        dbt_catalog=dbt_catalog,
        dbt_base=dbt_base,
        catalog=catalog,
        schema=schema,
        variables=_pairs("--var", "NAME=VALUE", var),
        max_age=MAX_AGE_DAYS if max_age is None else max_age,
    )
    if format is CheckFormat.JSON:
        print_json(answer.as_json())
    elif format is CheckFormat.SARIF:
        print_json(as_sarif(answer))
    elif format is CheckFormat.MARKDOWN:
        print_text(as_markdown(answer))
    elif format is CheckFormat.CSV:
        _print_csv(answer)
    else:
        _print_for_people(answer, limit)
    raise typer.Exit(answer.exit_status)


def _pairs(option: str, form: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for name, sign, value in (each.partition("=") for each in given or ()):
        if not (name and sign):
            raise BadInput(f"{option} takes {form}.")
        if pairs.setdefault(name, value) != value:
            raise BadInput(f"{option} has {name} twice. Give it once.")
    return pairs


def _print_csv(answer: "ChangeCheck") -> None:
    rows = [
        vars(change)
        | {
            "affected": "; ".join(each.ref for each in change.affected if each.certainty == "certain"),
            "holds": "; ".join(map(str, change.holds)),
            "people": "; ".join(each.name for each in change.people),
        }
        for change in answer.changes
    ]
    rows += [vars(each) | {"kind": "unread", "verdict": "unknown"} for each in answer.unread]
    print_rows(_CSV_COLUMNS, rows, Format.CSV)
    note(f"{answer.verdict}: {answer.reason}")
    print_footer(answer.gaps, answer.notes, answer.basis, note)


def _print_for_people(answer: "ChangeCheck", limit: int) -> None:
    from lakegraph.exports.check_markdown import place_of

    say(f"{answer.verdict}: {answer.reason}", _STYLES.get(answer.verdict, "bold green"))
    for change in answer.changes:
        to, place = f" → {change.to}" * bool(change.to), f" ({place_of(change)})" * bool(change.file)
        say(
            f"\n{change.kind} {change.target}{to}{place}: {change.verdict}",
            _STYLES.get(change.verdict, "bold"),
        )
        say(f"  {change.reason}")
        sections = {
            "Accepted": [change.accepted] if change.accepted else [],
            **change.details(),
            "Tell": [each.name for each in change.people if change.verdict in _STYLES],
        }
        for title, names in sections.items():
            if names:
                say(f"  {title}: {', '.join(names[:limit])}")
                say_how_many_more(len(names), limit)
    for each in answer.unread:
        say(f"\nunread{f' ({place_of(each)})' * bool(each.file)}", "bold yellow")
        say(f"  {each.reason}" + f"\n  Accepted: {each.accepted}" * bool(each.accepted))
    print_footer(answer.gaps, answer.notes, answer.basis)
