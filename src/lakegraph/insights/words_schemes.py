"""SKOS word lists: reading them, and finding their phrases among the words of a name."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode, Quad

from lakegraph.model.vocab import PREFIXES

WORDS = "urn:lakegraph:words#"
_SKOS = PREFIXES["skos"]

Tokens = tuple[str, ...]


@dataclass(eq=False, slots=True, frozen=True)
class Concept:
    iri: str
    # By the predicate's IRI. A term of the word lists' own namespace is held by its local name.
    statements: dict[str, list[str]]

    @property
    def name(self) -> str:
        return self.iri.removeprefix(WORDS)

    @property
    def label(self) -> str:
        return self.value(_SKOS + "prefLabel", self.name)

    @property
    def spellings(self) -> list[str]:
        return self.values(_SKOS + "altLabel") + self.values(_SKOS + "hiddenLabel")

    @property
    def labels(self) -> list[str]:
        return self.values(_SKOS + "prefLabel") + self.spellings

    @property
    def broader(self) -> str:
        """The name of the concept above this one, if any."""
        return self.value(_SKOS + "broader")

    @property
    def schemes(self) -> list[str]:
        return self.values(_SKOS + "inScheme") + self.values(_SKOS + "topConceptOf")

    def values(self, predicate: str) -> list[str]:
        return self.statements.get(predicate, [])

    def value(self, predicate: str, default: str = "") -> str:
        """The last one stated, so that the user's file wins."""
        return (self.values(predicate) or [default])[-1]


class PhraseMatch(NamedTuple):
    concept: Concept
    start: int
    end: int


def read_concepts(quads: Iterable[Quad]) -> dict[str, Concept]:
    found: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for quad in quads:
        if isinstance(quad.object, Literal | NamedNode):
            subject = quad.subject.value if isinstance(quad.subject, NamedNode) else str(quad.subject)
            values = found[subject].setdefault(quad.predicate.value.removeprefix(WORDS), [])
            values.append(quad.object.value.removeprefix(WORDS))
    return {iri.removeprefix(WORDS): Concept(iri, statements) for iri, statements in found.items()}


class Scheme:
    """The concepts of one word list. Labels are tokenised as names are, so any spelling matches."""

    def __init__(self, concepts: list[Concept], tokens: Callable[[str], Tokens]) -> None:
        self.concepts = {concept.name: concept for concept in concepts}
        self.phrases: dict[Tokens, list[Concept]] = {}
        self._longest: dict[str, int] = {}
        for concept in concepts:
            # Another list may know `home town` as one word, which is then never cut.
            joined = (tokens(label.replace(" ", "")) for label in concept.labels if " " in label)
            spelt = [*map(tokens, concept.labels), *(phrase for phrase in joined if len(phrase) == 1)]
            for phrase in dict.fromkeys(filter(None, spelt)):
                self.phrases.setdefault(phrase, []).append(concept)
                self._longest[phrase[0]] = max(self._longest.get(phrase[0], 0), len(phrase))
        # The labels that are one word.
        self.words = frozenset(phrase[0] for phrase in self.phrases if len(phrase) == 1)

    def find(self, tokens: Tokens) -> list[PhraseMatch]:
        """From left to right, without the matches that lie inside a longer one."""
        matches: list[PhraseMatch] = []
        reached = 0
        for start, word in enumerate(tokens):
            if word not in self._longest:
                continue
            furthest = min(start + self._longest[word], len(tokens))
            for end in range(furthest, max(start, reached), -1):
                if concepts := self.phrases.get(tokens[start:end]):
                    matches += [PhraseMatch(concept, start, end) for concept in concepts]
                    reached = end
                    break
        return matches
