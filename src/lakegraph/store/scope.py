"""Which part of Unity Catalog a scan is asked to cover."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from functools import cache
from itertools import takewhile

from lakegraph.model.errors import BadInput
from lakegraph.model.kinds import listings_of
from lakegraph.model.names import as_unicode, parse_name
from lakegraph.store.manifest import Manifest, ScopeRequest, scope_key
from lakegraph.store.records import Key, is_within

BUILT_IN_CATALOGS = ("system", "samples", "__databricks_internal")
_BUILT_IN_SCHEMAS = ("information_schema", "__databricks_internal")
_LONGEST_NAME = 255
# By the length of a scope, the source that reports on it.
_LISTINGS = [listings_of(kind)[0] for kind in ("Catalog", "Schema", "Table", "Table")]


@dataclass(frozen=True)
class Scope:
    requests: tuple[ScopeRequest, ...]

    @classmethod
    def parse(cls, names: Iterable[str], exclude: Sequence[str] = ()) -> "Scope":
        patterns = tuple(map(parse_pattern, exclude))
        return cls.of(map(_parse_scope, names), patterns)

    @classmethod
    def of(cls, scopes: Iterable[Key], patterns: tuple[str, ...] = ()) -> "Scope":
        keys = set(scopes) or {()}
        widest = [key for key in keys if not any(key != other and is_within(key, other) for other in keys)]
        return cls(tuple(ScopeRequest(scope=key, exclude=patterns) for key in sorted(widest)))

    @classmethod
    def asked_of(cls, manifest: Manifest) -> "Scope":
        """This scan's own requests. They come first, and it listed what is in each of them."""
        listed = {
            (row.source, row.scope)
            for row in manifest.coverage
            if row.read_at == manifest.clock and row.state != "skipped"
        }
        first, *others = manifest.requests
        own = takewhile(lambda r: (_LISTINGS[len(r.scope)], r.scope) in listed, others)
        return cls((first, *own))

    @classmethod
    def stated(cls, names: Iterable[str], patterns: Iterable[str]) -> "Scope":
        """A graph does not say which pattern went with which scope, so each counts for all."""
        exclude = tuple(patterns)
        return cls(tuple(ScopeRequest(scope=scope_key(name.lower()), exclude=exclude) for name in names))

    def added_to(self, earlier: Iterable[ScopeRequest]) -> "Scope":
        """What all scans together were asked for. This one supersedes the requests that it covers."""
        standing = (old for old in earlier if not any(is_within(old.scope, r.scope) for r in self.requests))
        return Scope((*self.requests, *standing))

    def excluding(self, patterns: Collection[str]) -> "Scope":
        return Scope(
            tuple(
                ScopeRequest(scope=r.scope, exclude=tuple(dict.fromkeys((*r.exclude, *patterns))))
                for r in self.requests
            )
        )

    @property
    def is_whole(self) -> bool:
        return any(not request.scope and not request.exclude for request in self.requests)

    def covers(self, key: Key) -> bool:
        """Whether the key, and all below it that is not excluded, is asked for."""
        return any(is_within(key, r.scope) and not _leaves_out(r, key) for r in self.requests)

    def below(self, key: Key) -> list[Key]:
        """The requested scopes that are narrower than the key."""
        return [r.scope for r in self.requests if r.scope != key and is_within(r.scope, key)]

    def names(self, catalog: str) -> bool:
        """Whether the catalog, or something in it, is asked for by name."""
        return any(request.scope[:1] == (catalog,) for request in self.requests)

    def excluded_by(self, key: Key) -> str | None:
        if self.covers(key):
            return None
        return next((p for r in self.requests for p in r.exclude if matches(p, key)), None)


def parse_pattern(typed: str) -> str:
    return ".".join(_parse(typed, "pattern"))


def matches(pattern: str, key: Key) -> bool:
    """Without a period, a pattern matches any one part of a name; with one, the name or a parent's."""
    candidates = [".".join(key[:end]) for end in range(1, len(key) + 1)] if "." in pattern else key
    return any(_compiled(pattern).match(candidate) for candidate in candidates)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(pattern.replace("[", "[[]")))


def _leaves_out(request: ScopeRequest, key: Key) -> bool:
    """Databricks' own catalogs and schemas are scanned only when they are asked for by name."""
    for depth, built_in in enumerate((BUILT_IN_CATALOGS, _BUILT_IN_SCHEMAS)):
        if len(request.scope) <= depth < len(key) and key[depth] in built_in:
            return True
    return any(matches(pattern, key) for pattern in request.exclude)


def _parse_scope(typed: str) -> Key:
    key = _parse(typed, "scope")
    while key[-1:] == ("*",):
        key = key[:-1]
    return key


def _parse(typed: str, what: str) -> Key:
    key = parse_name(as_unicode(typed))
    if len(key) > 3 or not all(0 < len(part) <= _LONGEST_NAME for part in key):
        raise BadInput(
            f"{typed[:80]!r} is not a {what}. Write catalog, catalog.schema or catalog.schema.table, "
            f"each part at most {_LONGEST_NAME} characters."
        )
    return key
