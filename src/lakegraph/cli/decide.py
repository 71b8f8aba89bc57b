"""`lakegraph decide`."""

from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    editor_from,
    settings_from,
)
from lakegraph.cli.output import print_rows

if TYPE_CHECKING:
    from lakegraph.curation.decisions import Verdict


class Action(StrEnum):
    CONFIRM = "confirm"
    REJECT = "reject"
    UNDO = "undo"


_VERDICTS: dict[Action, "Verdict"] = {Action.CONFIRM: "confirmed", Action.REJECT: "rejected"}


def decide(
    action: Annotated[Action, typer.Argument(case_sensitive=False)],
    insights: Annotated[
        list[str],
        typer.Argument(
            metavar="INSIGHT...",
            help="An IRI from `lakegraph query insights`, or KIND:ASSET such as tier:shop.sales.orders.",
        ),
    ],
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Confirm or reject insights, or take that back. Rescans keep the decision."""
    from lakegraph.curation import decisions

    decided = decisions.decide(editor_from(settings_from(data_dir, profile)), insights, _VERDICTS.get(action))
    print_rows(("decision", "kind", "asset", "value", "insight"), map(asdict, decided), format)
