"""Tags and a note for an asset or column. They are lakegraph's own, and never reach the workspace."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from pyoxigraph import Store

from lakegraph.curation.editing import Editor
from lakegraph.curation.notes import OVERTAKEN
from lakegraph.curation.subjects import Subject, as_it_is_now, key_of, locate, one_asset, subject_of
from lakegraph.model.errors import BadInput, Conflict, UnknownName
from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TYPE, Term, Triple, literal, text
from lakegraph.store.user_state import Edit, Entry

KIND = "annotation"
MOST_TAGS = 20
LONGEST_NOTE = 2_000
LONGEST_NAME = 1_024
MOST_AT_ONCE = 5_000
_TAG = re.compile(r"[a-z0-9][a-z0-9-]{0,49}")


@dataclass(frozen=True)
class Annotation:
    asset: str
    # None while the graph lacks the asset. The annotation is kept until it is back.
    iri: str | None
    tags: list[str]
    note: str
    author: str
    created: str
    updated: str


@dataclass(frozen=True)
class AnnotationEdit:
    """Tags are added and the note goes on a new line, unless they replace what is there."""

    tags: Sequence[str] = ()
    note: str = ""
    untag: Sequence[str] = ()
    replaces_tags: bool = False
    replaces_note: bool = False
    # The note that the author saw. If there is another by now, the edit is refused.
    old_note: str | None = None

    @cached_property
    def added(self) -> list[str]:
        """Cleaned once, as one change may be for thousands of assets."""
        return [tag for tag in dict.fromkeys(map(clean_tag, self.tags)) if tag not in self.removed]

    @cached_property
    def removed(self) -> set[str]:
        return set(map(clean_tag, self.untag))


@dataclass(frozen=True)
class _Found:
    """Several entries come to name one asset when a table takes the name of one that was dropped."""

    node: Term | None
    subject: Subject
    entries: list[Entry]

    def annotation(self) -> Annotation:
        bodies = [entry.body for entry in self.entries]
        return Annotation(
            asset=self.subject["name"],
            iri=self.node and self.node[1:-1],
            tags=list(dict.fromkeys(tag for body in bodies for tag in body["tags"])),
            note="\n".join(dict.fromkeys(body["note"] for body in bodies if body["note"])),
            author=self.entries[-1].author,
            created=min(body["created"] for body in bodies),
            updated=self.entries[-1].updated_at,
        )


def annotations(store: Store, entries: Iterable[Entry]) -> list[Annotation]:
    return sorted((found.annotation() for found in _by_asset(store, entries).values()), key=lambda a: a.asset)


def annotate(editor: Editor, references: Sequence[str], change: AnnotationEdit) -> list[Annotation]:
    """All of them or, if one name is wrong, none. Returns those that are left with something."""
    check_count(len(references))
    known = {a.asset for a in annotations(editor.store, editor.state.entries(KIND)) if a.iri is None}
    subjects = {key_of(s): s for s in (_named(editor.store, reference, known) for reference in references)}
    return apply_changes(editor, [(subject, change) for subject in subjects.values()])


def apply_changes(editor: Editor, changes: Sequence[tuple[Subject, AnnotationEdit]]) -> list[Annotation]:
    with editor.editing() as edit:
        existing = _by_asset(editor.store, edit.entries(KIND))
        touched = {}
        for subject, change in changes:
            node = locate(editor.store, subject)
            place = node or subject["name"]
            found = existing.get(place) or _Found(node, subject, [])
            touched[place] = existing[place] = _changed(edit, found, change)
    return [found.annotation() for found in touched.values() if found.entries]


def check_count(count: int) -> None:
    if not 1 <= count <= MOST_AT_ONCE:
        raise BadInput(f"Name 1 to {MOST_AT_ONCE:,} assets at a time, not {count:,}.")


def clean_tag(typed: str) -> str:
    tag = "-".join(typed.lower().split())
    if not _TAG.fullmatch(tag):
        raise BadInput(
            f"{typed[:60]!r} is no tag. A tag has up to 50 letters (a-z), digits and hyphens, "
            "and starts with a letter or a digit."
        )
    return tag


def annotation_triples(store: Store, entries: Iterable[Entry]) -> Iterator[Triple]:
    for place, found in _by_asset(store, entries).items():
        annotation, node = found.annotation(), hashed("annotation", place)
        yield node, TYPE, LG.Annotation
        yield node, LG.assetName, text(annotation.asset)
        if found.node:
            yield found.node, LG.hasAnnotation, node
        for tag in annotation.tags:
            yield node, LG.annotationTag, text(tag)
        if annotation.note:
            yield node, LG.note, text(annotation.note)
        yield node, LG.author, text(annotation.author)
        yield node, LG.createdAt, literal(datetime.fromisoformat(annotation.created))
        yield node, LG.updatedAt, literal(datetime.fromisoformat(annotation.updated))


def _named(store: Store, reference: str, annotated_but_gone: set[str]) -> Subject:
    if len(reference) > LONGEST_NAME:
        raise BadInput(f"An asset's name has at most {LONGEST_NAME:,} characters.")
    try:
        return subject_of(store, one_asset(store, reference))
    except UnknownName:
        if reference not in annotated_but_gone:
            raise
        return Subject(name=reference)


def _by_asset(store: Store, entries: Iterable[Entry]) -> dict[str, _Found]:
    by_place: dict[str, _Found] = {}
    for entry in entries:
        node = locate(store, entry.body["subject"])
        subject = subject_of(store, node) if node else as_it_is_now(store, entry.body["subject"])
        by_place.setdefault(node or subject["name"], _Found(node, subject, [])).entries.append(entry)
    return by_place


def _changed(edit: Edit, found: _Found, change: AnnotationEdit) -> _Found:
    old = found.annotation() if found.entries else None
    old_tags, old_note = (old.tags, old.note) if old else ([], "")
    kept = [] if change.replaces_tags else [tag for tag in old_tags if tag not in change.removed]
    tags = list(dict.fromkeys([*kept, *change.added]))
    note = change.note.replace("\r\n", "\n").strip()
    if change.old_note is not None and old_note not in (change.old_note, note):
        raise Conflict(OVERTAKEN)
    if not change.replaces_note:
        # Sending the same line twice, as a retry or a second import does, adds it once.
        note = old_note if f"\n{note}\n" in f"\n{old_note}\n" else f"{old_note}\n{note}".strip()
    name = found.subject["name"]
    if len(tags) > MOST_TAGS:
        raise BadInput(f"{name} would have {len(tags)} tags, and {MOST_TAGS} is the limit.")
    if len(note) > LONGEST_NOTE and note != old_note:
        raise BadInput(
            f"The note on {name} would have {len(note):,} characters; the limit is {LONGEST_NOTE:,}."
        )
    if old and (set(tags), note) == (set(old_tags), old_note):
        return found
    for entry in found.entries:
        edit.remove(KIND, entry.key)
    if not tags and not note:
        return _Found(found.node, found.subject, [])
    body = {"subject": found.subject, "tags": tags, "note": note, "created": old.created if old else edit.now}
    return _Found(found.node, found.subject, [edit.put(KIND, key_of(found.subject), body)])
