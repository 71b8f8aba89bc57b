"""`/api/v1/views`."""

from fastapi import APIRouter

from lakegraph.curation.saved_views import CanvasView, SavedView, delete_view, save_view, saved_views
from lakegraph.server.routes.access import EDITOR, Author
from lakegraph.server.state.service import Service
from lakegraph.store.user_state import UserState


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1/views", tags=["What people say"])

    @routes.get("", summary="The canvas's saved views")
    def list_views() -> list[SavedView]:
        return saved_views(UserState(service.workspace()))

    @routes.post("", summary="Save a view of the canvas, or rename it", openapi_extra=EDITOR)
    def post_view(body: CanvasView, author: Author) -> SavedView:
        return save_view(service.editor(author).state, author, body)

    @routes.delete("/{id}", summary="Delete a saved view", status_code=204, openapi_extra=EDITOR)
    def remove_view(id: str, author: Author) -> None:
        delete_view(service.editor(author).state, author, id)

    return routes
