"""Evidence for a key beyond the name of one column: comments, composite keys, joins and tests."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from lakegraph.insights.key_matching import KeyMatch, best, key_for
from lakegraph.insights.key_names import KeyName, KeyWords, comparable
from lakegraph.insights.key_parents import Parents
from lakegraph.insights.key_tables import Field, Profile
from lakegraph.model.vocab import Term

Matches = dict[Term, KeyMatch]

_REFERENCE = re.compile(
    r"\b(?:foreign key|fk|references|refers to|joins to)\b:?"
    r"(?:\s+(?:to|into|on|referencing|references|the|table|->))*\s+([\w.`]+)(?:\s*\((\w+)\))?",
    re.IGNORECASE,
)
_MOST_COMPOSITES = 8


def by_comment(field: Field, child: Profile, parents: Parents, words: KeyWords) -> KeyMatch | None:
    if not (said := _REFERENCE.search(field.column.comment)):
        return None
    *before, last = said[1].replace("`", "").strip(".").split(".")
    readings = [(before[-1], last, before[:-1])] if before and not said[2] else []
    for table, column, schema in [*readings, (last, said[2], before)]:
        named = words.tokens(table)
        matches = [
            KeyMatch(profile, key, 0.9 + 0.05 * is_exact, "comment", "Its comment names that table.")
            for profile, _, _ in parents.named("".join(w for w in named if w not in words.affixes))
            if (is_exact := words.tokens(profile.table.name) == named) or profile.words == named
            if not schema or schema[-1].lower() == profile.table.schema.lower()
            if (key := profile.named(column) if column else key_for(field, profile))
            if key.column is not field.column
        ]
        if matches:
            return best(matches)
    return None


def by_composite_key(schema: list[Profile], found: Matches) -> Iterator[tuple[Term, KeyMatch]]:
    """A table that holds all of a declared key such as (order_id, line_number) refers to it.

    A key that is only references, or references and a date or a label, belongs to a link or a history,
    which other tables match by chance.
    """
    index: dict[KeyName, list[tuple[Profile, list[Field]]]] = defaultdict(list)
    for parent in schema:
        if len(parent.table.primary_key) > 1 and not parent.is_fact:
            keys = [key for name in parent.table.primary_key if (key := parent.named(name))]
            own = [key for key in keys if key.column.iri not in found and key.family != "date"]
            is_labelled = all(key.family == "text" and not key.name.mark for key in own)
            if not is_labelled and own[-1].name.stem and len(keys) == len(parent.table.primary_key):
                index[own[-1].name].append((parent, keys))
    for child in schema if index else ():
        child_fields = {each.name: each for each in child.fields}
        for name in child_fields:
            candidates = index.get(name, [])
            fitting = [
                (parent, keys)
                for parent, keys in (candidates if len(candidates) <= _MOST_COMPOSITES else ())
                if _holds_key(child, child_fields, parent, keys)
            ]
            for parent, keys in sorted(fitting, key=lambda fit: (len(fit[1]), len(fit[0].words)))[:1]:
                for key in keys:
                    yield child_fields[key.name].column.iri, _composite(parent, key)


def by_owning_key(child: Profile, found: Matches) -> Iterator[tuple[Term, KeyMatch]]:
    """A key that takes in a part of its parent's key takes in the rest: (id, invoice_id, job_id)."""
    if len(child.table.primary_key) < 2:
        return
    own = [each for each in child.fields if each.column.name.lower() in child.table.primary_key]
    matches = [(each, match) for each in own if (match := found.get(each.column.iri))]
    # The nearest owner has the longest key, and comes last so that it stands.
    for field, match in sorted(matches, key=lambda pair: len(pair[1].parent.table.primary_key)):
        parent, names = match.parent, match.parent.table.primary_key
        if parent is child or match.key.column.name.lower() not in names:
            continue
        others = {each.name: each for each in own if each is not field}
        rest = [parent.named(name) for name in names if name != match.key.column.name.lower()]
        pairs = [(others[key.name], key) for key in rest if key and key.name.stem and key.name in others]
        if rest and len(pairs) == len(rest) and all(comparable(a.family, b.family) for a, b in pairs):
            for each, key in [(field, match.key), *pairs]:
                yield each.column.iri, _composite(parent, key)


