"""The CSV that gives each owner a team."""

import io

from lakegraph.model.csv_files import TITLE_ROWS, csv_text, heading_words, rows_below
from lakegraph.model.errors import BadInput

_HEADINGS = {
    **dict.fromkeys(("owner", "owners", "login", "user", "email", "e mail", "principal"), "owner"),
    **dict.fromkeys(("team", "teams", "team name"), "team"),
}


def teams_of_owners(content: bytes, source: str) -> tuple[tuple[str, str], ...]:
    """One wrong row refuses the file, as its owner's cost would go to another team."""
    lines = list(io.StringIO(csv_text(content, source), newline=""))
    start, delimiter, columns = _layout(lines, source)
    teams: dict[str, tuple[str, int]] = {}
    for line, row in rows_below(lines[start:], source, start, delimiter, columns):
        owner, team = (" ".join(row.get(name, "").split()) for name in ("owner", "team"))
        if not (owner and team):
            raise BadInput(
                f"{source}, line {line} has no {'team' if owner else 'owner'}. Fill it in or remove it."
            )
        if (_column(owner), _column(team)) == ("owner", "team"):  # Two files were joined.
            continue
        first, first_line = teams.setdefault(owner.casefold(), (team, line))
        if first.casefold() != team.casefold():
            raise BadInput(
                f"{source}, line {line} puts {owner} in {team}, and line {first_line} in {first}. Keep one."
            )
    if not teams:
        raise BadInput(f"{source} has no rows below its headings.")
    return tuple(sorted((owner, team) for owner, (team, _) in teams.items()))


def _column(heading: str) -> str | None:
    return _HEADINGS.get(" ".join(heading_words(heading)))


def _layout(lines: list[str], source: str) -> tuple[int, str, list[str | None]]:
    for number, line in enumerate(lines[:TITLE_ROWS], 1):
        delimiter = max(",;\t|", key=line.count)
        columns = [_column(cell) for cell in line[:2_000].split(delimiter)]
        if {"owner", "team"} <= set(columns):
            if columns.count("owner") + columns.count("team") > 2:
                raise BadInput(
                    f"{source}, line {number} has two columns for the owner or the team. Keep one."
                )
            return number, delimiter, columns
    raise BadInput(f"{source} has no line of headings. Start it with `owner,team`.")
