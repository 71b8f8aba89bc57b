"""What people say of the scorecard: its note, and the dimensions that the workspace leaves out."""

from collections.abc import Collection

from lakegraph.model.errors import BadInput, Conflict
from lakegraph.store.user_state import UserState

_KIND, _KEY = "note", "scorecard"
_LONGEST = 20_000
_WITHOUT, _WITHOUT_FORMAT = ("scorecard", "without"), 1
OVERTAKEN = "Someone changed the note meanwhile, so nothing was saved. Read theirs, and save again."


def scorecard_note(state: UserState) -> tuple[str, str] | None:
    """Its text, and when it was written."""
    entry = state.get(_KIND, _KEY)
    return entry and (entry.body["text"], entry.updated_at)


def set_scorecard_note(state: UserState, author: str, text: str, replaces: str | None = None) -> None:
    """A blank text removes it. `replaces` is the note that the author saw."""
    if len(text) > _LONGEST:
        raise BadInput(f"The note has {len(text):,} characters; the limit is {_LONGEST:,}.")
    with state.editing(author) as edit:
        now = edit.get(_KIND, _KEY)
        if replaces is not None and (now.body["text"] if now else "") not in (replaces, text):
            raise Conflict(OVERTAKEN)
        edit.put(_KIND, _KEY, {"text": text} if text.strip() else {})


def dimensions_left_out(state: UserState) -> list[str]:
    if not (entry := state.get(*_WITHOUT)):
        return []
    if entry.body["format"] > _WITHOUT_FORMAT:
        raise BadInput("A newer lakegraph chose the scorecard's dimensions. Upgrade, or choose them again.")
    return list(entry.body["dimensions"])


def leave_out_dimensions(state: UserState, author: str, keys: Collection[str]) -> None:
    with state.editing(author) as edit:
        edit.put(*_WITHOUT, {"format": _WITHOUT_FORMAT, "dimensions": sorted(keys)} if keys else {})
