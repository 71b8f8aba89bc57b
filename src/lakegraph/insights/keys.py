"""Implicit keys: columns that refer to the key of a table with no constraint to say so."""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory, ScannedTable
from lakegraph.insights.key_evidence import (
    Matches,
    by_comment,
    by_composite_key,
    by_joins,
    by_owning_key,
    by_tests,
)
from lakegraph.insights.key_matching import LEAST_CONFIDENCE, KeyMatch, Matcher, best
from lakegraph.insights.key_names import KeyWords
from lakegraph.insights.key_parents import Parents
from lakegraph.insights.key_tables import Field, Profile, profiles
from lakegraph.insights.words import Lexicon

_BARE_SHARE = 0.4
_COPIED_SHARE = 0.8
_OTHER_SCHEMA = 0.25


def implicit_keys(inventory: Inventory, lexicon: Lexicon) -> Iterator[Insight]:
    """At most one for each column, and none for a column of a declared foreign key."""
    words = KeyWords(lexicon)
    catalogs: dict[str, dict[str, list[ScannedTable]]] = defaultdict(lambda: defaultdict(list))
    for table in sorted(inventory.tables.values(), key=lambda table: table.iri):
        catalogs[table.catalog][table.schema].append(table)
    found: Matches = {}
    everything: list[Profile] = []
    for catalog in catalogs.values():
        schemas = profiles(catalog.values(), words)
        in_catalog = [profile for schema in schemas for profile in schema]
        further = Parents(in_catalog, words) if len(schemas) > 1 else None
        for schema in schemas:
            found |= _in_schema(schema, further, words)
        everything += in_catalog
    tested = by_tests(inventory.tested_references, everything)
    found |= by_joins(inventory.joins, everything, found | tested) | tested
    for child in everything:
        declared = {name for key in child.table.foreign_keys for name in key.columns}
        for field in child.fields:
            match = found.get(field.column.iri)
            if match and field.column.name.lower() not in declared and not _is_copy(field, child, match):
                yield _insight(field.column.iri, match)


def _is_copy(field: Field, child: Profile, match: KeyMatch) -> bool:
    """The key of `current_orders` is that of `orders`, and no reference to it."""
    if match.method == "test" or match.parent is child:
        return False
    if field is not child.fields[0] or field.name != match.key.name:
        return False
    if len(child.table.columns) < _COPIED_SHARE * len(match.parent.table.columns):
        return False
    ours, theirs = ({c.name.lower() for c in each.table.columns} for each in (child, match.parent))
    return len(ours & theirs) >= max(3, _COPIED_SHARE * len(ours | theirs))


def _insight(column: str, match: KeyMatch) -> Insight:
    parent = match.parent.table
    key = "declared" if match.key.column.name.lower() in parent.primary_key else "likely"
    reason = f"{match.reason} {parent.name}.{match.key.column.name} is a {key} key."
    confidence = min(match.confidence, 0.98)
    return Insight("key", column, "", confidence, match.method, reason, match.key.column.iri)


def _in_schema(schema: list[Profile], further: Parents | None, words: KeyWords) -> Matches:
    parents = Parents(schema, words)
    near = Matcher(parents, words, takes_bare_names=_has_bare_names(schema, parents))
    far = Matcher(further, words) if further else None
    found: Matches = {}
    for child in schema:
        own = {key.column for key in child.keys[child.borrows_key :]}
        for field in child.fields:
            match = None
            if field.column.comment:
                match = by_comment(field, child, parents, words)
                match = match or (by_comment(field, child, further, words) if further else None)
            if not match and not near.may_match(field.name):
                continue
            if not match and field.column in own:
                match = _stronger_claim(field, child, parents)
            elif not match:
                match = near.match(field, child)
                if match and _is_rival_claim(field, child, match, parents):
                    match = None
                if far and field.name.mark and not _is_settled(field, match, parents):
                    match = _in_another_schema(far.match(field, child), child) or match
            if match:
                found[field.column.iri] = match
    owned = [pair for child in schema for pair in by_owning_key(child, found)]
    for column, match in [*by_composite_key(schema, found), *owned]:
        if column not in found or found[column].method != "comment":
            found[column] = match
    return found


def _has_bare_names(schema: list[Profile], parents: Parents) -> bool:
    """Whether a good part of the columns that are named after other tables have no `_id`."""
    marked = [
        bool(field.name.mark)
        for child in schema
        for field in child.fields
        if (name := field.name.ends[0]) in parents.subjects and name != child.subject
        if not field.name.is_plural
    ]
    return marked.count(False) >= max(3, _BARE_SHARE * len(marked))


def _is_rival_claim(field: Field, child: Profile, match: KeyMatch, parents: Parents) -> bool:
    """Of two tables with the same key, only the one with the weaker claim refers to the other."""
    if not child.is_key(field.column):
        return False
    weights = {parent.profile: parent.weight for parent in parents.named(field.name.ends[0])}
    return weights.get(child, 0) >= weights.get(match.parent, 1)


def _stronger_claim(field: Field, child: Profile, parents: Parents) -> KeyMatch | None:
    """`aid` looks like the key of `book_author` too, but is that of `author`."""
    stem = field.name.ends[0]
    if not stem or stem == child.subject or len(child.table.primary_key) == 1:
        return None
    return best(
        KeyMatch(parent, parent.keys[0], weight - 0.1, "name", "It has the name of that table's key.")
        for parent, weight, _ in parents.named(stem)
        if set(parent.words) < set(child.words) and not parent.borrows_key
        if (parent.keys[0].name, parent.keys[0].family) == (field.name, field.family)
    )


def _is_settled(field: Field, match: KeyMatch | None, parents: Parents) -> bool:
    """A summary that merely starts with `customer_id` yields to `customers` in another schema."""
    if match:
        return not match.parent.guesses_key or match.parent.subject in field.name.ends
    return any(not parent.profile.guesses_key for parent in parents.named(field.name.ends[0]))


def _in_another_schema(match: KeyMatch | None, child: Profile) -> KeyMatch | None:
    if not match or match.parent.table.schema == child.table.schema:
        return None
    if match.confidence - _OTHER_SCHEMA < LEAST_CONFIDENCE:
        return None
    reason = f"{match.reason} Its own schema has no such table."
    return match._replace(confidence=match.confidence - _OTHER_SCHEMA, reason=reason)
