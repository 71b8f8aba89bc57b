"""Drafts, each of one value. Making, listing and discarding them needs no network."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyoxigraph import Store

from lakegraph.actions.writeback import log
from lakegraph.actions.writeback.changes import WantedChange
from lakegraph.actions.writeback.known import KnownValues, place_of, target_of
from lakegraph.actions.writeback.statements import Field, Target, statement
from lakegraph.curation.decisions import is_set_aside
from lakegraph.curation.editing import Editor
from lakegraph.curation.subjects import Subject, holder_of, locate, subject_of, value_of
from lakegraph.insights.insight import Insight
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.vocab import Term
from lakegraph.store.user_state import Edit, Entry

KIND = "draft"
RECREATED = "It was dropped and created again since the draft. Discard the draft, scan, and draft it anew."
REJECTED = "Its insight was rejected or replaced since the draft. Discard the draft, or confirm the insight."


@dataclass(frozen=True)
class Draft:
    id: str
    asset: str
    # None while the graph lacks the asset.
    iri: str | None
    field: Field
    key: str | None
    before: str | None
    # If not, no scan read it, and any value that the workspace has is a conflict.
    before_is_known: bool
    after: str | None
    sql: str
    insight: str | None
    reverts: str | None
    warning: str | None
    author: str
    created: str


def drafts(store: Store, entries: Sequence[Entry]) -> list[Draft]:
    """In the order of publishing. Owners go last, as a new owner may end our right to change the rest."""
    ordered = sorted(entries, key=lambda entry: (entry.body["field"] == "owner", *_depth_first(entry)))
    return [described(store, entry) for entry in ordered]


def described(store: Store, entry: Entry) -> Draft:
    body = entry.body
    subject, target = where(store, body)
    warning = None
    if not (node := _found(store, body["subject"])):
        warning = "The last scan did not find it."
    elif subject_of(store, node).get("id") != body["subject"].get("id"):
        warning = RECREATED
    elif is_from_rejected_insight(store, body):
        warning = REJECTED
    return Draft(
        id=entry.key,
        asset=subject["name"],
        iri=node and node[1:-1],
        sql=statement(target, body["field"], body["key"], body["after"]),
        warning=warning,
        author=entry.author,
        created=entry.updated_at,
        **{n: body[n] for n in ("field", "key", "before", "before_is_known", "after", "insight", "reverts")},
    )


def where(store: Store, body: dict[str, Any]) -> tuple[Subject, Target]:
    """Under today's name. A name that another object has taken, or that SQL cannot spell, is not followed."""
    subject, node = body["subject"], _found(store, body["subject"])
    if node and (now := subject_of(store, node)).get("id") == subject.get("id") and "${" not in now["name"]:
        return now, target_of(store, node)
    kind, name, column = body["target"]
    return subject, Target(kind, tuple(name), column)


def is_from_rejected_insight(store: Store, body: dict[str, Any]) -> bool:
    if not (origin := body.get("suggestion")):
        return bool(body["insight"] and value_of(store, f"<{body['insight']}>", "isSetAside"))
    # An insight's IRI changes with its table's name.
    about = locate(store, origin["subject"])
    return bool(about and is_set_aside(store, Insight(origin["kind"], about, origin["value"], 0, "", "")))


def draft(editor: Editor, changes: Sequence[WantedChange]) -> list[Draft]:
    """All of them or none."""
    with editor.editing() as edit:
        known, bodies = KnownValues(editor.store, edit.entries(log.KIND)), []
        for change in changes:
            subject, target = subject_of(editor.store, change.node), target_of(editor.store, change.node)
            before, is_known = known.value(subject, change.field, change.key)
            bodies.append(
                {"subject": subject, "target": (target.kind, target.name, target.column)}
                | {"field": change.field, "key": change.key, "before": before, "before_is_known": is_known}
                | {"after": change.value, "reverts": None}
                | _origin(editor.store, change.insight)
            )
        return drafts(editor.store, _put(edit, bodies))


def revert(editor: Editor, log_id: str) -> list[Draft]:
    with editor.editing() as edit:
        if not (entry := edit.get(log.KIND, log_id)):
            raise UnknownName(f"The log has no entry {log_id[:40]!r}. `lakegraph writeback log` lists them.")
        done = entry.body
        if done["outcome"] not in log.REVERTIBLE:
            raise BadInput(f"That attempt changed nothing: its outcome is {done['outcome']}.")
        if done["field"] == "owner" and not done["found"]:
            raise BadInput("It had no owner before, and an owner cannot be removed.")
        body = {name: done[name] for name in ("subject", "target", "field", "key")}
        body |= {"before": done["after"], "before_is_known": True, "after": done["found"]}
        return drafts(editor.store, _put(edit, [body | {"insight": None, "reverts": log_id}]))


def discard(editor: Editor, ids: Sequence[str]) -> None:
    with editor.editing() as edit:
        for entry in named(edit.entries(KIND), ids):
            edit.remove(KIND, entry.key)


def named(entries: Sequence[Entry], ids: Sequence[str]) -> list[Entry]:
    by_id = {entry.key: entry for entry in entries}
    if (missing := next((each for each in ids if each not in by_id), None)) is not None:
        raise UnknownName(
            f"There is no draft {missing[:40]!r}. It may have been published, replaced or discarded; "
            "`lakegraph writeback list` has those that are left."
        )
    return [by_id[each] for each in dict.fromkeys(ids)]


def _origin(store: Store, insight: Insight | None) -> dict[str, Any]:
    if not insight:
        return {"insight": None}
    suggestion = {"kind": insight.kind, "value": insight.value, "subject": subject_of(store, insight.subject)}
    return {"insight": insight.iri[1:-1], "suggestion": suggestion}


def _found(store: Store, subject: Subject) -> Term | None:
    """A dropped table that lineage still names is in the graph as a stub."""
    node = locate(store, subject)
    return None if not node or value_of(store, holder_of(node)[0], "stub") else node


def _put(edit: Edit, bodies: Sequence[dict[str, Any]]) -> list[Entry]:
    """One that replaces another gets a new id, so that an id always stands for what was previewed."""
    by_place = {place_of(body): body for body in bodies}
    for entry in edit.entries(KIND):
        if place_of(entry.body) in by_place:
            edit.remove(KIND, entry.key)
    return [edit.put(KIND, secrets.token_hex(6), body) for body in by_place.values()]


def _depth_first(entry: Entry) -> tuple[int, bool, str]:
    """A table's owner before its schema's, and a tag's removal before one that may need its room."""
    body = entry.body
    depth = len(body["target"][1]) if body["field"] == "owner" else 0
    return -depth, (body["field"], body["after"]) != ("tag", None), entry.updated_at
