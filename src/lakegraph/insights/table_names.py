"""What a table's name says: the words for its subject, and those that mark a tier or a copy."""

import re
from functools import cache
from typing import NamedTuple

from lakegraph.insights.inventory import ScannedTable
from lakegraph.insights.words import Lexicon

_PART = re.compile(r"[^\W_]+")
_VERSION = re.compile(r"v\d{1,2}")
_DIGITS = "0123456789"


class TableName(NamedTuple):
    # The parts of the name as they are spelt, without the marks at either end.
    parts: tuple[str, ...]
    # The same as words, without numbers.
    subject: tuple[str, ...]
    copy_mark: str
    tier_marks: tuple[str, ...]


class TableNames:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._copies, self._tiers = lexicon.scheme("copyNames"), lexicon.scheme("tierNames")
        self._read = cache(self._read_name)
        self.is_audit_column = cache(self._is_audit_column)

    def of(self, table: ScannedTable) -> TableName:
        return self._read(table.name)

    def is_in_scratch_place(self, table: ScannedTable) -> bool:
        return bool(
            self._lexicon.scheme("copyPlaces").find(self._lexicon.tokens(f"{table.catalog} {table.schema}"))
        )

    def _read_name(self, name: str) -> TableName:
        parts, copy_marks, tier_marks = _PART.findall(name.lower()), [], []
        for end in (-1, 0):
            while len(parts) > 1:
                words = self._lexicon.tokens(parts[end].rstrip(_DIGITS))
                if words in self._copies.phrases or _VERSION.fullmatch(parts[end]):
                    copy_marks.append(parts[end])
                elif words in self._tiers.phrases:
                    tier_marks.append(parts[end])
                elif not (end == -1 and parts[end].isdigit() and self._has_copy_mark(parts)):
                    break
                parts.pop(end)
        subject = tuple(word for word in self._lexicon.tokens("_".join(parts)) if not word.isdigit())
        return TableName(tuple(parts), subject, next(iter(copy_marks), ""), tuple(tier_marks))

    def _has_copy_mark(self, parts: list[str]) -> bool:
        return any(self._lexicon.tokens(part) in self._copies.phrases for part in parts)

    def _is_audit_column(self, name: str) -> bool:
        return (
            name.startswith("_") or self._lexicon.tokens(name) in self._lexicon.scheme("auditColumns").phrases
        )
