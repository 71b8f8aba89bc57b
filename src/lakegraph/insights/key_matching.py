"""The parent that a column's name points to."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lakegraph.insights.key_names import KeyName, KeyWords, abbreviates, comparable
from lakegraph.insights.key_parents import Parent, Parents
from lakegraph.insights.key_tables import Field, Profile
from lakegraph.insights.words_schemes import Tokens

LEAST_CONFIDENCE = 0.5
_REASONS = {
    "table": "Its name ends in the name of that table.",
    "key": "Its name ends in the name of that table's key.",
    "short": "Its name ends in another name for that table.",
    "abbreviation": "Its name abbreviates the name of that table.",
    "context": "Its name, after the start of its own table's name, is the name of that table.",
}


class KeyMatch(NamedTuple):
    parent: Profile
    key: Field
    confidence: float
    method: str
    reason: str


class Matcher:
    def __init__(self, parents: Parents, words: KeyWords, *, takes_bare_names: bool = False) -> None:
        self._parents = parents
        self._words = words
        # Whether it is the custom here to write `customer` for `customer_id`.
        self._takes_bare_names = takes_bare_names

    def may_match(self, name: KeyName) -> bool:
        """A quick test that most columns fail."""
        if name.mark or self._parents.has_any(name.ends):
            return True
        return not self._words.role_words.isdisjoint(name.stem)

    def match(self, field: Field, child: Profile) -> KeyMatch | None:
        """The longest end of the name that fits a parent decides."""
        stem = field.name.stem
        if not stem or not self._words.outsiders.isdisjoint(stem):
            return None
        if field.name.is_id and (match := self._end_of_link(field, child)):
            return match
        for start in range(len(stem)):
            if matches := list(self._by_name(field, child, stem[:start], stem[start:])):
                return best(matches)
        has_role_last = field.name.is_id and (
            stem[-1] in self._words.qualifiers or self._leads_with_mark(field)
        )
        if has_role_last and (matches := list(self._by_name(field, child, stem[-1:], stem[:-1]))):
            return best(matches)
        return self._by_role(field, child)

    def _end_of_link(self, field: Field, child: Profile) -> KeyMatch | None:
        if (
            self._words.link_words.isdisjoint(child.words[-1:])
            or field.name.ends[0] not in self._words.link_ends
        ):
            return None
        return best(
            KeyMatch(profile, key, weight - 0.15, "role", "Its table links two rows of that table.")
            for profile, weight, by in self._parents.named("".join(child.words[:-1]))
            if by == "table" and (key := key_for(field, profile)) and comparable(field.family, key.family)
            if not self._is_polymorphic(field, child, key, None)
        )

    def _leads_with_mark(self, field: Field) -> bool:
        return self._words.tokens(field.column.name)[:1] == (field.name.mark,)

    def _by_name(self, field: Field, child: Profile, role: Tokens, named: Tokens) -> Iterator[KeyMatch]:
        name = "".join(named)
        parents = self._parents.named(name)
        if field.family == "date" and not field.name.mark and not child.is_fact:
            return
        if field.name.mark:
            parents = [*parents, *self._in_context(name, child)]
        for parent in parents:
            if not (key := key_for(field, parent.profile)) or not self._fits(field, key, parent, role):
                continue
            if _is_only_a_reference(field, child, key, parent):
                continue
            is_own = parent.profile.subject == child.subject
            if is_own and not (parent.profile is child and self._is_another_row(field, key, role)):
                continue
            if not role and self._is_polymorphic(field, child, key, parent):
                continue
            confidence = parent.weight - 0.1 * bool(role) + _kinship(child, parent.profile)
            confidence += 0.03 * (field.name == key.name or _is_spelt_alike(field, key)) - 0.15 * (
                bool(key.name.mark) > bool(field.name.mark)
            )
            confidence -= 0.25 * (not comparable(field.family, key.family))
            if confidence >= LEAST_CONFIDENCE:
                method = "self-reference" if is_own else "role" if role else "name"
                yield KeyMatch(parent.profile, key, confidence, method, _REASONS[parent.by])

    def _in_context(self, name: str, child: Profile) -> Iterator[Parent]:
        """`status_id` of `order` or `order_line` may mean `order_status`."""
        start = ""
        for length, word in enumerate(child.words[:4], 1):
            start += word
            # A module's own table beats a general one; a link such as `film_actor` does not.
            weight = 0.78 if start in self._parents.subjects else 0.92
            for parent in self._parents.named(start + name):
                if parent.by == "table" and parent.profile is not child and not parent.profile.borrows_key:
                    yield Parent(parent.profile, weight + parent.profile.standing + 0.002 * length, "context")

    def _fits(self, field: Field, key: Field, parent: Parent, role: Tokens) -> bool:
        if key.column is field.column or field.name.is_plural > key.name.is_plural:
            return False
        if not comparable(field.family, key.family):
            # A raw layer may hold every id as text.
            return field.name == key.name and field.name.is_id and "date" not in (field.family, key.family)
        if field.name.mark:
            return not (role and parent.by == "abbreviation" and not key.name.stem)
        if parent.by == "abbreviation" or field.family == "number":
            return False
        if not key.name.mark:
            return field.name.stem[len(role) :] == key.name.stem or parent.by == "table"
        if not self._words.dates.isdisjoint((parent.profile.subject, key.name.ends[0])):
            return field.family in ("integer", "date") and field.name.stem[-1] == "date"
        # A custom field of a CRM has no room for `_id`.
        if self._takes_bare_names or field.column.name.endswith("__c"):
            return True
        is_plain = self._words.qualifiers.issuperset(role)
        return is_plain and parent.by == "table" and (field.family == "integer" or key.name.is_code)

    def _is_another_row(self, field: Field, key: Field, role: Tokens) -> bool:
        if not role or not comparable(field.family, key.family):
            return False
        is_verb = any(word.endswith(("ed", "ing")) for word in role)
        is_listed = any((word,) in self._words.self_roles or (word,) in self._words.players for word in role)
        return is_listed or (is_verb and field.name.is_id)

    def _is_polymorphic(self, field: Field, child: Profile, key: Field, parent: Parent | None) -> bool:
        """`item_id` beside `item_type`, unless that type is simply a column of the parent."""
        if key.name.stem or field.name.stem not in child.typed_stems:
            return False
        return not parent or parent.profile.typed_stems.isdisjoint([(), field.name.stem])

    def _by_role(self, field: Field, child: Profile) -> KeyMatch | None:
        stem = field.name.stem
        if field.name.is_plural or not (
            field.name.mark or field.family == "integer" or self._takes_bare_names
        ):
            return None
        own = key_for(field, child)
        if own and (own.column is field.column or not comparable(field.family, own.family)):
            own = None
        role = stem[:-1] if stem[-1] in child.words else stem[stem[0] in child.words :]
        is_own_role = role in self._words.self_roles and not (
            child.borrows_key and role in self._words.players
        )
        if own and is_own_role and not self._is_polymorphic(field, child, own, None):
            return KeyMatch(
                child, own, 0.75, "self-reference", "Its name is a role of a row of the same table."
            )
        players = self._words.players.get(stem[-2:]) or self._words.players.get(stem[-1:])
        if not players and len(stem) > 1 and stem[-1] == "by" and stem[-2].endswith("ed"):
            players = self._words.actors
        for name in players or ():
            matches = [
                KeyMatch(
                    profile, key, weight - 0.2, "role", "Its name is a role that rows of that table play."
                )
                for profile, weight, by in self._parents.named(name)
                if weight >= 0.65 and (profile is child or profile.subject != child.subject)
                if (key := key_for(field, profile)) and comparable(field.family, key.family)
                if key.column is not field.column and not self._is_polymorphic(field, child, key, None)
            ]
            if found := best(matches):
                return found._replace(confidence=max(found.confidence, LEAST_CONFIDENCE))
        return None


def key_for(field: Field, parent: Profile) -> Field | None:
    """A table may have a surrogate key and a natural one."""
    if parent.keys and parent.keys[0].name.stem:
        for key in parent.keys:
            if key.name == field.name:
                return key
    for key in parent.keys:
        if key.name.mark == field.name.mark and comparable(field.family, key.family):
            return key
    if not parent.keys:
        return None
    main = parent.keys[0]
    if field.name.is_code and not main.name.is_code:
        return None
    return main


def _is_only_a_reference(field: Field, child: Profile, key: Field, parent: Parent) -> bool:
    """`sale_id` is not `sales.product_id`. Only a declared key, as a subtype has, may be named otherwise."""
    profile, stem = parent.profile, key.name.stem
    if not profile.borrows_key or key is not profile.keys[0] or not (stem and key.name.is_id):
        return False
    if "".join(stem) in field.name.ends or parent.by == "key":
        return False
    is_unrelated = set(stem).isdisjoint(profile.words) and not abbreviates(stem[0], profile.subject)
    if profile.guesses_key or profile.is_fact or parent.by != "table":
        return is_unrelated
    return profile is not child and "".join(stem) == child.subject


def _is_spelt_alike(field: Field, key: Field) -> bool:
    return field.column.name.lower() == key.column.name.lower()


def _kinship(child: Profile, parent: Profile) -> float:
    """Of two namesakes, the one in the child's layer or module."""
    return 0.05 * bool(child.affixes & parent.affixes) + 0.005 * (child.words[:1] == parent.words[:1])


def best(matches: Iterable[KeyMatch]) -> KeyMatch | None:
    """None if two parents are equally likely."""
    ranked = sorted(matches, key=lambda match: -match.confidence)
    rivals = [match for match in ranked[1:] if match.parent is not ranked[0].parent]
    if not ranked or (rivals and ranked[0].confidence - rivals[0].confidence < 0.001):
        return None
    return ranked[0]
