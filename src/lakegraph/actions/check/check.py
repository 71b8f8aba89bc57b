"""Whether a set of changes is safe, judged against a scan."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from pyoxigraph import Store

from lakegraph.actions.check.altering import drop_column, rename_column
from lakegraph.actions.check.dbt import apply_dbt
from lakegraph.actions.check.draft import CatalogDraft, Slot
from lakegraph.actions.check.effects import Effects
from lakegraph.actions.check.places import CannotRead, Place
from lakegraph.actions.check.revoking import Revocations
from lakegraph.actions.check.session import SqlSession
from lakegraph.actions.check.verdicts import GRAVEST_FIRST, ChangeCheck, CheckedChange
from lakegraph.answers.blind_spots import BlindSpots
from lakegraph.answers.impact.impact import subject_named
from lakegraph.curation.holds import Hold
from lakegraph.model.errors import BadInput
from lakegraph.model.names import Name, parse_name, split_name
from lakegraph.model.phrases import counted, sentence


@dataclass(frozen=True)
class Proposal:
    """All is content, and nothing a path. `files` has each script's name and text, in the order they run."""

    files: Sequence[tuple[str, str]] = ()
    drop: Sequence[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    dbt: str | None = None
    dbt_catalog: str | None = None
    dbt_base: str | None = None
    catalog: str | None = None
    schema: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)


def scripts_in(sql: str | Mapping[str, str] | None) -> list[tuple[str, str]]:
    return [("sql", sql)] if isinstance(sql, str) else list((sql or {}).items())


def check(store: Store, blind_spots: BlindSpots, proposal: Proposal, max_age: float) -> ChangeCheck:
    """`max_age` is the age in days up to which the scan can prove a change harmless."""
    if not 0 <= max_age <= 36_500:
        raise BadInput("The greatest age of the scan is a number of days from 0 to 36,500.")
    draft = _applied(CatalogDraft(store, blind_spots), proposal)
    effects = Effects(draft)
    found = [*effects.changes(), *Revocations(effects).changes()]
    holds = effects.impacts.holds.values()
    changes = [_with_holds(change, holds) for _, change in sorted(found, key=lambda each: each[0].order)]
    unread = [each for _, each in sorted(draft.unread, key=lambda each: each[0].order)]

    age = datetime.now(UTC) - datetime.fromisoformat(blind_spots.basis.clock)
    too_old = ""
    if age > timedelta(days=max_age):
        too_old = f"the scan is {counted(age.days, 'day')} old, and only {max_age:g} are allowed"
        changes = [_distrusted(each, too_old) for each in changes]
    verdicts = {"safe", *(each.verdict for each in changes), *["unknown"] * bool(unread or too_old)}
    blocking = [each.verdict for each in changes if each.blocks]
    counts = {
        "breaking": blocking.count("breaks"),
        "unknown": blocking.count("unknown"),
        "accepted": sum(each.verdict in ("breaks", "unknown") and not each.blocks for each in changes),
    }
    open_unread = sum(not each.accepted for each in unread)
    clauses = [
        ", ".join([counted(len(changes), "change"), *(f"{n:,} {word}" for word, n in counts.items() if n)]),
        unread and f"{counted(len(unread), 'statement')} unread",
        open_unread < len(unread) and f"{len(unread) - open_unread:,} of those accepted",
        too_old,
    ]
    return ChangeCheck(
        verdict=next(each for each in GRAVEST_FIRST if each in verdicts),
        passed=not (blocking or open_unread or too_old),
        reason=sentence([each for each in clauses if isinstance(each, str) and each]),
        changes=changes,
        unread=unread,
        gaps=blind_spots.gaps(of_columns=any(each.kind.endswith("column") for each in changes)),
        notes=[*draft.notes, *blind_spots.notes],
        basis=blind_spots.basis,
    )


def _with_holds(change: CheckedChange, holds: Iterable[Hold]) -> CheckedChange:
    """Also a harmless change shows the hold on its table."""
    own = (hold for hold in holds if f"{change.target}.".startswith(f"{hold.fqn}."))
    return replace(change, holds=list(dict.fromkeys((*own, *change.holds))))


def _distrusted(change: CheckedChange, why: str) -> CheckedChange:
    if change.verdict in ("breaks", "unknown"):
        return change
    reason = f"No harm was seen, but {why}."
    return replace(change, verdict="unknown", reason=reason, settle=["Scan again."], accepted=None)


def _applied(draft: CatalogDraft, proposal: Proposal) -> CatalogDraft:
    if proposal.dbt is None and (proposal.dbt_catalog or proposal.dbt_base):
        raise BadInput("A dbt catalog or base manifest needs the manifest to check. Give that with --dbt.")
    if not (proposal.files or proposal.drop or proposal.rename or proposal.dbt is not None):
        raise BadInput("There is nothing to check. Give SQL, --drop, --rename or --dbt.")
    for name, value in proposal.variables.items():
        if re.search(r"[\r\n]", value):
            raise BadInput(f"The value of the variable {name} has a line break. Give it on one line.")
    catalog, schema = _defaults(proposal)
    for file, text in proposal.files:
        SqlSession(draft, catalog, schema, proposal.variables).read(file, text)
    if proposal.dbt is not None:
        apply_dbt(draft, proposal.dbt, proposal.dbt_catalog, proposal.dbt_base)
    defaults = tuple(filter(None, (catalog, catalog and schema)))
    for old, new in (*proposal.rename.items(), *((each, None) for each in dict.fromkeys(proposal.drop))):
        place = Place()
        try:
            _remove(draft, old, None if new is None else parse_name(new), defaults, place)
        except CannotRead as why:
            draft.cannot_read(place, why)
    for slot, place in draft.blind_drops.items():
        draft.cannot_read(place, f"The scan has no {slot}, so what dropping it would break is not known.")
    return draft


def _defaults(proposal: Proposal) -> tuple[str | None, str | None]:
    catalog, schema = (parse_name(each) if each else () for each in (proposal.catalog, proposal.schema))
    if len(catalog) > 1 or len(schema) > 2 or (catalog and schema[:-1] not in ((), catalog)):
        raise BadInput("--catalog takes a catalog's name, and --schema that of a schema in that catalog.")
    return next(iter(catalog or schema[:-1]), None), schema[-1] if schema else None


def _remove(draft: CatalogDraft, reference: str, to: Name | None, defaults: Name, place: Place) -> None:
    """An asset or a column that is named as for `impact`, or a relation by its short name."""
    short = parse_name(reference)
    completed = Slot("relation", (*defaults[: max(3 - len(short), 0)], *short))
    label = (len(short) < 3 and draft.scanned(completed)) or subject_named(draft.store, reference)
    if to is not None and not all(to):
        raise BadInput(f"The new name of {reference} is missing. Write OLD=NEW.")
    if label.type == "Column":
        name = split_name(label.ref)
        table = Slot("relation", name[:3])
        if to is not None:
            rename_column(draft, table, name[3:], to[-1], place)
        elif draft.find(table):
            drop_column(draft, table, name[3:], place)
        return
    slot = draft.learn(label)
    if to is None:
        if draft.find(slot):
            draft.drop(slot, place)
    elif not label.fqn or len(to) > len(slot.name):
        raise BadInput(f"{reference} cannot be renamed to {'.'.join(to)}. Give a name of the same form.")
    else:
        draft.rename(slot, (*slot.name[: -len(to)], *to), place)
