"""Whom the rows of a table, or the fields of a struct, are about; and what a phrase means there."""

from dataclasses import dataclass

from lakegraph.insights.sensitive_names import PEOPLE, Cue, SensitiveNames

_ONLY_PEOPLE_HAVE = ("person_name", "birth_date", "government_id")
# One of these may be a product's or an animal's, but two together are people's.
_PEOPLE_OFTEN_HAVE = frozenset({"demographic", "special_category", "person_id", "income"})
_CONFIDENCE = {"person": 0.85, "record": 0.7, "unknown": 0.6}
_SAYS = {
    "person": "describes people",
    "record": "holds records of people",
    "unknown": "names no organisation or thing",
}
# Low enough that no rule acts on it until a person confirms it.
WEAK = 0.5


@dataclass(frozen=True, slots=True)
class RowSubject:
    # `person`, `record` (of a person), `thing` or `unknown`.
    kind: str
    name: str
    topics: frozenset[str] = frozenset()
    is_named_for_people: bool = False
    # The word that its columns start with, as in `cd_gender` and `cd_credit_rating`.
    prefix: str = ""
    # The words that stand before a street or a postcode, as in `site_street` and so in `site_city`.
    addresses: frozenset[str] = frozenset()
    # What a struct lies in.
    outer: "RowSubject | None" = None

    @property
    def told(self) -> str:
        """Why its columns may be personal. A struct that names no people has that from its table."""
        if self.outer and self.kind == "record" and self.outer.kind in ("person", "record"):
            return self.outer.told
        return f"{'the struct ' if self.outer else ''}{self.name} {_SAYS[self.kind]}"


def subject_of(
    names: SensitiveNames, name: str, members: list[str], outer: RowSubject | None = None
) -> RowSubject:
    """`members` are the names of its columns or fields."""
    head, mentioned = names.subjects(name)
    cues = [cue for member in members if (cue := names.cue(member))]
    own = [cue for cue in cues if not cue.owner and (len(cue.qualifier) < 4 or cue.needs == "nothing")]
    topics = set(mentioned) | (outer.topics & {"patient", "care"} if outer else set())
    if any(cue.owner == "patient" for cue in cues):
        topics.add("care")
    if sum(cue.category.id == "address" and cue.needs != "address" and not cue.owner for cue in cues) > 1:
        topics.add("address")
    is_linked = any(
        (cue.needs == "key" and cue.qualifier_subject in ("person", "patient"))
        or (cue.category.id in ("email", *_ONLY_PEOPLE_HAVE) and cue.needs in ("nothing", "contact"))
        for cue in cues
    ) or any(names.subjects(member)[0] in ("person", "patient") for member in members)
    is_linked = is_linked or (
        not head and len(_PEOPLE_OFTEN_HAVE & {cue.category.id for cue in own if cue.needs == "anyone"}) > 1
    )
    proofs = {cue.category.id for cue in own if cue.needs == "nothing"}.intersection(_ONLY_PEOPLE_HAVE)
    # Providers with surnames and birth dates are people, whatever their table is called.
    if head in PEOPLE or len(proofs) > 1:
        kind = "person"
    elif (
        head == "thing"
        or (head == "address" and mentioned[-2:-1] == ("thing",))
        or (names.is_code_list(name) and not is_linked and not _mentions_people(names, [name, *members]))
    ):
        kind = "thing"
    elif proofs or (
        not head
        and mentioned[-1:] != ("thing",)
        and {"email", "person_name"} <= {cue.category.id for cue in own}
    ):
        kind = "person"
    elif outer and outer.kind == "thing" and not is_linked:
        kind = "thing"
    elif is_linked or head or not PEOPLE.isdisjoint(mentioned) or (outer and outer.kind != "unknown"):
        kind = "record"
    else:
        kind = "thing" if "thing" in mentioned else "unknown"
    if not is_linked and not {"person", "patient"} & topics:
        topics.discard("payment")
    starts = {names.tokens(member)[:1] for member in members[:4]}
    prefix = "".join(*starts) if len(starts) == 1 and len(members) > 2 else ""
    addresses = frozenset(
        cue.qualifier
        for cue in cues
        if (cue.category.id, cue.needs) == ("address", "anyone") and cue.qualifier
    )
    # A one-word name that no list has, over given names and surnames, is a word for people.
    lists_people = head in ("person", "patient") or (
        "person_name" in proofs and not mentioned and len(names.tokens(name)) == 1
    )
    return RowSubject(kind, name, frozenset(topics), lists_people, prefix, addresses, outer)


