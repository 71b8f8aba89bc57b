"""The words in a name, however it is spelt, and the word lists that give them meaning."""

import re
import unicodedata
from functools import lru_cache

from pyoxigraph import Quad, RdfFormat, parse

from lakegraph.insights.words_schemes import Concept, Scheme, Tokens, read_concepts
from lakegraph.model.errors import BadInput
from lakegraph.model.knowledge import ONTOLOGY_DIR

# An acronym keeps its plural: `userIDs`, `URLs`.
_PIECE = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_A-Za-z]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_RUN = 48
_SHORTEST_UNKNOWN_STEM = 4


class Lexicon:
    def __init__(self, concepts: dict[str, Concept]) -> None:
        self.concepts = concepts
        self._schemes: dict[str, Scheme] = {}
        self._names: dict[str, Tokens] = {}
        self._runs: dict[str, Tokens] = {}
        self._expansions = {
            spelling.lower(): _pieces(concept.label)
            for concept in self._members("spellings")
            for spelling in concept.spellings
        }
        listed = [concept for concept in concepts.values() if concept.schemes]
        self._known = {word for concept in listed for label in concept.labels for word in _pieces(label)}
        self._invariant = self._raw("invariants")
        self._known |= {_strip_plural(word) for word in self._known - self._invariant if len(word) > 4}
        self._common = self._raw("vocabulary")
        # Short words turn up by chance inside long ones, so only some may be parts.
        self._short_parts = self._raw("shortParts") | {
            word for word in self._common | set(self._expansions) if len(word) == 3
        }
        self._endings = sorted(self._raw("endings"))

    def tokens(self, name: str) -> Tokens:
        """Lower-case singular words with abbreviations spelt out. A run of digits is a word."""
        if (found := self._names.get(name)) is None:
            found = self._names[name] = tuple(word for run in _pieces(name) for word in self._words(run))
        return found

    def scheme(self, name: str) -> Scheme:
        """The word list `urn:lakegraph:words#NAME`."""
        if name not in self._schemes:
            self._schemes[name] = Scheme(self._members(name), self.tokens)
        return self._schemes[name]

    def _members(self, scheme: str) -> list[Concept]:
        return [concept for concept in self.concepts.values() if scheme in concept.schemes]

    def _raw(self, scheme: str) -> set[str]:
        return {label.lower() for concept in self._members(scheme) for label in concept.labels}

    def _words(self, run: str) -> Tokens:
        if (found := self._runs.get(run)) is None:
            found = self._runs[run] = tuple(word for part in self._split(run) for word in self._spell(part))
        return found

    def _spell(self, word: str) -> Tokens:
        if word not in self._expansions:
            word = self._singular(word)
        return self._expansions.get(word, (word,))

    def _singular(self, word: str) -> str:
        if not word.endswith("s") or word in self._invariant or word.endswith("ss"):
            return word
        usual = _strip_plural(word)
        for candidate in (usual, word[:-1], word.removesuffix("es")):
            if candidate != word and len(candidate) > 1 and candidate in self._known:
                return candidate
        return usual if len(word) > 3 else word

    def _is_word(self, word: str) -> bool:
        return word in self._known or self._singular(word) in self._known

    def _split(self, run: str) -> Tokens:
        """A run is cut only if all of it is known words, or it ends in a word such as `id`."""
        if len(run) < 4 or len(run) > _LONGEST_RUN or not run.isalpha() or self._is_word(run):
            return (run,)
        best: dict[int, Tokens] = {0: ()}
        for start in range(len(run)):
            if start not in best:
                continue
            for end in range(start + 2, len(run) + 1):
                part = run[start:end]
                if part in self._short_parts or (len(part) > 3 and self._is_word(part)):
                    cut = (*best[start], part)
                    if end not in best or self._cost(cut) < self._cost(best[end]):
                        best[end] = cut
        if any(len(part) > 2 for part in best.get(len(run), ())):
            return best[len(run)]
        for ending in self._endings:
            if run.endswith(ending) and len(run) - len(ending) >= _SHORTEST_UNKNOWN_STEM:
                return run.removesuffix(ending), ending
        return (run,)

    def _cost(self, cut: Tokens) -> tuple[int, int]:
        # `storename` is store + name, and not stor + ename.
        return len(cut), sum(part not in self._common for part in cut)


def _pieces(name: str) -> Tokens:
    if not name.isascii():
        name = _ACCENT.sub("", unicodedata.normalize("NFKD", name.replace("ß", "ss")))
    return tuple(piece.lower() for piece in _PIECE.findall(name))


def _strip_plural(word: str) -> str:
    if word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word.removesuffix("s")


def _user_quads(turtle: str) -> list[Quad]:
    try:
        return list(parse(turtle.removeprefix("\ufeff"), RdfFormat.TURTLE))
    except SyntaxError as error:
        raise BadInput(
            f"The word list in LAKEGRAPH_WORDS is not valid Turtle at line {error.lineno}: {error.msg}. "
            "Correct that line; docs/concepts/sensitivity.md has an example."
        ) from error


def refuse_stray_words(user_turtle: str) -> None:
    """A slip in the name of a concept or of a list would else switch its words off unseen."""
    lists = {scheme for concept in lexicon("").concepts.values() for scheme in concept.schemes}
    concepts = lexicon(user_turtle).concepts
    for name, added in read_concepts(_user_quads(user_turtle)).items():
        if (added.spellings or added.schemes) and lists.isdisjoint(concepts[name].schemes):
            raise BadInput(
                f"In the word list in LAKEGRAPH_WORDS, <{added.iri}> is in none of the lists that are read, "
                "so its words would do nothing. Check its name and its skos:inScheme against ontology/words/."
            )


@lru_cache(maxsize=2)
def lexicon(user_turtle: str = "") -> Lexicon:
    """The shipped word lists, and the user's additions to them."""
    files = [ONTOLOGY_DIR / "sensitivity.ttl", *sorted(ONTOLOGY_DIR.glob("words/*.ttl"))]
    shipped = [quad for path in files for quad in parse(path=path)]
    return Lexicon(read_concepts(shipped + _user_quads(user_turtle)))
