"""`/api/v1/views`."""

import shutil
from pathlib import Path

import pytest

from lakegraph.curation import saved_views as module
from lakegraph.curation.saved_views import CanvasView, save_view, saved_views
from lakegraph.model.errors import BadInput, Conflict
from lakegraph.simulator import Estate, Simulator
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore
from tests.support.scanning import Workspace
from tests.support.served_shop import answer, served

VIEWS = "/api/v1/views"
TOKENS = {"viewer_token": "the-secret-of-a-viewer", "editor_token": "the-secret-of-an-editor"}
VIEWER, EDITOR = ({"Authorization": f"Bearer {token}"} for token in TOKENS.values())
DRAGGED = {"query": "q=a", "moved": {"urn:x": {"x": 1, "y": 2}}, "camera": {"x": 3, "y": 4, "zoom": 0.5}}


def test_an_editor_saves_a_view_that_a_viewer_sees_after_the_next_scan(tmp_path):
    estate = Estate()
    estate.table("c.s.t")
    with Simulator(estate) as simulator:
        (workspace := Workspace(simulator, tmp_path)).scan(shallow=True)
        with served(workspace, **TOKENS) as http:
            assert http.post(VIEWS, json=DRAGGED, headers=VIEWER).status_code == 403
            for bad in ({"camera": {"x": 0, "y": 0, "zoom": 0}}, {"nmae": "x"}, {"name": "x" * 101}):
                assert http.post(VIEWS, json=DRAGGED | bad, headers=EDITOR).status_code == 400
            saved = answer(http.post(VIEWS, json=DRAGGED | {"name": " Mine "}, headers=EDITOR))
            workspace.scan(shallow=True)

            assert answer(http.get(VIEWS, headers=VIEWER)) == [saved]
            assert saved.items() >= (DRAGGED | {"name": "Mine"}).items()
            callers = (VIEWER, EDITOR, EDITOR)
            deleted = [http.delete(f"{VIEWS}/{saved['id']}", headers=who).status_code for who in callers]
            assert deleted == [403, 204, 404]


@pytest.mark.parametrize("format_", ["1", "2"])
def test_in_state_of_any_format_no_view_replaces_another(format_, tmp_path):
    [kept] = (Path(__file__).parents[1] / "formats" / format_).glob("data/workspaces/*")
    shutil.copy(kept / "user.sqlite", tmp_path)
    state = UserState(WorkspaceStore(tmp_path))
    assert saved_views(state) == []

    save_view(state, "ann", CanvasView(query="q=a", name="Plain"))
    save_view(state, "bob", CanvasView(**DRAGGED))
    save_view(state, "bob", CanvasView(query="q=a"))
    save_view(state, "ann", CanvasView(**DRAGGED, name="Dragged"))

    assert [(view.name, view.author) for view in saved_views(state)] == [("Dragged", "ann"), ("Plain", "ann")]


def test_a_view_past_the_limit_or_of_a_later_format_is_refused(tmp_path, monkeypatch):
    state = UserState(WorkspaceStore(tmp_path))
    monkeypatch.setattr(module, "_MOST_VIEWS", 1)
    save_view(state, "ann", CanvasView(query=""))
    with pytest.raises(Conflict, match="Delete one first"):
        save_view(state, "ann", CanvasView(query="q=a"))

    with state.editing("ann") as edit:
        edit.put("view", "later", {"format": 2, "address": "q=b"})
    with pytest.raises(BadInput, match="Upgrade lakegraph"):
        saved_views(state)
