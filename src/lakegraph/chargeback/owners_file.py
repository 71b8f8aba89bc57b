"""The CSV that gives each owner a team."""

from lakegraph.model.csv_files import column_named, headed_rows
from lakegraph.model.errors import BadInput

_HEADINGS = {
    **dict.fromkeys(("owner", "owners", "login", "user", "email", "e mail", "principal"), "owner"),
    **dict.fromkeys(("team", "teams", "team name"), "team"),
}


def teams_of_owners(content: bytes, source: str) -> tuple[tuple[str, str], ...]:
    """One wrong row refuses the file, as its owner's cost would go to another team."""
    teams: dict[str, tuple[str, int]] = {}
    for line, row in headed_rows(content, source, _HEADINGS, ("owner", "team")):
        owner, team = (" ".join(row.get(name, "").split()) for name in ("owner", "team"))
        if not (owner and team):
            raise BadInput(
                f"{source}, line {line} has no {'team' if owner else 'owner'}. Fill it in or remove it."
            )
        if [column_named(cell, _HEADINGS) for cell in (owner, team)] == ["owner", "team"]:
            continue  # Two files were joined.
        first, first_line = teams.setdefault(owner.casefold(), (team, line))
        if first.casefold() != team.casefold():
            raise BadInput(
                f"{source}, line {line} puts {owner} in {team}, and line {first_line} in {first}. Keep one."
            )
    if not teams:
        raise BadInput(f"{source} has no rows below its headings.")
    return tuple(sorted((owner, team) for owner, (team, _) in teams.items()))