def _composite(parent: Profile, key: Field) -> KeyMatch:
    reason = f"Its table holds all of that table's key ({', '.join(parent.table.primary_key)})."
    return KeyMatch(parent, key, 0.75, "composite", reason)


def _holds_key(
    child: Profile, child_fields: Mapping[KeyName, Field], parent: Profile, keys: list[Field]
) -> bool:
    if parent.subject == child.subject:
        return False
    if not all(
        key.name in child_fields and comparable(child_fields[key.name].family, key.family) for key in keys
    ):
        return False
    has_same_key = {child_fields[key.name].column.name.lower() for key in keys} == set(
        child.table.primary_key
    )
    return not has_same_key or child.subject.startswith(parent.subject)


def by_joins(joins: list[tuple[Term, Term]], tables: Iterable[Profile], found: Matches) -> Matches:
    """A join has no direction: the parent is the side that is its own table's key."""
    joined = {column for pair in joins for column in pair}
    places = {f.column.iri: (p, f) for p in tables for f in p.fields if f.column.iri in joined}
    offers: dict[Term, list[KeyMatch]] = defaultdict(list)
    for pair in sorted({(a, b) for a, b in joins if a in places and b in places}):
        for one, other in (pair, pair[::-1]):
            (child, field), (parent, key) = places[one], places[other]
            named = found.get(one)
            if named and named.key is key:
                reason = f"A query joins on the two. {named.reason}"
                offers[one].append(KeyMatch(parent, key, 0.98, "join", reason))
            elif _outranks(parent, key, child, field) and not (named and _stands(named, parent, key)):
                reason = "A query joins it to that table's key."
                confidence = 0.8 + parent.standing + 0.05 * (parent.table.schema == child.table.schema)
                offers[one].append(KeyMatch(parent, key, confidence, "join", reason))
            elif (via := found.get(other)) and not named and not child.is_key(field.column):
                reason = f"A query joins it to {parent.table.name}.{key.column.name}, which refers there."
                offers[one].append(KeyMatch(via.parent, via.key, min(via.confidence, 0.7), "join", reason))
    return {column: match for column, matches in offers.items() if (match := best(matches))}


def by_tests(references: list[tuple[Term, Term]], tables: Iterable[Profile]) -> Matches:
    """A column may be tested against several, of which a key is the likeliest parent."""
    parents = {parent for _, parent in references}
    places = {f.column.iri: (p, f) for p in tables for f in p.fields if f.column.iri in parents}
    known = [(child, places[parent]) for child, parent in references if parent in places and parent != child]
    return {
        child: KeyMatch(*place, 0.98, "test", "A dbt test expects its values in that column.")
        for child, place in sorted(known, key=lambda pair: _keyness(*pair[1]))
    }


def _stands(named: KeyMatch, parent: Profile, key: Field) -> bool:
    """Joining to a copy of the parent, or to another of its children, is no news."""
    is_sibling = parent.borrows_key and key.name.stem[-1:] == named.parent.words[-1:]
    return named.method in ("comment", "test") or named.parent.subject == parent.subject or is_sibling


def _outranks(parent: Profile, key: Field, child: Profile, field: Field) -> bool:
    if parent is not child and parent.subject == child.subject:
        return False
    return _keyness(parent, key) > _keyness(child, field)


def _keyness(profile: Profile, field: Field) -> int:
    if not profile.is_key(field.column):
        return 0
    if field is not profile.keys[0] or not profile.borrows_key:
        return 2
    return 0 if profile.guesses_key else 1
