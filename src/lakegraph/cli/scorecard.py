"""`lakegraph scorecard`."""

from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.answer_footer import print_footer
from lakegraph.cli.common import (
    DataDirOption,
    Format,
    ProfileOption,
    ScanOption,
    settings_from,
    workspace_from,
)
from lakegraph.cli.output import print_json, print_rows, print_table, say, warn
from lakegraph.cli.policy import ConfigOption, graph_from
from lakegraph.exports.scorecard import CSV_COLUMNS, as_markdown, csv_rows, headline, sections

if TYPE_CHECKING:
    from lakegraph.answers.scorecard.scorecard import Scorecard

_TERMINAL_ITEMS = 10
_MARKDOWN_ITEMS = 3


class ScorecardFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


def scorecard(
    catalog: Annotated[str | None, typer.Option(help="Score the tables of this catalog alone.")] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DIMENSION",
            help="Leave out freshness, cost_efficiency, orphan_rate, tag_coverage or compute_utilization. "
            "Repeatable. By default the saved ones, and with none, all count.",
        ),
    ] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Keep the choice of --without for the workspace.")
    ] = False,
    staleness_days: Annotated[
        int, typer.Option(min=1, help="The days without a read that make a table cold.")
    ] = 30,
    top: Annotated[
        int | None,
        typer.Option(min=1, help="Offenders listed of each group: by default 10, in Markdown 3, else all."),
    ] = None,
    note: Annotated[
        str | None, typer.Option(help="Save this as the workspace's note; an empty text removes it.")
    ] = None,
    scan: ScanOption = None,
    format: Annotated[
        ScorecardFormat, typer.Option(case_sensitive=False, help="How to print results.")
    ] = ScorecardFormat.TABLE,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Grade the workspace, and list what lowers its score."""
    from lakegraph.answers.scorecard.scorecard import dimension_keys
    from lakegraph.curation.editing import local_user
    from lakegraph.curation.notes import leave_out_dimensions, set_scorecard_note
    from lakegraph.server.state.durable.state import user_state
    from lakegraph.server.state.scan_history import history_of

    settings = settings_from(data_dir, profile)
    workspace = workspace_from(settings)
    overviews = graph_from(data_dir, profile, scan, config).overviews()
    if note is not None:
        set_scorecard_note(user_state(settings, workspace), local_user(), note)
    if save:
        leave_out_dimensions(user_state(settings, workspace), local_user(), dimension_keys(without or ()))
    history = history_of(settings, workspace)
    top = top or {ScorecardFormat.TABLE: _TERMINAL_ITEMS, ScorecardFormat.MARKDOWN: _MARKDOWN_ITEMS}.get(
        format
    )
    card = overviews.scorecard(history, catalog, without or (), staleness_days, top).value()
    if format is ScorecardFormat.TABLE:
        _print_for_people(card)
        return
    if format is ScorecardFormat.JSON:
        print_json(asdict(card))
    elif format is ScorecardFormat.CSV:
        print_rows(CSV_COLUMNS, csv_rows(asdict(card)), Format.CSV)
    else:
        say(as_markdown(asdict(card)).rstrip())
    for gap in card.gaps:
        warn(f"{gap.source} is {gap.state}{'' if gap.scope == '*' else f' in {gap.scope}'}: {gap.reason}")


def _print_for_people(card: "Scorecard") -> None:
    document = asdict(card)
    say(f"{card.catalog or 'Workspace'}: {headline(document)}", "bold")
    if card.notes:
        say(f"Note of {(card.notes_updated_at or '')[:10]}: {card.notes}")
    for title, rows in sections(document):
        if rows:
            say(f"\n{title}", "bold")
            print_table(list(rows[0]), rows)
    print_footer(card.gaps, card.caveats, card.basis)
