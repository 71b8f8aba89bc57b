"""Named queries: `queries/NAME.rq`, each described by the YAML in its `#+` comments."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from pyoxigraph import QuerySolutions, Store

from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.model.names import did_you_mean
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.header import Header, read_header
from lakegraph.sparql.lookup import check_fits, find_asset, find_choice, find_fqn, find_principal
from lakegraph.sparql.parameters import Parameter
from lakegraph.sparql.values import Rows, plain_rows, solutions_as_rows
from lakegraph.sparql.walk import walk

_WALKED = frozenset({"start", "certain", "possible"})
_EMPTY_VALUES = re.compile(r"\bVALUES\s+\?(\w+)\s*\{\s*\}", re.IGNORECASE)


@dataclass(frozen=True)
class NamedQuery:
    """The file is read when it is first needed."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8-sig")

    @cached_property
    def _header(self) -> Header:
        return read_header(self.text, self.path)

    @property
    def summary(self) -> str:
        return self._header.summary

    @property
    def description(self) -> str:
        return self._header.description

    @property
    def needs(self) -> list[str]:
        return self._header.needs

    @property
    def blocks(self) -> set[str]:
        """The variables of its empty `VALUES` blocks."""
        return set(_EMPTY_VALUES.findall(self.text))

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        declared = self._header.parameters
        # A slip would give wrong rows without any error.
        if (self.blocks | {"start"} != _WALKED) if self._header.walk else (self.blocks != set(declared)):
            raise BadInput(
                f"The parameters of {self.path} differ from its empty VALUES blocks. Declare each under "
                "`#+ parameters:`, and write `VALUES ?NAME {}` for each; a walk fills ?certain and ?possible."
            )
        return declared

    @property
    def usage(self) -> str:
        """Its parameters as they are typed, such as `table=FQN [key=STRING]`."""
        return " ".join(
            f"{p.name}={p.type.upper()}" if p.required else f"[{p.name}={p.type.upper()}]"
            for p in self.parameters.values()
        )

    def describe(self) -> dict[str, object]:
        public = ("name", "type", "required", "default", "description")
        return {
            "name": self.name,
            "summary": self.summary,
            "description": self.description,
            "needs": self.needs,
            "text": self.text,
            "parameters": [{key: getattr(p, key) for key in public} for p in self.parameters.values()],
        }

    def bind(self, /, **values: object) -> str:
        """The query with each parameter's terms in its `VALUES` blocks. A list gives several terms."""
        self._refuse_unknown(values)
        blocks = {
            name: self._block(parameter, values.get(name)) for name, parameter in self.parameters.items()
        }
        return _EMPTY_VALUES.sub(lambda empty: blocks[empty[1]], self.text)

    def bound_to(self, store: Store, values: Mapping[str, object]) -> str:
        """As `bind`, with names checked against the graph, and after the walk if there is one."""
        found = {name: _look_up(store, self.parameters.get(name), value) for name, value in values.items()}
        return self._bind_walk(store, found, way) if (way := self._header.walk) else self.bind(**found)

    def _bind_walk(self, store: Store, values: Mapping[str, object], direction: str) -> str:
        self._refuse_unknown(values)
        parameter = self.parameters["asset"]
        self._block(parameter, values.get("asset"))  # Refuses a missing one.
        reaches = [
            walk(partial(ask, store), node.value, direction) for node in parameter.terms(values["asset"])
        ]
        certain = {each for reach in reaches for each in reach.certain}
        found = {
            # A column's table stands for it.
            "start": {reach.holders.get(each, each) for reach in reaches for each in reach.starts},
            "certain": certain,
            "possible": {each for reach in reaches for each in reach.possible} - certain,
        }
        return _EMPTY_VALUES.sub(
            lambda empty: self._block(Parameter(empty[1], "iri"), found[empty[1]]), self.text
        )

    def _refuse_unknown(self, values: Mapping[str, object]) -> None:
        for name in sorted(values.keys() - self.parameters.keys()):
            raise BadInput(
                f"The query {self.name} has no parameter {name!r}.{did_you_mean(name, self.parameters)} "
                f"It takes {', '.join(self.parameters) or 'none'}."
            )

    def _block(self, parameter: Parameter, value: object) -> str:
        if value is None:
            value = parameter.default
        if value is None and parameter.required:
            raise BadInput(
                f"The query {self.name} needs {parameter.name}=VALUE. {parameter.description}".rstrip()
            )
        terms = "UNDEF" if value is None else " ".join(map(str, parameter.terms(value)))
        return f"VALUES ?{parameter.name} {{ {terms} }}"


@cache
def load_query(path: Path) -> NamedQuery:
    """Any query file, listed or not."""
    return NamedQuery(path)


def catalogue() -> dict[str, NamedQuery]:
    """The shipped queries that users can run, by name. Those in subfolders are internal."""
    return {path.stem: load_query(path) for path in sorted(QUERIES_DIR.glob("*.rq"), key=lambda p: p.stem)}


def named_query(name: str, others: Iterable[str] = ()) -> NamedQuery:
    queries = catalogue()
    if name not in queries:
        hint = did_you_mean(name, [*queries, *others])
        raise UnknownName(f"There is no query named {name!r}.{hint} `lakegraph query` lists them.")
    return queries[name]


def select(store: Store, query: NamedQuery | str, values: Mapping[str, object]) -> Rows:
    """The columns and rows of a SELECT query, run in this process."""
    return solutions_as_rows(
        _solutions(store, named_query(query) if isinstance(query, str) else query, values)
    )


def _solutions(store: Store, query: NamedQuery, values: Mapping[str, object]) -> QuerySolutions:
    solutions = store.query(query.bound_to(store, values), prefixes=PREFIXES)
    if not isinstance(solutions, QuerySolutions):
        raise TypeError(f"{query.path} is not a SELECT query")
    return solutions


def rows(store: Store, query: NamedQuery | str, /, **values: object) -> list[dict[str, Any]]:
    """The answer as plain values. Every row has every projected key; what is unbound is None."""
    return select(store, query, values)[1]


def ask(store: Store, name: str, /, **values: object) -> list[dict[str, Any]]:
    """The rows of any file of `queries/`, such as `walk/dependants`."""
    return rows(store, _by_name(name), **values)


def each_row(store: Store, name: str, /, **values: object) -> Iterator[dict[str, Any]]:
    """As `ask`, but one at a time. The query runs when the first is asked for."""
    yield from plain_rows(_solutions(store, _by_name(name), values))


@cache
def _by_name(name: str) -> NamedQuery:
    return load_query(QUERIES_DIR / f"{name}.rq")


def _look_up(store: Store, parameter: Parameter | None, value: object) -> object:
    """Check names against the graph. Terms are taken as they are, so a walk pays nothing for this."""
    if parameter is None or not parameter.is_looked_up:
        return value
    if isinstance(value, list | tuple | set | frozenset):
        return [term for member in value for term in parameter.terms(_look_up(store, parameter, member))]
    if not isinstance(value, str):
        return value
    Parameter(parameter.name).terms(value)  # Refuses text that is not Unicode.
    if parameter.type == "string":
        return find_principal(store, value) if parameter.of else find_choice(store, parameter, value)
    nodes = (find_fqn if parameter.type == "fqn" else find_asset)(store, value)
    check_fits(store, parameter, value, nodes)
    return value if parameter.type == "fqn" else nodes
