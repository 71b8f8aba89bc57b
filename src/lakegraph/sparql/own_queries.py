"""The named queries that a policy file adds. Each is guarded and limited as any user's query is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pyoxigraph import Store

from lakegraph.model.errors import BadInput
from lakegraph.model.names import did_you_mean
from lakegraph.model.results import Table
from lakegraph.settings import Settings
from lakegraph.sparql.answers import TSV, Question
from lakegraph.sparql.catalogue import NamedQuery, catalogue, named_query, select
from lakegraph.sparql.coverage import CoverageMap
from lakegraph.sparql.evaluate import evaluate
from lakegraph.sparql.needs import unmet_needs
from lakegraph.sparql.query_file import read_query_file
from lakegraph.sparql.tokens import tokenise
from lakegraph.sparql.unmatchable import unfilled_values
from lakegraph.sparql.values import answer_as_rows

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


@dataclass(frozen=True)
class OwnQuery(NamedQuery):
    """It is made anew for each use, so that an edit of its file shows at once."""

    max_bytes: int
    max_rows: int

    @property
    def name(self) -> str:
        return Path(self.path.name.lower().removesuffix(".txt")).stem

    @cached_property
    def text(self) -> str:
        text = read_query_file(self.path, self.max_bytes)
        if len(text.encode(errors="replace")) > self.max_bytes:
            raise BadInput(
                f"{self.path} is longer than {self.max_bytes:,} bytes. "
                "Shorten it, or raise LAKEGRAPH_QUERY_MAX_BYTES."
            )
        return text

    def answer(self, store: Store, values: Mapping[str, object]) -> Table:
        self._check_blocks()
        self._check_needs(store)
        question = Question(self.bound_to(store, values), TSV, is_filled=True)
        try:
            answer = evaluate(store, question, self.max_rows)
        except BadInput as error:
            raise type(error)(f"{self.path}: {error}") from None
        return Table.of(*answer_as_rows(answer), answer.warnings)

    def _check_blocks(self) -> None:
        """A block in a comment would filter nothing, and one that nothing fills would match nothing."""
        if set(unfilled_values(tokenise(self.text))) != {f"?{name}" for name in self.blocks}:
            raise BadInput(
                f"{self.path} must have `VALUES ?NAME {{}}` for each parameter, and no other empty VALUES."
            )

    def _check_needs(self, store: Store) -> None:
        known = sorted({source for source, _ in CoverageMap(store).places()}) if self.needs else []
        for source in self.needs:
            if source not in known:
                raise BadInput(
                    f"{self.path} needs {source!r}, which is no source.{did_you_mean(source, known)} "
                    "`lakegraph query coverage` lists them."
                )


def all_queries(files: Sequence[Path], settings: Settings) -> dict[str, NamedQuery]:
    """The shipped queries and then those in `files`, by name."""
    queries = catalogue()
    for query in _own(files, settings):
        _check_name(query, queries)
        queries[query.name] = query
    return queries


def find_query(name: str, files: Sequence[Path], settings: Settings) -> NamedQuery:
    """A slip in one file's name does not keep the other queries from running."""
    own = _own(files, settings)
    if namesakes := [query.path for query in own if query.name == name]:
        return all_queries(namesakes, settings)[name]
    return named_query(name, [query.name for query in own])


def answer_query(store: Store, query: NamedQuery, values: Mapping[str, object]) -> Table:
    """It may run for ever, so only a worker calls it."""
    found = (
        query.answer(store, values)
        if isinstance(query, OwnQuery)
        else Table.of(*select(store, query, values))
    )
    return Table(found.columns, found.rows, [*found.warnings, *unmet_needs(store, query)])


def _own(files: Sequence[Path], settings: Settings) -> list[OwnQuery]:
    return [OwnQuery(path, settings.query_max_bytes, settings.query_max_rows) for path in files]


def _check_name(query: OwnQuery, taken: Mapping[str, NamedQuery]) -> None:
    if not _NAME.fullmatch(query.name):
        raise BadInput(f"Rename {query.path}: a query's name has up to 64 letters a to z, digits, - and _.")
    if other := taken.get(query.name):
        whose = other.path if isinstance(other, OwnQuery) else "a shipped query"
        raise BadInput(f"Rename {query.path}: {whose} is named {query.name} too.")
