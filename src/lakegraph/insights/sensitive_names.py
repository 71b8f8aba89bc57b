"""What a name or a comment says by itself, before its table is taken into account."""

import re
from dataclasses import dataclass, replace
from functools import cache

from lakegraph.insights.sensitive_categories import Category, categories, setting
from lakegraph.insights.words import Lexicon
from lakegraph.insights.words_schemes import Concept, PhraseMatch, Scheme, Tokens
from lakegraph.model.vocab import PREFIXES

PEOPLE = frozenset({"person", "patient", "role"})
SUBJECTS = ["person", "patient", "role", "record", "address", "payment", "care", "correspondence", "thing"]
# These count only where the table is about the subject of the same name.
TOPICS = ("payment", "correspondence")
NEEDS = ["nothing", "contact", "anyone", "record", "person", "address", "patient", "key", "note", *TOPICS]
_PARTS = ["filler", "affix", "form", "trait", "aspect", "question", "aggregate", "bare", "lookup"]
# "The email address of the customer, if given" is about an email address, and it is the customer's.
_OPENING = re.compile(r"[^.,;:(\n]{0,120}")
_OWNER = re.compile(r" (?:of|for) (?!birth|death)")
_CLAUSE = re.compile(r" (?:that|which|who|where|when|used|in|from|to|with|as|if|at|on|by|is|was) ")
_DENIAL = frozenset({"no", "non", "not", "without", "never", "removed", "whether"})


@dataclass(frozen=True, slots=True)
class Cue:
    category: Category
    needs: str
    phrase: str
    # The subject that the words before the phrase name, such as `thing` in `store_phone`.
    owner: str = ""
    # The last word before the phrase that is no filler, and its subject if it has one.
    qualifier: str = ""
    qualifier_subject: str = ""
    # The next best reading of the name.
    otherwise: "Cue | None" = None


