"""Reading a question, such as "which table has revenue", as words to find and kinds of asset."""

from lakegraph.answers.search.index import words_of
from lakegraph.model.kinds import kinds_of
from lakegraph.sparql.parameters import asset_kinds

_OPENERS = frozenset(words_of("which what where who whose how is are do does can find show list"))
_FILLERS = _OPENERS.union(
    words_of("a about all an any by called contain containing contains data for from get has have having"),
    words_of("hold holds i in it me my named of on our own owned owns s should some store stored stores"),
    words_of("that the there to use we with"),
)


def is_question(text: str) -> bool:
    first, *others = text.lower().split()
    return bool(others) and (first in _OPENERS or text.rstrip().endswith("?"))


def as_question(text: str) -> tuple[list[str], set[str] | None]:
    """The first kind that is named is what is asked for. Words are cut to the singular, as they match by
    their beginnings."""
    named = {name: {kind} for name, kind in asset_kinds().items()}
    named |= {"table": set(kinds_of("Relation")), "column": {"Column"}, "field": {"Column"}}
    words, kinds = list[str](), None
    for typed in text.lower().replace("?", " ").replace("'", " ").split():
        if kinds is None and _singular(typed) in named:
            kinds = named[_singular(typed)]
        elif typed not in _FILLERS and _singular(typed) not in ("column", "field"):
            words += map(_singular, words_of(typed))
    return words, kinds


def _singular(word: str) -> str:
    if len(word) < 4:
        return word
    return word[:-3] if word.endswith("ies") and len(word) > 6 else word.removesuffix("s")
