"""The note on the scorecard."""

from lakegraph.model.errors import BadInput
from lakegraph.store.user_state import UserState

_KIND, _KEY = "note", "scorecard"
_LONGEST = 20_000


def scorecard_note(state: UserState) -> tuple[str, str] | None:
    """Its text, and when it was written."""
    entry = state.get(_KIND, _KEY)
    return entry and (entry.body["text"], entry.updated_at)


def set_scorecard_note(state: UserState, author: str, text: str) -> None:
    """A blank text removes it."""
    if len(text) > _LONGEST:
        raise BadInput(f"The note has {len(text):,} characters; the limit is {_LONGEST:,}.")
    with state.editing(author) as edit:
        edit.put(_KIND, _KEY, {"text": text} if text.strip() else {})
