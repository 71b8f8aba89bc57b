"""The one place where IRIs are minted: `urn:lakegraph:KIND:OWNER/PART/PART`.

The owner is the metastore for Unity Catalog objects, the workspace for its other assets, and the source for
what is imported, so the graphs of two workspaces merge cleanly. Each part is percent-encoded, so different
names never share an IRI.
"""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import quote, unquote

from lakegraph.model.kinds import iri_word
from lakegraph.model.ontology import stated
from lakegraph.model.vocab import Term

_BASE = "<urn:lakegraph:"
_SOURCE_AS_OWNER = "source-"


def _words_named_as(way: str) -> frozenset[str]:
    return frozenset(iri_word(name) for name, ways in stated("isNamedAs").items() if way in ways)


NAMESPACE_KINDS = _words_named_as("namespace")
SECURABLE_KINDS = NAMESPACE_KINDS | _words_named_as("securable")
METASTORE_KINDS = SECURABLE_KINDS | _words_named_as("shared")


@lru_cache(maxsize=1 << 17)
def _escape(part: str) -> str:
    return quote(part, safe="", errors="surrogatepass")


class Ref(NamedTuple):
    """What an IRI says of the thing that it names."""

    kind: str
    owner: str
    key: tuple[str, ...]

    @property
    def imported_by(self) -> str | None:
        """The source from outside the workspace whose asset it is."""
        return self.owner.removeprefix(_SOURCE_AS_OWNER) if self.owner.startswith(_SOURCE_AS_OWNER) else None


@dataclass(frozen=True)
class Iris:
    metastore_id: str
    workspace_id: str

    def of(self, kind: str, *key: str, workspace_id: str | None = None) -> Term:
        owner = self.metastore_id if kind in METASTORE_KINDS else workspace_id or self.workspace_id
        parts = map(str.lower, key) if kind in SECURABLE_KINDS else key
        return f"{_BASE}{_escape(kind)}:{_escape(owner)}/{'/'.join(map(_escape, parts))}>"

    def imported(self, source: str, kind: str, *key: str) -> Term:
        return self.of(kind, *key, workspace_id=_SOURCE_AS_OWNER + source)

    def named(self, kind: str, full_name: str) -> Term:
        return self.of(kind, *full_name.split("."))

    def principal(self, login: str) -> Term:
        # E-mail addresses compare without case; group names do not.
        return self.of("principal", login.lower() if "@" in login else login)


def column_of(parent: Term, name: str) -> Term:
    """A column of a relation, or a field of a column."""
    return f"{parent[:-1].replace(':relation:', ':column:', 1)}/{_escape(name.lower())}>"


def hashed(kind: str, *identity: str) -> Term:
    """An IRI for something that has no name of its own, such as a piece of evidence."""
    digest = blake2b("\0".join(identity).encode(errors="surrogatepass"), digest_size=12).hexdigest()
    return f"{_BASE}{kind}:{digest}>"


def is_securable(iri: Term) -> bool:
    """Whether it names a Unity Catalog object."""
    return iri.split(":", 3)[2] in SECURABLE_KINDS


def parse(iri: Term) -> Ref:
    kind, _, rest = iri[len(_BASE) : -1].partition(":")
    owner, *key = (unquote(part, errors="surrogatepass") for part in rest.split("/"))
    return Ref(kind, owner, tuple(key))
