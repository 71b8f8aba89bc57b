"""The tables of a schema or catalog, indexed by every name under which a column may refer to them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lakegraph.insights.key_names import KeyWords
from lakegraph.insights.key_tables import Profile

# Bounds the work for a column, however many tables share a name.
_MOST_NAMESAKES = 8


class Parent(NamedTuple):
    profile: Profile
    weight: float
    # By its table's name, its key's name, a shortened name or an abbreviation.
    by: str


class Parents:
    def __init__(self, profiles: list[Profile], words: KeyWords) -> None:
        self.subjects = {profile.subject for profile in profiles}
        self._words = words
        self._prefixed_keys = {name for profile in profiles if (name := _prefixed_key(profile))}
        self._first_words = Counter(words[0] for words in {p.words for p in profiles} if len(words) > 1)
        index: dict[str, list[Parent]] = defaultdict(list)
        for profile in profiles:
            if profile.keys:
                weights: dict[str, Parent] = {}
                for name, weight, by in self._names(profile):
                    weights.setdefault(name, Parent(profile, weight + profile.standing, by))
                for name, parent in weights.items():
                    index[name].append(parent)
        self._index = {
            name: sorted(parents, key=lambda parent: -parent.weight)[:_MOST_NAMESAKES]
            for name, parents in index.items()
        }

    def named(self, name: str) -> list[Parent]:
        return self._index.get(name, [])

    def has_any(self, names: Iterable[str]) -> bool:
        return not self._index.keys().isdisjoint(names)

    def _names(self, profile: Profile) -> Iterator[tuple[str, float, str]]:
        """The strongest first."""
        words, key = profile.words, profile.keys[0]
        stem = "".join(key.name.stem)
        yield profile.subject, 0.8 if profile.guesses_key else 0.88, "table"
        if stem and not profile.borrows_key:
            yield stem, 0.8 - 0.01 * len(words), "key"
        elif stem and (weight := self._claim(profile)):
            yield stem, weight, "key"
        if prefixed := _prefixed_key(profile):
            yield prefixed, 0.75, "key"
        for synonym in self._words.synonyms.get(profile.subject, ()):
            yield synonym, 0.65, "short"
        for length in range(1, min(len(words), 4)):
            # An application's or module's prefix, and not the owner of `order_line`.
            if self._first_words[words[0]] < 2 or "".join(words[:length]) in self.subjects:
                break
            yield "".join(words[length:]), 0.72 - 0.04 * length, "short"
        if len(words) > 1:
            if words[-1] in self._words.records and not stem:
                yield "".join(words[:-1]), 0.64, "short"
            if stem and not profile.borrows_key:
                yield words[0][0] + stem, 0.62, "abbreviation"
            yield "".join(word[0] for word in words), 0.56, "abbreviation"
        whole = words if len(words) == 1 else key.name.stem
        if len(whole) == 1 and (not profile.borrows_key or whole == words[:1]):
            for length in range(3, min(len(whole[0]) - 1, 6)):
                yield whole[0][:length], 0.56, "abbreviation"

    def _claim(self, profile: Profile) -> float:
        """The claim of a table to a key that is not named after it, nor after any other."""
        key = profile.keys[0]
        stem = key.name.stem
        if "".join(stem) in self.subjects or "".join(stem) in self._prefixed_keys:
            return 0
        if not key.name.mark and "".join(stem) in self._words.common:
            return 0
        if profile.guesses_key and any("".join(stem[start:]) in self.subjects for start in range(len(stem))):
            return 0
        is_in_name = profile.words[: len(stem)] == stem or profile.words[-len(stem) :] == stem
        if not is_in_name and (profile.is_fact or (profile.guesses_key and _opens_with_two_ids(profile))):
            return 0
        start = key.column.name[:3].lower()
        describes_it = any(
            each.name.stem[:1] == stem[:1] or (not profile.prefix and each.column.name[:3].lower() == start)
            for each in profile.fields
            if each is not key and not each.name.is_id and each.family != "number"
        )
        # `user_settings` is about users, and is not where they are listed.
        rest = profile.words[len(stem) :] if profile.words[: len(stem)] == stem else ()
        if key.name.is_id and not describes_it and not self._words.records.issuperset(rest):
            return 0
        if profile.guesses_key and not describes_it and not profile.subject.startswith(start):
            return 0
        return (0.54 if profile.guesses_key else 0.68) + 0.06 * is_in_name + 0.04 * describes_it


def _opens_with_two_ids(profile: Profile) -> bool:
    """As links and facts do, where neither identifies a row."""
    return sum(each.name.is_id and bool(each.name.stem) for each in profile.fields[:2]) == 2


def _prefixed_key(profile: Profile) -> str:
    """What other tables call a key such as `t_id` or `s_symbol`, which only its prefix tells apart."""
    if not profile.prefix or not profile.keys:
        return ""
    name = profile.keys[0].name
    return "" if name.stem and name.mark else profile.prefix + "".join(name.stem)
