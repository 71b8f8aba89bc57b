"""What closes every answer in the terminal: its gaps, its notes and its basis."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from lakegraph.cli.output import say

if TYPE_CHECKING:
    from lakegraph.answers.basis import Basis, Gap

Say = Callable[[str, str], None]

_MOST_GAPS = 8


def print_footer(gaps: Sequence["Gap"], notes: Sequence[str], basis: "Basis", say: Say = say) -> None:
    from lakegraph.answers.basis import each_once, grants_for

    gaps = each_once(gaps)
    if gaps:
        say("\nWhat could not be seen", "bold")
    for gap in gaps[:_MOST_GAPS]:
        say(f"  {gap}", "yellow")
    say_how_many_more(len(gaps), _MOST_GAPS, say)
    for grant in grants_for(gaps[:_MOST_GAPS]):
        say(f"    {grant}", "")
    scope = "the whole workspace" if basis.scope == "*" else basis.scope
    when = basis.clock[:16].replace("T", " ")
    say("", "")
    origin = f"From the scan of {scope} at {when} UTC, with a window of {basis.window_days} days."
    for line in (*notes, origin if basis.is_scanned else f"From imports alone, as of {when} UTC."):
        say(line, "dim")


def say_how_many_more(total: int, shown: int, say: Say = say) -> None:
    if total > shown:
        say(f"  … and {total - shown:,} more, which --format json lists", "dim")
