"""Domains that people set for a table, or for all tables of a schema or catalog. The narrowest wins."""

from collections.abc import Iterator
from dataclasses import dataclass

from pyoxigraph import NamedNode, Store

from lakegraph.curation import decisions
from lakegraph.curation.editing import Editor
from lakegraph.curation.subjects import as_it_is_now, key_of, locate, one_asset, subject_of, value_of
from lakegraph.insights.insight import Insight
from lakegraph.model import iris
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.vocab import LG, Term, Triple, text
from lakegraph.store.user_state import Entry, UserState

KIND = "domain"
_LEVELS = {"catalog": "catalog", "schema": "schema", "relation": "table"}
_LONGEST = 100


@dataclass(frozen=True)
class SetDomain:
    id: str
    level: str
    asset: str
    # None keeps the tables out of every domain.
    domain: str | None
    subdomain: str | None
    author: str
    updated: str


def set_domain(editor: Editor, asset: str, domain: str | None, subdomain: str | None = None) -> SetDomain:
    node = one_asset(editor.store, asset)
    if iris.parse(node).kind not in _LEVELS:
        raise BadInput(f"{asset} is no table, schema or catalog, so it cannot have a domain.")
    domain, subdomain = (name and " ".join(name.split()) for name in (domain, subdomain))
    if domain == "" or max(len(domain or ""), len(subdomain or "")) > _LONGEST:
        raise BadInput(f"A domain's or subdomain's name has 1 to {_LONGEST} characters.")
    subject = subject_of(editor.store, node)
    body = {"subject": subject, "domain": domain, "subdomain": (domain and subdomain) or None}
    with editor.editing() as edit:
        if confirmed := decisions.confirmations(editor.store, edit.entries(decisions.KIND), "domain").get(
            node
        ):
            edit.remove(decisions.KIND, confirmed.key)
        for entry in edit.entries(KIND):
            if locate(editor.store, entry.body["subject"]) == node:
                edit.remove(KIND, entry.key)
        return _listed(editor.store, edit.put(KIND, iris.hashed(KIND, key_of(subject))[-17:-1], body))


def unset_domain(editor: Editor, id_: str) -> None:
    with editor.editing() as edit:
        if not edit.get(KIND, id_):
            raise UnknownName(f"No domain was set with the id {id_[:80]!r}.")
        edit.remove(KIND, id_)


def set_domains(store: Store, state: UserState) -> list[SetDomain]:
    return [_listed(store, entry) for entry in state.entries(KIND)]


def domain_triples(store: Store, state: UserState) -> Iterator[Triple]:
    located = [(node, e) for e in state.entries(KIND) if (node := locate(store, e.body["subject"]))]
    widest_first = sorted(located, key=lambda pair: len(iris.parse(pair[0]).key))
    chosen = {table: (node, entry) for node, entry in widest_first for table in _tables_in(store, node)}
    confirmed = decisions.confirmations(store, state.entries(decisions.KIND), "domain") if chosen else ()
    for table, (node, entry) in chosen.items():
        if table in confirmed:
            continue
        if domain := entry.body["domain"]:
            reason = (
                f"{entry.author} set it for {subject_of(store, node)['name']} on {entry.updated_at[:10]}."
            )
            details = ((LG.subdomain, text(entry.body["subdomain"])),) if entry.body["subdomain"] else ()
            insight = Insight("domain", table, domain, 1, decisions.PERSON, reason, details=details)
            # A pass may have suggested the same domain, with another reason.
            own = iris.hashed("insight", decisions.PERSON, insight.iri)
            yield from ((own, predicate, value) for _, predicate, value in decisions.stated(insight))
        yield from decisions.all_set_aside(store, "domain", table)


def _tables_in(store: Store, node: Term) -> Iterator[Term]:
    if iris.parse(node).kind == "relation" and not value_of(store, node, "stub"):
        yield node
    for quad in store.quads_for_pattern(NamedNode(node[1:-1]), NamedNode(LG.contains[1:-1]), None):
        yield from _tables_in(store, str(quad.object))


def _listed(store: Store, entry: Entry) -> SetDomain:
    body = entry.body
    subject = as_it_is_now(store, body["subject"])
    level = _LEVELS[iris.parse(subject["iri"]).kind]
    return SetDomain(
        entry.key, level, subject["name"], body["domain"], body["subdomain"], entry.author, entry.updated_at
    )
