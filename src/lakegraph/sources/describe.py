"""The triples that all kinds of asset and edge have in common."""

from collections.abc import Iterable, Iterator

from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TYPE, Term, Triple, text


def identify(asset: Term, kind: str, name: str) -> Iterator[Triple]:
    yield asset, TYPE, LG[kind]
    yield asset, LG.kind, text(kind)
    yield asset, LG.name, text(name)


def edge(start: Term, predicate: Term, end: Term, origin: str = "declared") -> Iterator[Triple]:
    yield from evidenced(hashed("evidence", start, predicate, end, origin), start, predicate, end, origin)


def evidenced(evidence: Term, start: Term, predicate: Term, end: Term, origin: str) -> Iterator[Triple]:
    yield start, predicate, end
    yield evidence, TYPE, LG.Evidence
    yield evidence, LG["from"], start
    yield evidence, LG.edge, predicate
    yield evidence, LG.to, end
    yield evidence, LG.origin, text(origin)


def doubt_triples(assets: Iterable[Term], way: Term, doubt: str, step: str) -> Iterator[Triple]:
    check = hashed("use-check", doubt, step)
    yield check, TYPE, LG.UseCheck
    yield check, LG.way, way
    yield check, LG.doubt, text(doubt)
    yield check, LG.step, text(step)
    yield from ((asset, LG.hasDoubt, check) for asset in assets)


def gap_triples(asset: Term, source: str, kind: str, reason: str) -> Iterator[Triple]:
    gap = hashed("gap", asset, source, reason)
    yield asset, LG.hasGap, gap
    yield gap, TYPE, LG.Gap
    yield gap, LG.source, text(source)
    yield gap, LG.gapKind, text(kind)
    yield gap, LG.reason, text(reason)
