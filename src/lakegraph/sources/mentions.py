"""Assets that are mentioned and not described, and the stubs that stand in for them."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from lakegraph.model.iris import NAMESPACE_KINDS, SECURABLE_KINDS, Iris, Ref, parse
from lakegraph.model.kinds import kinds_by_word
from lakegraph.model.vocab import LG, TYPE, Term, Triple, text
from lakegraph.sources.describe import identify

_MENTIONING_OBJECT = frozenset(
    {
        LG["from"],
        LG.to,
        LG.readBy,
        LG.readOf,
        LG.isOwnedBy,
        LG.isCreatedBy,
        LG.runsAs,
        LG.isGrantedTo,
        LG.referencesTable,
        LG.references,
        LG.hasKeyColumn,
        LG.allocatedTo,
        LG.wroteInWindow,
        LG.belongsTo,
        LG.hasFeatureTable,
    }
)
_MENTIONING_SUBJECT = frozenset(
    {
        LG.contains,
        LG.hasTag,
        LG.hasGap,
        LG.hasCharge,
        LG.hasKey,
        LG.isMemberOf,
        LG.lastReadAt,
        LG.lastWriteEventAt,
    }
)
_WATCHED = {LG.name, LG.lastKnownName, LG.stub} | _MENTIONING_OBJECT | _MENTIONING_SUBJECT


class Mentions:
    def __init__(self) -> None:
        self.described: set[Term] = set()
        self._mentioned: set[Term] = set()
        self._explained: dict[Term, str] = {}
        self._last_names: dict[Term, Term] = {}
        # What imports are matched by, and what they must not say a second time.
        self.locations: list[tuple[Term, Term]] = []
        self.former_names: list[tuple[Term, Term]] = []
        self.commented: set[Term] = set()
        self.owned: set[Term] = set()

    def watch(self, triples: Iterable[Triple]) -> None:
        for subject, predicate, object_ in triples:
            if predicate in _WATCHED:
                if predicate == LG.name:
                    self.described.add(subject)
                elif predicate == LG.lastKnownName:
                    self._last_names[subject] = object_
                elif predicate == LG.stub:
                    self._explained[subject] = object_.strip('"')
                else:
                    self._mentioned.add(object_ if predicate in _MENTIONING_OBJECT else subject)
                    if predicate == LG.isOwnedBy:
                        self.owned.add(subject)
            elif predicate == LG.comment:
                self.commented.add(subject)
            elif predicate == LG.location:
                self.locations.append((subject, object_))
            elif predicate == LG.formerName:
                self.former_names.append((subject, object_))

    def undescribed(self) -> set[Term]:
        return self._mentioned - self.described

    def stubs(self, reasons: Mapping[Term, str], workspace_ids: Collection[str]) -> Iterator[Triple]:
        pending, reasons = self.undescribed(), {**reasons, **self._explained}
        columns = {iri: _above(ref, "relation", 3) for iri in pending if (ref := parse(iri)).kind == "column"}
        for iri in sorted((pending - columns.keys()) | (set(columns.values()) - self.described)):
            for _, predicate, value in _stub(iri, reasons.get(iri, "not-read"), workspace_ids):
                yield iri, predicate, self._last_names.get(iri, value) if predicate == LG.name else value
            if (ref := parse(iri)).kind in NAMESPACE_KINDS:
                parents = (_above(ref, "catalog", 1), _above(ref, "schema", 2))
                yield from ((iri, LG.isStubIn, parent) for parent in parents if parent in self.described)
        for column, table in sorted(columns.items()):
            name = parse(column).key
            yield column, TYPE, LG.Column
            yield column, LG.name, text(name[-1])
            yield column, LG.fqn, text(".".join(name))
            yield column, LG.isStubColumnOf, table
            yield (
                column,
                LG.stub,
                text("not-visible" if table in self.described else reasons.get(table, "not-read")),
            )


def _above(ref: Ref, kind: str, depth: int) -> Term:
    return Iris(ref.owner, ref.owner).of(kind, *ref.key[:depth])


def _stub(iri: Term, reason: str, workspace_ids: Collection[str]) -> Iterator[Triple]:
    kind, owner, key = ref = parse(iri)
    if kind == "principal":
        yield iri, TYPE, LG.Principal
        yield iri, LG.principalKind, text("unresolved")
        yield iri, LG.login, text(key[0])
        yield iri, LG.name, text(key[0])
        return
    yield from identify(iri, kinds_by_word()[kind], key[-1])
    if kind in SECURABLE_KINDS:
        yield iri, LG.fqn, text(".".join(key))
    elif ref.imported_by:
        yield iri, TYPE, LG.Imported
        yield iri, LG.id, text("/".join(key))
    else:
        yield iri, LG.id, text(key[0])
        yield iri, LG.workspaceId, text(owner)
        if owner not in workspace_ids:
            reason = "other-workspace"
    yield iri, LG.stub, text(reason)
