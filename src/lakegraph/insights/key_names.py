"""What the name and type of a column say about it as a key."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal

from lakegraph.insights.words import Lexicon
from lakegraph.insights.words_schemes import Tokens
from lakegraph.model.vocab import PREFIXES

Family = Literal["integer", "number", "text", "date", "unknown", "other"]

_FAMILIES: dict[Family, re.Pattern[str]] = {
    "integer": re.compile(r"(tiny|small|big)?int|long|short|byte|(decimal|numeric)(\(\d+(, *0)?\))?$"),
    "number": re.compile(r"double|float|decimal|numeric"),
    "text": re.compile(r"string|(var)?char|binary"),
    "date": re.compile(r"date$"),
    "unknown": re.compile(r"$"),
}
_RUN_TOGETHER = re.compile(r"([a-z]{3,})(id|key|no|num|nbr|cd|code)")
_INITIAL = re.compile(r"([a-z])(id|no)")
_MOST_WORDS = 12
_BROADER = PREFIXES["skos"] + "broader"


@lru_cache(maxsize=4096)
def family(data_type: str) -> Family:
    spelt = data_type.strip().lower()
    if spelt.startswith("interval"):
        return "other"
    return next((name for name, pattern in _FAMILIES.items() if pattern.match(spelt)), "other")


def comparable(one: Family, other: Family) -> bool:
    """Ids that passed through a data frame often arrive as doubles."""
    return one == other or "unknown" in (one, other) or {one, other} == {"integer", "number"}


@dataclass(frozen=True, slots=True)
class KeyName:
    """`ship_to_address_id_2` has the stem ship, to, address and the mark id."""

    stem: Tokens
    mark: str = ""
    is_code: bool = False
    # A count such as `orders` refers to nothing.
    is_plural: bool = False
    is_id: bool = field(init=False, compare=False)
    # The stem as one word, whole and then each shorter end of it.
    ends: tuple[str, ...] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_id", bool(self.mark) and not self.is_code)
        ends = tuple("".join(self.stem[start:]) for start in range(len(self.stem)))
        object.__setattr__(self, "ends", ends or ("",))


class KeyWords:
    """The word lists of ontology/words/keys.ttl."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.tokens = lexicon.tokens
        self.marks = lexicon.scheme("keyMarks").words
        self.codes = lexicon.scheme("keyCodes").words
        self.common = lexicon.scheme("keyCommonNames").words
        self.copies = lexicon.scheme("keyCopyAffixes").words
        self.records = lexicon.scheme("keyRecordWords").words
        self.qualifiers = lexicon.scheme("keyQualifiers").words
        self.outsiders = lexicon.scheme("keyOutsiders").words
        self.discriminators = lexicon.scheme("keyDiscriminators").words
        self.groupings = lexicon.scheme("keyGroupings").words
        self.link_words = lexicon.scheme("keyLinkWords").words
        self.link_ends = lexicon.scheme("keyLinkEnds").words
        self.self_roles = lexicon.scheme("keySelfRoles").phrases
        affixes = lexicon.scheme("keyTableAffixes").phrases
        self.affixes = {"".join(phrase): concepts[0].name for phrase, concepts in affixes.items()}
        entities, roles = lexicon.scheme("keyEntities"), lexicon.scheme("keyRoles")
        names = {
            name: ["".join(self.tokens(label)) for label in concept.labels]
            for name, concept in entities.concepts.items()
        }
        self.dates = frozenset(names["keyDate"])
        self.synonyms = {name: group for group in names.values() for name in group}
        self.players = {
            phrase: [name for kind in concepts[0].values(_BROADER) for name in names.get(kind, ())]
            for phrase, concepts in roles.phrases.items()
        }
        self.actors = self.players["creator",]
        self.role_words = frozenset(
            {"by", *(word for role in (*self.players, *self.self_roles) for word in role)}
        )
        self.read = cache(self._read)

    def _read(self, name: str) -> KeyName:
        name = name.removesuffix("__c")
        words = tuple(word for word in self.tokens(name) if not word.isdecimal())[-_MOST_WORDS:]
        if not words:
            return KeyName(())
        if len(words) == 1 and (initial := _INITIAL.fullmatch(words[0])):
            words = (initial[1], *self.tokens(initial[2]))
        if words[-1] not in self.marks and (run := _RUN_TOGETHER.fullmatch(words[-1])):
            words = (*words[:-1], *self.tokens(run[1]), *self.tokens(run[2]))
        if words[-1] in self.marks:
            return KeyName(self._bare(words[:-1]), words[-1])
        if words[0] in self.marks and words[-1] not in self.common:
            return KeyName(self._bare(words[1:]), words[0])
        if len(words) > 2 and words[-2] in self.marks and words[-1] in self.qualifiers:
            return KeyName((words[-1], *words[:-2]), words[-2])
        is_plural = name.lower().endswith("s") and not words[-1].endswith("s")
        if words[-1] in self.codes:
            return KeyName(words[:-1], words[-1], is_code=True)
        if words[0] == "code" and len(words) > 1:
            return KeyName(words[1:], words[0], is_code=True)
        return KeyName(words, is_plural=is_plural)

    def _bare(self, stem: Tokens) -> Tokens:
        """Without the further marks of `fk_customer_id` or `customer_dim_key`."""
        while stem and (stem[-1] in self.marks or stem[-1] in ("dim", "dimension", "hash")):
            stem = stem[:-1]
        return stem[1:] if stem and stem[0] in self.marks else stem


def abbreviates(short: str, full: str) -> bool:
    """It starts alike and keeps the order of the letters, as `whs` does for `warehouse`."""
    letters = iter(full)
    return bool(short) and short[0] == full[:1] and all(letter in letters for letter in short)
