"""Checking and completing what an outside source's mapping yields, since a slip there could hide a use."""

from collections.abc import Iterable, Iterator, Sequence

from lakegraph.model.iris import Ref, parse
from lakegraph.model.kinds import iri_word, kinds_by_word, kinds_of
from lakegraph.model.names import did_you_mean
from lakegraph.model.ontology import defined_terms, lineage_of, stated
from lakegraph.model.vocab import LG, PREFIXES, TYPE, Term, Triple, is_iri, is_term, text, url
from lakegraph.sources.describe import edge, identify
from lakegraph.sources.failure import Failure
from lakegraph.sources.mentions import Mentions
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_LG = f"<{PREFIXES['lg']}"


def description(asset: Term, kind: str, record: Record, context: Context) -> Iterator[Triple]:
    """From the fields that any record of an asset may have: `name`, `comment`, `owner` and `url`."""
    yield from identify(asset, kind, str(record.get("name") or record["key"][-1]))
    yield asset, LG.id, text("/".join(record["key"]))
    if comment := str(record.get("comment") or "").strip():
        yield asset, LG.comment, text(comment)
    if owner := record.get("owner"):
        yield asset, LG.isOwnedBy, context.iris.principal(str(owner))
        yield asset, LG.ownerBasis, text("declared")
    if str(record.get("url")).startswith(("https://", "http://")):
        yield asset, LG.consoleUrl, url(record["url"])


def vetted(triples: Sequence[Triple], *, sees_use: bool) -> Iterator[Triple]:
    """With evidence for each edge, without which nothing would depend on its end."""
    for subject, predicate, value in triples:
        if not (is_iri(subject) and is_iri(predicate) and is_term(value)):
            raise Failure("failed", "it gave something that is no RDF term: wrap plain values in literal()")
        yield subject, predicate, value
        edges = _edges_meant_by(predicate)
        if sees_use and not edges and _is_asset(subject) and _is_asset(value):
            _check_link(subject, predicate, value)
        for name in edges:
            if not (_is_asset(subject) and _is_asset(value)):
                raise Failure("failed", f"lg:{name} must join what context.asset() and context.table() give")
            _check_direction(subject, name)
            yield from edge(subject, LG[name], value)
        if predicate == LG.kind:
            if value.strip('"') not in kinds_of() or not _is_asset(subject) or not parse(subject).imported_by:
                raise Failure(
                    "failed", "it gives a kind that is not defined, or to an asset that is not its own"
                )
            yield subject, TYPE, LG.Imported
    (mentions := Mentions()).watch(triples)
    if not all(
        _is_asset(iri) or iri.startswith("<urn:lakegraph:principal:") for iri in mentions.undescribed()
    ):
        raise Failure("failed", "it links to something that is no asset and no principal")


def linked_assets(triples: Iterable[Triple]) -> Iterator[Ref]:
    return (parse(value) for _, predicate, value in triples if predicate in (LG["from"], LG.to))


def _edges_meant_by(predicate: Term) -> list[str]:
    """A property in another namespace may be a subproperty of one of ours too."""
    name = predicate[1:-1].removeprefix(PREFIXES["lg"])
    if predicate.startswith(_LG) and name not in defined_terms():
        raise Failure("failed", f"lg:{name} is not defined.{did_you_mean(name, defined_terms(), 'lg:')}")
    if any(note.startswith("Derived") for note in stated("skos:scopeNote").get(name, ())):
        raise Failure("failed", f"lg:{name} is derived, and no source may state it")
    return [wider for wider in lineage_of(name, "rdfs:subPropertyOf") if wider in stated("needsEvidence")]


def _check_direction(subject: Term, name: str) -> None:
    """`table lg:queries report` would leave the table an orphan."""
    if (ref := parse(subject)).imported_by:
        return
    kinds = (kind for wider in stated("schema:domainIncludes")[name] for kind in kinds_of(wider))
    if ref.kind not in map(iri_word, kinds):
        raise Failure("failed", f"lg:{name} cannot start at a {ref.kind} of the workspace: swap its ends")


def _check_link(subject: Term, predicate: Term, value: Term) -> None:
    """Its author may take it for a use, and no verdict would."""
    if bool(parse(subject).imported_by) != bool(parse(value).imported_by):
        raise Failure(
            "failed",
            f"{predicate} would not count as a use: link by lg:queries, lg:writesTo or another edge, "
            "or by a subproperty of one. A source that tells of no use declares sees=()",
        )


def _is_asset(term: Term) -> bool:
    return (
        term.startswith("<urn:lakegraph:") and (ref := parse(term)).kind in kinds_by_word() and bool(ref.key)
    )