def _mentions_people(names: SensitiveNames, spelt: list[str]) -> bool:
    return any(not PEOPLE.isdisjoint(names.subjects(name)[1]) for name in spelt)


def weigh(names: SensitiveNames, cue: Cue, subject: RowSubject) -> tuple[float, str] | None:
    """The confidence that the phrase is sensitive here, and the end of a sentence that says why."""
    if cue.needs == "nothing":
        return 0.95, ""
    if cue.needs == "key":
        points_away = cue.qualifier in ("to", "by")
        is_own = subject.is_named_for_people and _is_bare(names, cue, subject) and not points_away
        return (WEAK, " of a person") if is_own or cue.qualifier_subject in ("person", "patient") else None
    if cue.needs == "note":
        is_personal = subject.kind == "person" or (subject.kind == "record" and "care" in subject.topics)
        is_free = is_personal and _is_bare(names, cue, subject)
        return (WEAK, f", which is free text, and {subject.told}") if is_free else None
    if cue.needs == "payment":
        is_paid = "payment" in subject.topics and cue.owner != "thing" and subject.kind != "thing"
        return (WEAK, f", and {subject.name} holds people's payments") if is_paid else None
    if cue.needs == "correspondence":
        is_written = (
            cue.needs in subject.topics and subject.kind == "record" and _is_bare(names, cue, subject)
        )
        return (WEAK, f", and {subject.name} holds correspondence") if is_written else None
    kind = _kind_at(cue, subject)
    if cue.needs == "contact":
        # An organisation's mailbox is often one person's.
        return (WEAK, ", though it may be an organisation's") if kind == "thing" else (0.9, "")
    if kind == "thing" or not _is_met(names, cue, subject, kind):
        return None
    if (cue.category.id, cue.needs) == ("address", "record") and not (
        cue.owner or "address" in subject.topics or cue.qualifier in subject.addresses
    ):
        return WEAK, ", with no more of an address beside it"
    if cue.owner in PEOPLE and kind == "person":
        return _CONFIDENCE[kind], " of a person"
    if cue.owner and subject.kind in ("thing", "unknown"):
        return _CONFIDENCE[kind], " in a person's record"
    return _CONFIDENCE[kind], f", and {subject.told}"


def _kind_at(cue: Cue, subject: RowSubject) -> str:
    """The column's own words overrule its table, but a store's billing city is no person's."""
    if cue.owner == "thing":
        return "thing"
    if cue.owner in ("person", "patient") or (cue.owner == "role" and cue.needs in ("person", "contact")):
        return "person"
    if cue.owner and subject.kind == "unknown":
        return "record"
    return subject.kind


def _is_met(names: SensitiveNames, cue: Cue, subject: RowSubject, kind: str) -> bool:
    if cue.needs == "anyone":
        return True
    if cue.category.id == "address" and cue.qualifier in subject.addresses:
        return kind != "unknown"
    if cue.needs == "record":
        return kind != "unknown" and (bool(cue.qualifier_subject) or _is_bare(names, cue, subject))
    is_bare = _is_bare(names, cue, subject)
    if cue.needs == "person":
        return cue.qualifier_subject in PEOPLE or (kind == "person" and is_bare)
    if cue.needs == "patient":
        return cue.owner == "patient" or (is_bare and not subject.topics.isdisjoint(("patient", "care")))
    # `state` and `line` are parts of an address only beside other parts.
    is_placed = cue.qualifier_subject in PEOPLE or cue.qualifier in ("address", "home")
    return kind != "unknown" and (is_placed or (is_bare and "address" in subject.topics))


def _is_bare(names: SensitiveNames, cue: Cue, subject: RowSubject) -> bool:
    """Nothing stands before the phrase, or only the table's prefix, as in `ca_city` and `pat_name`."""
    if len(cue.qualifier) < 3 and not cue.qualifier_subject:
        return cue.qualifier not in ("os", "ad", "ip", "id")
    return cue.qualifier == subject.prefix or any(
        word.startswith(cue.qualifier) for word in names.tokens(subject.name)
    )