class SensitiveNames:
    def __init__(self, lexicon: Lexicon) -> None:
        self.tokens = lexicon.tokens
        self.categories = categories(lexicon)
        self._phrases = lexicon.scheme("sensitiveWords")
        self._marks = lexicon.scheme("sensitiveMarks")
        self._subjects = lexicon.scheme("subjects")
        self._category_of = {
            concept: self.categories[setting(concept, PREFIXES["skos"] + "broader", list(self.categories))]
            for scheme in (self._phrases, self._marks)
            for concept in scheme.concepts.values()
        }
        self._needs = _settings(self._phrases, "needs", NEEDS, "nothing")
        self._subject_of = _settings(self._subjects, "subject", SUBJECTS)
        part_of = _settings(lexicon.scheme("nameParts"), "part", _PARTS)
        self._parts = {
            part: {
                phrase[0]
                for phrase, concepts in lexicon.scheme("nameParts").phrases.items()
                if any(part_of[concept] == part for concept in concepts) and len(phrase) == 1
            }
            for part in _PARTS
        }
        self._openers = self._parts["question"] | self._parts["aggregate"]
        self._marked = {
            label.lower(): self._category_of[concept]
            for concept in self._marks.concepts.values()
            for label in concept.labels
        }
        self._mark_in_text = re.compile(rf"\b({'|'.join(map(re.escape, self._marked))})\b(?!\W*(free|false))")
        self.cue = cache(self._cue_in_name)
        self.cue_in_comment = cache(self._cue_in_comment)
        self.subjects = cache(self._subjects_in)
        self.is_about_a_value = cache(self._is_about_a_value)

    def category(self, notation: str) -> Category:
        return next(category for category in self.categories.values() if category.id == notation)

    def named_category(self, name: str) -> Category | None:
        """Whatever the context: for what is known to be sensitive."""
        matches = self._phrases.find(self.tokens(name))
        return self._category_of[matches[-1].concept] if matches else None

    def marked_category(self, name: str) -> Category | None:
        matches = self._marks.find(self.tokens(name))
        return self._category_of[matches[0].concept] if matches else None

    def unprefixed(self, columns: list[str]) -> dict[str, str]:
        """Old systems run the table's initials into every name: `CMCITY` is read as `CITY`."""
        joined = [name for name in columns if name.isalnum() and (name.isupper() or name.islower())]
        if len(joined) < 4 or len(joined) * 2 <= len(columns):
            return {}
        length = max(size for size in range(6) if len({name[:size] for name in joined}) == 1)
        return {name: name[length:] for name in joined if not self.cue(name)} if 2 <= length <= 4 else {}

    def cue_with_table(self, table: str, column: str) -> Cue | None:
        """`passports.number` is a passport number, but `passports.name` is none."""
        words = self.tokens(column)
        is_bare = bool(words) and self._parts["bare"].issuperset(words)
        # `cards.security_code` holds a card security code: the phrase starts in the table's name.
        joined = self._cue((*self.tokens(table)[-1:], *words)) if words else None
        if joined and joined.needs == "nothing" and not joined.qualifier and not self.cue(column):
            is_shared = joined.phrase.split()[1:2] == [words[0]]
            if is_shared and joined.category.id in ("payment_card", "credential"):
                return replace(joined, otherwise=None)
        cue = self.cue(f"{table} {column}") if is_bare or words == ("name",) else None
        while cue and cue.needs in TOPICS:
            cue = cue.otherwise
        if not cue or cue.needs in ("key", "note") or cue.category.holds == "trait":
            return None
        is_whole = cue.needs == "nothing" and cue.phrase.endswith(" name")
        return replace(cue, otherwise=None) if is_bare or is_whole else None

    def is_code_list(self, table: str) -> bool:
        """As `dim_gender` and `ref_diagnosis` are by their names."""
        words = self.tokens(table)
        rest = tuple(word for word in words if word not in self._parts["lookup"])
        cue = self._cue(rest) if rest != words else None
        return cue is not None and (cue.category.holds == "trait" or cue.phrase == "location")

    def _subjects_in(self, name: str) -> tuple[str, tuple[str, ...]]:
        """The subject of the name's last word that is no filler, and every subject in it."""
        words = self.tokens(name)
        matches = self._subjects.find(words)
        found = tuple(self._subject_of[match.concept] for match in matches)
        end = len(words)
        while end and (self._is_filler(words[end - 1]) or words[end - 1] in self._parts["affix"]):
            end -= 1
        heads = [kind for match, kind in zip(matches, found, strict=True) if match.end >= end]
        return "".join(heads[:1]), found

    def _is_about_a_value(self, name: str) -> bool:
        """As `has_email`, `email_count` and `total_salary` are."""
        words = [word for word in self.tokens(name) if not word.isdigit()] or [""]
        ends_so = words[-1] in self._parts["aspect"] and words[-1] not in ("id", "key")
        return ends_so or words[0] in self._openers

    def _cue_in_name(self, name: str) -> Cue | None:
        words = self.tokens(name)
        if "no" in words[1:]:
            words = (words[0], *("number" if word == "no" else word for word in words[1:]))
        cue = self._cue(words)
        if not cue and words[-1:] == ("number",):
            # `patient_number` is a person's id, but `order_number` and a bare `number` are not.
            as_id = self._cue((*words[:-1], "id"))
            if as_id and as_id.qualifier_subject in ("person", "patient"):
                return replace(as_id, phrase="number")
        return cue

    def _cue_in_comment(self, comment: str) -> Cue | None:
        lower = comment.lower()
        if (mark := self._mark_in_text.search(lower)) and _DENIAL.isdisjoint(re.findall(r"[a-z]+", lower)):
            return Cue(self._marked[mark[1]], "nothing", mark[1])
        return self._cue_in_opening(_OPENING.match(lower.replace("'s ", " "))[0])  # type: ignore[index]

    def _cue_in_opening(self, opening: str) -> Cue | None:
        what, *whose = _OWNER.split(_CLAUSE.split(opening)[0], maxsplit=1)
        pieces = " ".join([*whose, what]).split()
        first = next((word for word in what.split() if not self._is_filler(word)), "")
        if not _DENIAL.isdisjoint(pieces) or first in self._openers:
            return None
        cue = self._cue(tuple(word for piece in pieces for word in self.tokens(piece)))
        return cue if cue and cue.needs not in ("key", "note", *TOPICS) else None

    def _cue(self, words: Tokens) -> Cue | None:
        """The last phrase comes first, since English puts the head of a compound last."""
        cue = None
        for match in self._phrases.find(words):
            if self._is_head(words, match):
                before = words[: match.start]
                while before and self._is_filler(before[-1]):
                    before = before[:-1]
                owners = self._subjects.find(before)
                subjects = [self._subject_of[owner.concept] for owner in owners]
                # In `store_address_city` the address is the store's.
                owner = "thing" if subjects[-2:] == ["thing", "address"] else "".join(subjects[-1:])
                cue = Cue(
                    self._category_of[match.concept],
                    self._needs[match.concept],
                    " ".join(words[match.start : match.end]),
                    owner,
                    "".join(before[-1:]),
                    owner if owners and owners[-1].end == len(before) else "",
                    cue,
                )
        return cue

    def _is_head(self, words: Tokens, match: PhraseMatch) -> bool:
        """Whether the column holds what the phrase names, and not some fact about it."""
        parts, needs = self._parts, self._needs[match.concept]
        holds = self._category_of[match.concept].holds
        if match.start and (
            (words[0] in parts["aggregate"] and needs != "payment")
            or (words[0] in parts["question"] and holds != "trait")
            or words[:2] == ("number", "of")
        ):
            return False
        for word in words[match.end :]:
            if holds == "trait" and word in parts["trait"]:
                continue
            if holds in ("date", "expiry") and word in ("date", "time", "datetime", "timestamp", "on", "at"):
                continue
            if word in parts["aspect"]:
                return False
            # A phrase that needs no context is plain enough to stand before a word that we do not know.
            is_plain = needs == "payment" or (needs == "nothing" and match.end - match.start > 1)
            is_plain = is_plain and word not in self._subjects.words
            is_form = word in parts["form"] and needs != "key" and (holds, word) != ("trait", "number")
            if not (is_plain or is_form or self._is_filler(word)):
                return False
        return True

    def _is_filler(self, word: str) -> bool:
        return word in self._parts["filler"] or word.isdigit() or len(word) == 1


def _settings(scheme: Scheme, key: str, choices: list[str], default: str = "") -> dict[Concept, str]:
    return {concept: setting(concept, key, choices, default) for concept in scheme.concepts.values()}
