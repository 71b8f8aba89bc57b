"""The categories of sensitive data, and the column types that can hold each."""

import re
from dataclasses import dataclass
from functools import lru_cache

from lakegraph.insights.words import Lexicon
from lakegraph.insights.words_schemes import Concept
from lakegraph.model.errors import BadInput
from lakegraph.model.vocab import LG, PREFIXES, Term, text

_FAMILIES = {
    "flag": "boolean",
    "time": "date timestamp timestamp_ntz timestamp_ltz interval",
    "whole": "tinyint smallint int integer bigint long short byte",
    "fraction": "float double real decimal numeric",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_TYPE = re.compile(r"(?:array\s*<\s*)*(\w*)(\(\s*\d+\s*(?:,\s*0\s*)?\))?")
_HOLDS = {
    "text": {"text"},
    "number": {"text", "whole"},
    "measure": {"text", "whole", "fraction"},
    "expiry": {"text", "whole", "time"},
    "date": {"text", "whole", "time"},
    "trait": {"text", "whole", "fraction", "flag"},
}


@dataclass(frozen=True, slots=True, eq=False)
class Category:
    id: str
    holds: str
    # What every insight of this category states.
    details: tuple[tuple[Term, Term], ...]

    def fits(self, data_type: str) -> bool:
        return family(data_type) in _HOLDS[self.holds]


@lru_cache(maxsize=4096)
def family(data_type: str) -> str:
    """An array counts as its elements, and a type that could hold anything as text."""
    name, no_scale = _TYPE.match(data_type.lower()).groups()  # type: ignore[union-attr]
    return "whole" if no_scale and name in ("decimal", "numeric") else _FAMILY_OF.get(name, "text")


def categories(lexicon: Lexicon) -> dict[str, Category]:
    """By the name of the concept."""
    return {name: _category(concept) for name, concept in lexicon.scheme("categories").concepts.items()}


def setting(concept: Concept, key: str, choices: list[str], default: str = "") -> str:
    """One of the choices, since a slip in the user's list would else switch its words off unseen."""
    if (value := concept.value(key, default)) not in choices:
        raise BadInput(
            f"In the word list in LAKEGRAPH_WORDS, <{concept.iri}> has {value!r} for "
            f"{key.rpartition('#')[2]}. Give it one of: {', '.join(choices)}."
        )
    return value


def _category(concept: Concept) -> Category:
    details = [
        (LG.sensitivityCategory, f"<{concept.iri}>"),
        (LG.classification, text(concept.value(PREFIXES["lg"] + "classification", "PII"))),
    ]
    if regulations := concept.values(PREFIXES["lg"] + "regulation"):
        details.append((LG.regulation, text(", ".join(regulations))))
    notation = concept.value(PREFIXES["skos"] + "notation", concept.name)
    return Category(notation, setting(concept, "holds", list(_HOLDS), "measure"), tuple(details))
