"""Saved views of the canvas. Each says what to draw and holds no data, so it outlasts any scan."""

import hashlib
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from lakegraph.model.errors import BadInput, Conflict, UnknownName
from lakegraph.store.user_state import Entry, UserState

KIND, _FORMAT = "view", 1
_MOST_VIEWS = 500


class Spot(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    x: float
    y: float


class Camera(Spot):
    zoom: float = Field(gt=0)


class CanvasView(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(default="", max_length=100, description="Without one, it is named by what it shows.")
    query: str = Field(max_length=20_000, description="The query of the canvas's address.")
    moved: dict[str, Spot] = Field(default={}, max_length=5_000, description="Dragged assets, by IRI.")
    camera: Camera | None = None


@dataclass(frozen=True)
class SavedView:
    id: str
    name: str
    query: str
    moved: dict[str, Spot]
    camera: Camera | None
    author: str
    updated_at: str


def saved_views(state: UserState) -> list[SavedView]:
    """The newest first."""
    return [_listed(entry) for entry in reversed(state.entries(KIND))]


def save_view(state: UserState, author: str, view: CanvasView) -> SavedView:
    """A view is known by its picture, so none replaces another, and to save it again is only to rename it."""
    view = view.model_copy(update={"moved": dict(sorted(view.moved.items())), "name": view.name.strip()})
    key = hashlib.sha256(ascii(view.model_dump(exclude={"name"})).encode()).hexdigest()[:16]
    with state.editing(author) as edit:
        earlier = edit.get(KIND, key)
        if earlier and not view.name:
            return _listed(earlier)
        if not earlier and len(edit.entries(KIND)) >= _MOST_VIEWS:
            raise Conflict(f"There are {_MOST_VIEWS} saved views, which is the limit. Delete one first.")
        edit.put(KIND, key, {"format": _FORMAT, **view.model_dump()})
        return _listed(edit.changes[KIND, key])


def delete_view(state: UserState, author: str, id_: str) -> None:
    with state.editing(author) as edit:
        if not edit.get(KIND, id_):
            raise UnknownName(f"No saved view has the id {id_!r}. Someone may have deleted it already.")
        edit.remove(KIND, id_)


def _listed(entry: Entry) -> SavedView:
    body = dict(entry.body)
    if (format_ := body.pop("format")) > _FORMAT:
        raise BadInput(
            f"A saved view has format {format_}, and this lakegraph reads up to {_FORMAT}. Upgrade lakegraph."
        )
    return SavedView(entry.key, **dict(CanvasView(**body)), author=entry.author, updated_at=entry.updated_at)
