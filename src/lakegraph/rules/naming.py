"""Putting names and values into a rule's message and remedy."""

import re
from collections.abc import Collection
from functools import cache, lru_cache

from pyoxigraph import Literal, NamedNode, parse

from lakegraph.model.knowledge import ONTOLOGY_DIR
from lakegraph.model.names import quoted
from lakegraph.rules.facts import Facts, Term, lg

FQN, NAME, KIND = lg("fqn"), lg("name"), lg("kind")
_HOLDS = (lg("hasColumn"), lg("hasField"))
_PLACEHOLDER = re.compile(r"\{[?$](this|value|sqlName|sqlKind)(?: lg:(\w+))?\}")


class NodeNames:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def read_ahead(self, nodes: Collection[Term]) -> None:
        """One query for all costs less than one for each."""
        resources = [node for node in nodes if not isinstance(node, Literal)]
        for predicate in (FQN, NAME, KIND):
            self._facts.links(predicate, resources)

    def assets_of(self, nodes: Collection[Term]) -> dict[Term, Term]:
        """For a column its table, and for anything else itself."""
        kinds = self._facts.links(KIND, nodes)
        parts = [node for node in nodes if not kinds.get(node)]
        for predicate in _HOLDS:
            self._facts.links(predicate, parts, inverse=True)
        return {node: node for node in nodes} | {node: self._nesting(node)[-1] for node in parts}

    def fill(self, template: str, focus: Term, value: Term | None) -> str:
        """In one pass, so that a name which looks like a placeholder is left as it is."""
        return "".join(
            piece if isinstance(piece, str) else self._filling(*piece, focus, value)
            for piece in _pieces(template)
        )

    def label(self, node: Term) -> str:
        if isinstance(node, Literal):
            return node.value
        return self._facts.text(node, FQN) or self._facts.text(node, NAME) or node.value

    def _filling(self, name: str, predicate: NamedNode | None, focus: Term, value: Term | None) -> str:
        if name == "sqlName":
            return self._sql_name(focus) or "<name>"
        if name in ("sqlKind", "droppedKind"):
            keyword = _sql_keywords().get(self._facts.text(focus, KIND) or "", "<kind>")
            # There is an ALTER STREAMING TABLE, but no such DROP.
            return keyword.removeprefix("STREAMING ") if name == "droppedKind" else keyword
        if (node := focus if name == "this" else value) is None:
            return "none"
        nodes = self._facts.values(node, predicate) if predicate else [node]
        return ", ".join(sorted(map(self.label, nodes))) or "none"

    def _sql_name(self, node: Term) -> str | None:
        # A column's name may hold periods, so its fqn cannot be split.
        *columns, asset = self._nesting(node)
        fqn = self._facts.text(asset, FQN)
        return fqn and quoted(*fqn.split("."), *(self._facts.text(c, NAME) or "" for c in reversed(columns)))

    def _nesting(self, node: Term) -> list[Term]:
        """The node, then the structs and the table that hold it."""
        chain = [node]
        while not self._facts.values(node, KIND):
            holders = (h for p in _HOLDS for h in self._facts.links(p, (node,), inverse=True).get(node, ()))
            if (holder := next(holders, None)) is None or holder in chain:
                break
            chain.append(node := holder)
        return chain


@lru_cache(maxsize=1_000)
def _pieces(template: str) -> list[str | tuple[str, NamedNode | None]]:
    first, *rest = _PLACEHOLDER.split(template)
    pieces: list[str | tuple[str, NamedNode | None]] = [first]
    for name, predicate, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        is_dropped = name == "sqlKind" and str(pieces[-1]).upper().endswith("DROP ")
        pieces += [("droppedKind" if is_dropped else name, lg(predicate) if predicate else None), text]
    return pieces


@cache
def rule_vocabulary() -> Facts:
    return Facts(parse(path=ONTOLOGY_DIR / "rules.ttl"))


@cache
def _sql_keywords() -> dict[str, str]:
    keywords = rule_vocabulary().all_links(lg("sqlKeyword"))
    return {kind.value.rpartition("#")[2]: keyword.value for kind, (keyword,) in keywords.items()}
