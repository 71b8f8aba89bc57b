"""The small graph that says which of a store's graphs is the current snapshot."""

import time
from dataclasses import dataclass

from pyoxigraph import Literal

from lakegraph.model.vocab import PREFIXES
from lakegraph.remote.store.endpoint import Endpoint, StoreConnection, StoreFailed
from lakegraph.remote.store.results import select

FORMAT = "2"
# Such a graph lacks derived facts that the answers read. It can be replaced, but not served.
_EARLIER_FORMATS = ("1",)
_DCAT, _TERMS = "http://www.w3.org/ns/dcat#", "http://purl.org/dc/terms/"
_SECONDS = 10
_PAUSES = (0.1, 0.4, 0)


@dataclass(frozen=True)
class Pointer:
    current: str
    # Kept for the readers that began before the switch.
    former: str | None = None
    is_outdated: bool = False

    def as_ntriples(self, name: str, scan: str, triples: int) -> bytes:
        lines = [
            f"<{name}> <{_DCAT}hasCurrentVersion> <{self.current}> .",
            f"<{self.current}> <{_DCAT}version> {Literal(FORMAT)} .",
            f"<{self.current}> <{_TERMS}identifier> {Literal(scan)} .",
            f'<{self.current}> <http://rdfs.org/ns/void#triples> "{triples}"^^<{PREFIXES["xsd"]}integer> .',
            f"<{self.current}> <{_DCAT}previousVersion> <{self.former or self.current}> .",
        ]
        return "\n".join(lines if self.former else lines[:-1]).encode() + b"\n"


def name_of(settings: Endpoint) -> str:
    """Of the pointer graph, and of its subject. Each snapshot's graph has it as a prefix."""
    return f"urn:lakegraph:published:{settings.publication}"


def read_pointer(connection: StoreConnection) -> Pointer | None:
    name = name_of(connection.settings)
    query = f"""SELECT ?current ?format ?former {{
      <{name}> <{_DCAT}hasCurrentVersion> ?current . ?current <{_DCAT}version> ?format
      OPTIONAL {{ ?current <{_DCAT}previousVersion> ?former }} }}"""
    # A store may show a graph empty, or doubled, in the moment that it is replaced.
    for pause in _PAUSES:
        if len(rows := select(connection, name, query, seconds=_SECONDS).rows) == 1:
            found = {key: term.value for key, term in rows[0].items()}
            if found["format"] not in (FORMAT, *_EARLIER_FORMATS):
                raise StoreFailed(f"<{name}> was published by a newer lakegraph. Upgrade this one.")
            return Pointer(found["current"], found.get("former"), found["format"] != FORMAT)
        time.sleep(pause)
    if rows:
        raise StoreFailed(f"<{name}> names several graphs as current. Delete that graph, and publish again.")
    return None
