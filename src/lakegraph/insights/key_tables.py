"""What each table of a schema is about, and which of its columns identify a row."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from lakegraph.insights.inventory import Column, ScannedTable
from lakegraph.insights.key_names import Family, KeyName, KeyWords, abbreviates, family
from lakegraph.insights.words_schemes import Tokens

_COLUMN_PREFIX = re.compile(r"[A-Za-z][A-Za-z0-9]{0,7}_(?=.)")
_PREFIXED_SHARE = 0.75


@dataclass(eq=False, slots=True)
class Field:
    column: Column
    # Read without the prefix that the table's columns share.
    name: KeyName
    family: Family


@dataclass(eq=False, slots=True)
class Profile:
    table: ScannedTable
    words: Tokens
    # What was taken off the name: `dim`, `stg`, `bak`, `2024`.
    affixes: frozenset[str]
    subject: str
    # How fit it is to be a parent, beside tables of the same subject.
    standing: float
    is_fact: bool
    prefix: str = ""
    fields: list[Field] = field(default_factory=list)
    # Each `x` for which there is a column such as `x_type`.
    typed_stems: set[Tokens] = field(default_factory=set)
    # The columns that identify a row, the main one first.
    keys: list[Field] = field(default_factory=list)
    # The main key is another table's, as a subtype's is.
    borrows_key: bool = False
    # Nothing but its place says that the main key is one.
    guesses_key: bool = False

    def named(self, name: str) -> Field | None:
        return next((each for each in self.fields if each.column.name.lower() == name.lower()), None)

    def is_key(self, column: Column) -> bool:
        return any(key.column is column for key in self.keys)


def profiles(catalog: Iterable[list[ScannedTable]], words: KeyWords) -> list[list[Profile]]:
    """Schema by schema."""
    schemas = [[_named(table, words) for table in tables] for tables in catalog]
    in_catalog = {profile.subject for schema in schemas for profile in schema}
    for schema in schemas:
        _read_schema(schema, in_catalog, words)
    return schemas


def _read_schema(found: list[Profile], in_catalog: set[str], words: KeyWords) -> None:
    dimensions = {p.subject for p in found if "keyParentAffix" in map(words.affixes.get, p.affixes)}
    for profile in found:
        # `fact_order` is no copy of `dim_order`.
        if profile.is_fact and profile.subject in dimensions:
            profile.subject += "fact"
    subjects = {profile.subject for profile in found}
    for profile in found:
        _read_columns(profile, in_catalog, words)
    # Where `trade` calls its columns `t_…`, `t_id` is its key in any table.
    subjects |= {profile.prefix for profile in found if profile.prefix}
    housekeeping = _housekeeping_column(found)
    for profile in found:
        if housekeeping:
            profile.fields = [each for each in profile.fields if each.column.name.lower() != housekeeping]
        declared = [name for name in profile.table.primary_key if name != housekeeping]
        _find_keys(profile, declared, subjects, words)


def _housekeeping_column(schema: list[Profile]) -> str:
    """A row number or a tenant that opens most tables, and belongs to none of them."""
    openers = {p.fields[0].column.name.lower(): p.fields[0].name for p in schema if p.fields}
    counts = Counter(p.fields[0].column.name.lower() for p in schema if p.fields)
    for name, count in counts.most_common(1):
        stem = openers[name].ends[0]
        if not stem or count < max(4, _PREFIXED_SHARE * len(schema)):
            continue
        is_one_tables_key = sum(p.table.primary_key == (name,) for p in schema) == 1
        is_in_a_name = any(stem in p.subject or p.subject.startswith(stem[:3]) for p in schema)
        if not is_one_tables_key and not is_in_a_name:
            return name
    return ""


def _named(table: ScannedTable, words: KeyWords) -> Profile:
    rest, affixes = list(words.tokens(table.name)), set()
    for end in (-1, 0):
        while len(rest) > 1 and (
            rest[end] in words.affixes or rest[end] in words.copies or rest[end].isdecimal()
        ):
            affixes.add(rest.pop(end))
    sorts = {words.affixes.get(affix) for affix in affixes}
    standing = (
        0.02 * ("keyParentAffix" in sorts)
        - 0.02 * bool(sorts & {"keyChildAffix", "keyFactAffix"})
        - 0.08 * bool(affixes & words.copies)
        - 0.01 * (table.type == "View")
        + 0.01 * bool(table.primary_key)
        - 0.002 * len(affixes)
    )
    return Profile(table, tuple(rest), frozenset(affixes), "".join(rest), standing, "keyFactAffix" in sorts)


def _read_columns(profile: Profile, subjects: set[str], words: KeyWords) -> None:
    columns = [column for column in profile.table.columns if not column.is_nested]
    prefix = _shared_prefix(columns)
    spelt = "".join(words.tokens(prefix))
    # In `order_line(order_id, order_line_no)` it is the name of another table.
    if spelt in words.marks or (len(spelt) > 2 and spelt in subjects and spelt != profile.subject):
        prefix = ""
    profile.prefix = spelt if prefix else ""
    for column in columns:
        if (kind := family(column.data_type)) != "other":
            name = column.name
            if prefix and name.lower().startswith(prefix):
                name = name[len(prefix) :]
            profile.fields.append(Field(column, read := words.read(name), kind))
            if kind == "text" and not read.mark and read.stem and read.stem[-1] in words.discriminators:
                profile.typed_stems.add(read.stem[:-1])


def _shared_prefix(columns: list[Column]) -> str:
    """Audit columns at the end seldom have it, so the first few columns propose it."""
    starts = [match[0].lower() for column in columns[:4] if (match := _COLUMN_PREFIX.match(column.name))]
    prefix = max(starts, key=starts.count, default="")
    if starts.count(prefix) < 2:
        return ""
    count = sum(column.name.lower().startswith(prefix) for column in columns)
    return prefix if count >= _PREFIXED_SHARE * len(columns) else ""


def _find_keys(profile: Profile, declared: list[str], subjects: set[str], words: KeyWords) -> None:
    ranked = [
        (each.name.is_code, rank, position, each)
        for position, each in enumerate(profile.fields)
        if each.name.mark and (rank := _ownership(each, position, profile, subjects, words)) is not None
    ]
    profile.keys = [each for *_, each in sorted(ranked)]
    if not words.groupings.isdisjoint(profile.words[1:-1]):
        profile.keys = []  # `sales_by_store` has a row for each store, and is no list of stores.
    elif len(declared) == 1 and (main := profile.named(declared[0])):
        profile.borrows_key = not profile.is_key(main.column) and bool(main.name.stem)
        profile.keys = [main, *(key for key in profile.keys if key is not main)]
    elif declared:
        # One column of a composite key identifies no row, unless the rest only date or partition it.
        profile.keys = [key for key in profile.keys if _is_whole(key, profile)]
    elif _is_link(profile):
        profile.keys = []
    elif profile.fields and not any(key.name.is_id for key in profile.keys):
        first = profile.fields[0]
        if not profile.is_key(first.column) and _may_be_key(first, profile):
            profile.keys.insert(0, first)
            profile.borrows_key = profile.guesses_key = True


def _is_whole(key: Field, profile: Profile) -> bool:
    return "".join(key.name.stem) == profile.subject or (not key.name.stem and key.name.is_id)


def _is_link(profile: Profile) -> bool:
    """It is named after two ids, and holds nothing else but dates."""
    names = [each.name for each in profile.fields if each.family != "date"]
    ends = {name.stem[-1:] for name in names if name.is_id}
    return len(names) == len(ends) == 2 and ends <= {(word,) for word in profile.words}


def _may_be_key(first: Field, profile: Profile) -> bool:
    """Not if the table looks like a link between two others."""
    if len(profile.fields) > 1 and (second := profile.fields[1].name).is_id and second.stem:
        is_named_after_both = {second.stem[-1], *first.name.stem[-1:]} <= set(profile.words)
        if is_named_after_both:
            return False
    return bool(first.name.mark) or (not profile.keys and first.name.stem[:1] == profile.words[:1])


def _ownership(
    each: Field, position: int, profile: Profile, subjects: set[str], words: KeyWords
) -> int | None:
    """How clearly a column is named after its own table, 0 being clearest."""
    stem = each.name.ends[0]
    if not stem:
        return 0
    if stem == profile.subject:
        return 0 if position == 0 else 1
    if stem in subjects and stem != profile.prefix:
        return None
    if stem in words.synonyms.get(profile.subject, ()):
        return 2
    if position == 0 or each.column.name.lower() in profile.table.primary_key:
        if profile.words[-len(each.name.stem) :] == each.name.stem:
            return 2
        if not set(each.name.stem) <= set(profile.words) and any(
            abbreviates(stem, "".join(profile.words[start:])) for start in range(len(profile.words))
        ):
            return 3
    return None
