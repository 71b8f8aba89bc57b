"""Which columns hold sensitive data: by tag, name, comment or mask, and then along column lineage."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Column, Inventory, ScannedTable
from lakegraph.insights.sensitive_categories import Category, family
from lakegraph.insights.sensitive_names import Cue, SensitiveNames
from lakegraph.insights.sensitive_subjects import WEAK, RowSubject, subject_of, weigh
from lakegraph.insights.words import Lexicon
from lakegraph.model.vocab import LG, Term, text

_BY_COMMENT, _BY_MASK, _SUREST_COPY = 0.8, 0.7, 0.9
# What is left of the confidence when a column takes another name, or mixes several sources.
_RENAMED, _MIXED = 0.85, 0.6


class _Finding(NamedTuple):
    category: Category
    confidence: float
    method: str
    reason: str


def sensitive_columns(inventory: Inventory, lexicon: Lexicon) -> Iterator[Insight]:
    names = SensitiveNames(lexicon)
    found = {iri: finding for table in inventory.tables.values() for iri, finding in _in_table(names, table)}
    _follow_lineage(names, inventory, found)
    for table in inventory.tables.values():
        for column in table.columns:
            if finding := found.get(column.iri):
                category = finding.category
                path = ((LG.fieldPath, text(column.name)),) if column.is_nested else ()
                yield Insight(
                    "sensitivity", column.iri, category.id, *finding[1:], details=category.details + path
                )


def _in_table(names: SensitiveNames, table: ScannedTable) -> Iterator[tuple[Term, _Finding]]:
    members: dict[str, list[str]] = defaultdict(list)
    for column in table.columns:
        parent, leaf = _parent_and_leaf(column)
        members[parent].append(leaf)
    short = names.unprefixed(members[""])
    subjects = {"": _subject_of_table(names, table, [short.get(name, name) for name in members[""]])}

    def subject_at(path: str) -> RowSubject:
        if path not in subjects:
            outer, _, name = path.rpartition(".")
            subjects[path] = subject_of(names, name, members.get(path, []), subject_at(outer))
        return subjects[path]

    for column in table.columns:
        parent, leaf = _parent_and_leaf(column)
        leaf = short.get(column.name, leaf)
        cue = (None if parent else names.cue_with_table(table.name, leaf)) or names.cue(leaf)
        if not (cue or column.comment or column.tags or column.is_masked or column.is_nested):
            continue
        finding = _by_tag(names, column) if column.tags else None
        # A struct is judged by its fields.
        if not finding and column.name not in members:
            finding = _by_words(names, column, cue, subject_at(parent))
        if not finding and column.is_masked:
            category = names.named_category(column.name) or names.category("confidential")
            finding = _Finding(category, _BY_MASK, "mask", "It has a column mask.")
        if finding and (finding.method == "tag" or not _is_cleared(names, column, finding.category)):
            yield column.iri, finding


def _parent_and_leaf(column: Column) -> tuple[str, str]:
    parent, _, leaf = column.name.rpartition(".") if column.is_nested else ("", "", column.name)
    return parent, leaf


def _subject_of_table(names: SensitiveNames, table: ScannedTable, members: list[str]) -> RowSubject:
    subject = subject_of(names, table.name, members)
    if subject.kind == "unknown":
        opening = " ".join(table.comment.partition(".")[0].split()[:8])
        is_of_people = not {"person", "patient"}.isdisjoint(names.subjects(opening)[1])
        if is_of_people or any(tag.is_sensitive for tag in table.tags):
            return replace(subject, kind="record")
    return subject


def _by_tag(names: SensitiveNames, column: Column) -> _Finding | None:
    if not (tags := sorted(tag.spelt for tag in column.tags if tag.is_sensitive)):
        return None
    said = ", ".join(tags)
    cue = names.cue(column.name)
    category = (
        names.named_category(said)
        or (cue.category if cue else None)
        or names.marked_category(said)
        or names.category("confidential")
    )
    return _Finding(category, 1.0, "tag", f"It is tagged {said}.")


def _is_cleared(names: SensitiveNames, column: Column, category: Category) -> bool:
    """`pii = false` clears any category, but `pci = false` does not clear an email address."""
    for tag in column.tags:
        if tag.is_sensitive is False:
            denied = names.named_category(tag.key) or names.marked_category(tag.key)
            if denied in (None, category, names.category("personal")):
                return True
    return False


def _by_words(names: SensitiveNames, column: Column, cue: Cue | None, subject: RowSubject) -> _Finding | None:
    parent, leaf = _parent_and_leaf(column)
    if cue and (finding := _weighed(names, cue, column, subject, "name")):
        return finding
    # `phone.number` and `name.first` are named by their struct, but `taxes.id` is no tax id.
    cue = names.cue(f"{subject.name} {leaf}") if parent else None
    if cue and cue.needs != "nothing" and names.tokens(leaf) == ("id",):
        cue = None
    if cue and cue.needs != "key" and (finding := _weighed(names, cue, column, subject, "name")):
        return finding
    if column.comment and not names.is_about_a_value(leaf) and (cue := names.cue_in_comment(column.comment)):
        is_key = names.tokens(leaf)[-1:] in (("id",), ("key",), ("sk",))
        if (cue.needs == "nothing" or not is_key) and (
            finding := _weighed(names, cue, column, subject, "comment")
        ):
            return finding._replace(confidence=min(finding.confidence, _BY_COMMENT))
    return None


def _weighed(
    names: SensitiveNames, cue: Cue, column: Column, subject: RowSubject, method: str
) -> _Finding | None:
    if not cue.category.fits(column.data_type) or not (weight := weigh(names, cue, subject)):
        return _weighed(names, cue.otherwise, column, subject, method) if cue.otherwise else None
    return _Finding(cue.category, weight[0], method, f'Its {method} says "{cue.phrase}"{weight[1]}.')


def _follow_lineage(names: SensitiveNames, inventory: Inventory, found: dict[Term, _Finding]) -> None:
    """The surest first. A column is taken up again only when it gets surer, so cycles end."""
    targets: dict[Term, list[Term]] = defaultdict(list)
    pairs = [pair for pair in dict.fromkeys(inventory.column_lineage) if pair[0] != pair[1]]
    for source, target in pairs:
        targets[source].append(target)
    sources = Counter(target for _, target in pairs)
    columns = {
        column.iri: (table, column)
        for table in inventory.tables.values()
        for column in table.columns
        if column.iri in targets or column.iri in sources
    }
    queue = sorted((-finding.confidence, iri) for iri, finding in found.items() if iri in targets)
    while queue:
        _, iri = heapq.heappop(queue)
        table, column = columns[iri]
        category, confidence = found[iri][:2]
        for target in targets.get(iri, ()):
            if target not in columns or _is_cleared(names, copy := columns[target][1], category):
                continue
            left = round(min(confidence * _kept(names, column, copy, sources[target]), _SUREST_COPY), 2)
            if left >= WEAK and (target not in found or (found[target].confidence < min(left, _BY_MASK))):
                reason = f"Its values are made from {table.fqn}.{column.name}, which is judged sensitive."
                found[target] = _Finding(category, left, "lineage", reason)
                heapq.heappush(queue, (-left, target))


def _kept(names: SensitiveNames, source: Column, target: Column, sources: int) -> float:
    """Lineage does not say how a value was changed, so the name and the type must allow a copy."""
    before, after = family(source.data_type), family(target.data_type)
    old, new = _parent_and_leaf(source)[1], _parent_and_leaf(target)[1]
    if names.tokens(old) == names.tokens(new):
        return float(before == after or ("text" in (before, after) and after != "flag"))
    if before != after or after == "flag" or names.is_about_a_value(new):
        return 0
    if sources > 1:
        return _MIXED if after == "text" else 0
    return _RENAMED
