"""Lattice's annotations. They are the same ones as those of `/api/v1/annotations`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Response
from pydantic import BaseModel, Field

from lakegraph.curation.annotations import LONGEST_NOTE, MOST_AT_ONCE, MOST_TAGS, AnnotationEdit
from lakegraph.model.errors import BadInput, CannotSave, NoSnapshot, UnknownName
from lakegraph.predecessors.lattice.annotations import KeyedAnnotations, NodeAnnotation, TagStyle, tag_styles
from lakegraph.predecessors.lattice.routes.estate import LatestAnswers
from lakegraph.predecessors.lattice.routes.routing import lattice_routes
from lakegraph.server.routes.access import EDITOR, Author
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service
from lakegraph.store.user_state import UserState

_LONGEST_FQN = 500
FqnInPath = Annotated[str, Path(min_length=1, max_length=_LONGEST_FQN)]


class TagsAndNote(BaseModel):
    tags: list[Annotated[str, Field(max_length=200)]] = Field(default=[], max_length=MOST_TAGS)
    note: str = Field(default="", max_length=LONGEST_NOTE)


class TagsAndNoteForMany(TagsAndNote):
    fqns: list[Annotated[str, Field(min_length=1, max_length=_LONGEST_FQN)]] = Field(
        min_length=1, max_length=MOST_AT_ONCE
    )


@dataclass(frozen=True)
class NodeAnnotations:
    available: bool
    annotations: dict[str, NodeAnnotation]
    all_tags: list[str]
    tag_config: dict[str, TagStyle]


@dataclass(frozen=True)
class NoAnnotations(NodeAnnotations):
    error: str


@dataclass(frozen=True)
class AffectedCount:
    affected: int


def router(service: Service, latest: LatestAnswers) -> APIRouter:
    routes = lattice_routes()

    def keyed() -> KeyedAnnotations:
        estate, store = latest.now()
        return KeyedAnnotations(store, estate.graph, UserState(service.workspace()))

    def changed(author: str, fqns: Sequence[str], change: AnnotationEdit) -> dict[str, NodeAnnotation]:
        annotations, editor = keyed(), service.editor(author)
        try:
            return annotations.change(editor, fqns, change)
        except CannotSave:
            raise
        except BadInput as error:
            raise HTTPException(422, str(error)) from None

    @routes.get("/annotations", summary="All annotations, by fqn")
    @queued("answer")
    def get_node_annotations() -> NoAnnotations | NodeAnnotations:
        try:
            found = keyed().all()
        except (NoSnapshot, CannotSave) as error:
            return NoAnnotations(False, {}, [], {}, str(error))
        styles = tag_styles(tag for each in found.values() for tag in each.tags)
        return NodeAnnotations(True, found, list(styles), styles)

    @routes.post("/annotations/bulk", summary="Add tags and a line of note to many", openapi_extra=EDITOR)
    def annotate_nodes(body: TagsAndNoteForMany, author: Author) -> AffectedCount:
        return AffectedCount(len(changed(author, body.fqns, AnnotationEdit(body.tags, body.note))))

    @routes.post(
        "/annotations/{fqn:path}",
        summary="Replace an annotation",
        response_model=NodeAnnotation,
        responses={204: {"description": "Tags and note were empty, so it was deleted."}},
        openapi_extra=EDITOR,
    )
    def annotate_node(fqn: FqnInPath, body: TagsAndNote, author: Author) -> NodeAnnotation | Response:
        left = changed(
            author, [fqn], AnnotationEdit(body.tags, body.note, replaces_tags=True, replaces_note=True)
        )
        return next(iter(left.values())) if left else Response(status_code=204)

    @routes.delete(
        "/annotations/{fqn:path}", summary="Delete an annotation", status_code=204, openapi_extra=EDITOR
    )
    def delete_node_annotation(fqn: FqnInPath, author: Author) -> None:
        if not keyed().has(fqn):
            raise UnknownName(f"{fqn!r} has no annotation.")
        changed(author, [fqn], AnnotationEdit(replaces_tags=True, replaces_note=True))

    return routes
