"""Annotations under Lattice's key: the fqn of a node, which assets of two types may share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.answers.canvas.node_types import NODE_TYPES
from lakegraph.curation.annotations import KIND, Annotation, AnnotationEdit, annotations, apply_changes
from lakegraph.curation.editing import Editor
from lakegraph.curation.subjects import Subject, by_any_name, subject_of
from lakegraph.predecessors.lattice.graph import LatticeGraph
from lakegraph.store.user_state import UserState

_BUILT_IN_TAGS = {
    "critical": "red",
    "pii": "coral",
    "needs-migration": "amber",
    "under-review": "purple",
    "deprecated": "gray",
    "verified": "green",
}


@dataclass(frozen=True)
class NodeAnnotation:
    fqn: str
    tags: list[str]
    note: str
    created: str
    updated: str


@dataclass(frozen=True)
class TagStyle:
    color: str
    priority: int


def tag_styles(used: Iterable[str]) -> dict[str, TagStyle]:
    styles = {tag: TagStyle(color, place) for place, (tag, color) in enumerate(_BUILT_IN_TAGS.items(), 1)}
    return styles | {tag: TagStyle("teal", 99) for tag in sorted(set(used) - styles.keys())}


class KeyedAnnotations:
    def __init__(self, store: Store, graph: LatticeGraph, state: UserState) -> None:
        self._store, self._graph = store, graph
        self._by_key: dict[str, list[Annotation]] = defaultdict(list)
        for each in annotations(store, state.entries(KIND)):
            self._by_key[self._key(each.iri, each.asset)].append(each)

    def all(self) -> dict[str, NodeAnnotation]:
        return {key: _merged(key, annotated) for key, annotated in self._by_key.items()}

    def has(self, fqn: str) -> bool:
        return self._find(fqn)[0] in self._by_key

    def change(
        self, editor: Editor, fqns: Sequence[str], change: AnnotationEdit
    ) -> dict[str, NodeAnnotation]:
        """Returns those that are left with something."""
        found = dict(map(self._find, fqns))
        changes = [(subject, change) for subjects in found.values() for subject in subjects]
        left = defaultdict(list)
        for each in apply_changes(editor, changes):
            left[self._key(each.iri, each.asset)].append(each)
        return {key: _merged(key, annotated) for key, annotated in left.items()}

    def _find(self, fqn: str) -> tuple[str, list[Subject]]:
        """What is annotated under this key, or else the asset that has it, or else the bare name."""
        iri = self._graph.iri_by_fqn.get(fqn)
        if not iri and fqn not in self._by_key and (node := by_any_name(self._store, fqn)):
            iri = node[1:-1]
        subject = self._subject(iri, fqn)
        key = self._key(iri, subject["name"])
        return key, [self._subject(each.iri, each.asset) for each in self._by_key.get(key, ())] or [subject]

    def _subject(self, iri: str | None, name: str) -> Subject:
        return subject_of(self._store, f"<{iri}>") if iri else Subject(name=name)

    def _key(self, iri: str | None, name: str) -> str:
        if iri in self._graph.by_iri:
            return str(self._graph.by_iri[iri]["fqn"])
        # A job that is gone is still remembered as Job:7.
        kind, _, key = name.partition(":")
        return key if key and kind in NODE_TYPES else name


def _merged(key: str, annotated: Sequence[Annotation]) -> NodeAnnotation:
    return NodeAnnotation(
        fqn=key,
        tags=list(dict.fromkeys(tag for each in annotated for tag in each.tags)),
        note="\n".join(dict.fromkeys(each.note for each in annotated if each.note)),
        created=min(each.created for each in annotated),
        updated=max(each.updated for each in annotated),
    )
