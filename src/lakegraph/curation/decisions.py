"""Confirming and rejecting suggestions. A decision keeps the whole suggestion, so it outlives its pass."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from pyoxigraph import NamedNode, Store

from lakegraph.curation.annotations import check_count
from lakegraph.curation.editing import Editor
from lakegraph.curation.subjects import having, key_of, locate, one_asset, subject_of, value_of
from lakegraph.insights.insight import CLASSES, Insight, Kind
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, literal, text
from lakegraph.store.user_state import Entry

KIND = "decision"
PERSON = "person"
Verdict = Literal["confirmed", "rejected"]

_KINDS = {term: kind for kind, term in CLASSES.items()}
_ID = re.compile(r"<?(?:urn:lakegraph:insight:)?([0-9a-f]{24})>?")
_REWORDED = ("description", "product")
_NOT_DETAILS = {
    *(TYPE, LG.isAbout, LG.suggests, LG.pointsTo, LG.confidence, LG.method, LG.reason),
    *(LG.decision, LG.isSetAside, LG.author, LG.updatedAt),
}


@dataclass(frozen=True)
class Decided:
    insight: str
    kind: str
    asset: str
    value: str
    decision: Verdict | None


def decide(editor: Editor, references: Sequence[str], verdict: Verdict | None) -> list[Decided]:
    """None takes a decision back. `editor.store` must have the decisions so far laid over it."""
    check_count(len(references))
    insights = [find_insight(editor.store, reference) for reference in references]
    _record(editor, insights, verdict)
    return [_decided(editor.store, insight, verdict) for insight in insights]


def _record(editor: Editor, insights: Sequence[Insight], verdict: Verdict | None) -> None:
    with editor.editing() as edit:
        earlier: dict[tuple[Kind, Term], list[tuple[Entry, Insight]]] = {}
        for entry, insight in _located(editor.store, edit.entries(KIND)):
            earlier.setdefault((insight.kind, insight.subject), []).append((entry, insight))
        for insight in insights:
            neighbours = earlier.setdefault((insight.kind, insight.subject), [])
            for entry, other in neighbours:
                both_confirmed = verdict == entry.body["verdict"] == "confirmed"
                if other.iri == insight.iri or _overrules(insight.target, other, both_confirmed):
                    edit.remove(KIND, entry.key)
            if verdict:
                body: dict[str, Any] = {**_body(editor.store, insight), "verdict": verdict}
                ends = [key_of(body[end]) for end in ("subject", "target") if end in body]
                key = hashed(KIND, insight.kind, insight.value, *ends)
                neighbours.append((edit.put(KIND, key, body), insight))


def find_insight(store: Store, reference: str) -> Insight:
    """By its IRI, or as KIND:ASSET, such as `sensitivity:shop.sales.customers.email`."""
    reference = reference.strip()
    if found := _ID.fullmatch(reference):
        if insight := read_insight(store, f"<urn:lakegraph:insight:{found[1]}>"):
            return insight
        raise UnknownName(f"There is no insight {reference}. `lakegraph query insights` lists them.")
    kind, _, asset = reference.partition(":")
    if kind.lower() not in CLASSES or not asset:
        raise BadInput(
            f"{reference[:80]!r} names no insight. Give its IRI, or KIND:ASSET, where KIND is one of "
            f"{', '.join(CLASSES)}."
        )
    about = [i for i in _about(store, one_asset(store, asset)) if i.kind == kind.lower()]
    standing = [i for i in about if not value_of(store, i.iri, "isSetAside")] or about
    if not standing:
        raise UnknownName(f"There is no {kind.lower()} insight about {asset}.")
    if len(standing) > 1:
        raise BadInput(
            f"{asset} has several. Name one by its IRI: {', '.join(i.iri[1:-1] for i in standing)}"
        )
    return standing[0]


def read_insight(store: Store, node: Term) -> Insight | None:
    facts = sorted(
        (str(quad.predicate), str(quad.object))
        for quad in store.quads_for_pattern(NamedNode(node[1:-1]), None, None)
    )
    kind = next((_KINDS[o] for p, o in facts if p == TYPE and o in _KINDS), None)
    if kind is None:
        return None
    if value_of(store, node, "method") == PERSON and not value_of(store, node, "decision"):
        raise BadInput(f"That is no suggestion: {value_of(store, node, 'reason')} Set it again to change it.")
    return Insight(
        kind=kind,
        subject=dict(facts)[LG.isAbout],
        value=value_of(store, node, "suggests") or "",
        confidence=float(value_of(store, node, "confidence") or 0),
        method=value_of(store, node, "method") or "",
        reason=value_of(store, node, "reason") or "",
        target=dict(facts).get(LG.pointsTo),
        details=tuple((p, o) for p, o in facts if p.startswith(LG[""][:-1]) and p not in _NOT_DETAILS),
    )


def decision_triples(store: Store, entries: Iterable[Entry]) -> Iterator[tuple[Kind, Triple]]:
    """`store` is a snapshot as it was built."""
    located = _located(store, entries)
    latest = {i.iri: (entry, i) for entry, i in located if not _is_outdated(store, entry, i)}
    confirmed = {iri for iri, (entry, _) in latest.items() if entry.body["verdict"] == "confirmed"}
    for node, (entry, insight) in latest.items():
        triples = [
            (node, LG.decision, text(entry.body["verdict"])),
            (node, LG.author, text(entry.author)),
            (node, LG.updatedAt, literal(datetime.fromisoformat(entry.updated_at))),
        ]
        if not value_of(store, node, "isAbout"):
            triples += stated(_as_set_by(insight, entry) if node in confirmed else insight)
        if node not in confirmed:
            triples.append((node, LG.isSetAside, TRUE))
        rivals = (other for other in _about(store, insight.subject) if other.kind == insight.kind)
        triples += [
            (rival.iri, LG.isSetAside, TRUE)
            for rival in rivals
            if rival.iri not in confirmed and _overrules(insight.target, rival, node in confirmed)
        ]
        yield from ((insight.kind, triple) for triple in triples)


def is_set_aside(store: Store, insight: Insight) -> bool:
    """`store` has the decisions laid over it. The insight may be one that an earlier scan suggested."""
    if value_of(store, insight.iri, "isAbout"):
        return bool(value_of(store, insight.iri, "isSetAside"))
    nodes = having(store, "isAbout", NamedNode(insight.subject[1:-1]))
    for node in (node for node in nodes if CLASSES[insight.kind] in _classes(store, node)):
        decision = value_of(store, node, "decision")
        is_confirmed = decision == "confirmed" or (not decision and value_of(store, node, "method") == PERSON)
        agrees = is_confirmed and value_of(store, node, "suggests") == insight.value
        target = (iri := value_of(store, node, "pointsTo")) and f"<{iri}>"
        if (decision or is_confirmed) and not agrees and _overrules(target, insight, is_confirmed):
            return True
    return False


def _classes(store: Store, node: Term) -> set[Term]:
    quads = store.quads_for_pattern(NamedNode(node[1:-1]), NamedNode(TYPE[1:-1]), None)
    return {str(quad.object) for quad in quads}


def _is_outdated(store: Store, entry: Entry, insight: Insight) -> bool:
    """An approval to archive holds only while the table is known to be unused."""
    is_approved = (insight.kind, insight.value, entry.body["verdict"]) == (
        "redundancy",
        "archive",
        "confirmed",
    )
    return is_approved and value_of(store, insight.subject, "useStatus") != "orphan"


def stated(insight: Insight) -> list[Triple]:
    """With the superclass that a build would have inferred."""
    return [(insight.iri, TYPE, LG.Insight), *insight.triples()]


def all_set_aside(store: Store, kind: Kind, subject: Term) -> list[Triple]:
    return [(other.iri, LG.isSetAside, TRUE) for other in _about(store, subject) if other.kind == kind]


def confirmations(store: Store, entries: Iterable[Entry], kind: Kind) -> dict[Term, Entry]:
    """By the table or column that they are about."""
    located = _located(store, entries)
    return {
        i.subject: entry for entry, i in located if i.kind == kind and entry.body["verdict"] == "confirmed"
    }


def _as_set_by(insight: Insight, entry: Entry) -> Insight:
    reason = f"{entry.author} confirmed it on {entry.updated_at[:10]}. This scan does not suggest it."
    return replace(
        insight, method=PERSON, confidence=1, reason=insight.reason if insight.method == PERSON else reason
    )


def _overrules(target: Term | None, other: Insight, is_confirmed: bool) -> bool:
    """Whether a decision on an insight that points to `target` sets aside another of its kind and subject.

    What was rejected does not come back in new words.
    """
    if other.kind == "redundancy":
        return target == other.target
    return is_confirmed or other.kind in _REWORDED


def _about(store: Store, subject: Term) -> list[Insight]:
    nodes = having(store, "isAbout", NamedNode(subject[1:-1]))
    return [insight for node in nodes if (insight := read_insight(store, node))]


def _body(store: Store, insight: Insight) -> dict[str, Any]:
    plain = {name: getattr(insight, name) for name in ("kind", "value", "confidence", "method", "reason")}
    ends = {"subject": insight.subject, **({"target": insight.target} if insight.target else {})}
    return plain | {"details": insight.details} | {end: subject_of(store, node) for end, node in ends.items()}


def _located(store: Store, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Insight]]:
    """Those whose table or column is gone wait for it to come back."""
    for entry in entries:
        body = entry.body
        ends = {end: locate(store, body[end]) for end in ("subject", "target") if end in body}
        if (subject := ends["subject"]) and all(ends.values()):
            plain = (body[name] for name in ("value", "confidence", "method", "reason"))
            value, confidence, method, reason = plain
            details = tuple((predicate, term) for predicate, term in body["details"])
            yield (
                entry,
                Insight(
                    body["kind"], subject, value, confidence, method, reason, ends.get("target"), details
                ),
            )


def _decided(store: Store, insight: Insight, verdict: Verdict | None) -> Decided:
    asset = subject_of(store, insight.subject)["name"]
    value = insight.value or (subject_of(store, insight.target)["name"] if insight.target else "")
    return Decided(insight.iri[1:-1], insight.kind, asset, value, verdict)
