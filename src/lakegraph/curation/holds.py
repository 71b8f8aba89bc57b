"""Holds: tables that must be kept, whatever their use. No plan can retire one."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from pyoxigraph import Store

from lakegraph.curation.editing import Editor
from lakegraph.curation.subjects import as_it_is_now, having, key_of, locate, one_asset, subject_of
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.iris import hashed, parse
from lakegraph.model.vocab import LG, TYPE, Term, Triple, text
from lakegraph.rules.policy import Policy
from lakegraph.sparql.catalogue import ask
from lakegraph.store.user_state import Edit, Entry

KIND, LOG = "hold", "hold-log"
LONGEST_REASON = 2_000


@dataclass(frozen=True)
class Hold:
    """`until` is the last day on which it holds, or None if it has no end."""

    fqn: str
    reason: str
    until: str | None
    author: str
    since: str

    def __str__(self) -> str:
        until = f" until {self.until}" if self.until else ""
        return f"{self.fqn} is kept by {self.author}{until}: {self.reason}"


def holds_of(store: Store) -> dict[str, Hold]:
    """Those in force today, by the table's IRI. The store must have what people said laid over it."""
    today = Policy().today.isoformat()
    return {row.pop("table"): Hold(**row) for row in ask(store, "orphans/holds") if _lasts(row, today)}


def keep(editor: Editor, table: str, reason: str, until: date | None = None) -> Hold:
    """It replaces the table's earlier hold."""
    if until and until < Policy().today:
        raise BadInput(f"{until} has passed. Choose a later day for the hold to end, or give none.")
    subject = subject_of(editor.store, node := one_table(editor.store, table))
    body = {"subject": subject, "reason": given_reason(reason), "until": until and until.isoformat()}
    with editor.editing() as edit:
        for entry in edit.entries(KIND):
            if locate(editor.store, entry.body["subject"]) == node:
                edit.remove(KIND, entry.key)
        hold = _hold(editor.store, edit.put(KIND, key_of(subject), body))
        _log(edit, "kept", hold)
    return hold


def release(editor: Editor, table: str) -> set[Term]:
    """Returns the tables that were held."""
    store = editor.store
    with editor.editing() as edit:
        entries = edit.entries(KIND)
        if not (gone := [each for each in entries if _hold(store, each).fqn == table.lower()]):
            node = one_table(store, table)
            gone = [each for each in entries if node in _tables_of(store, each)]
        if not gone:
            raise UnknownName(f"{table} has no hold. `lakegraph retire holds` lists them.")
        for entry in gone:
            edit.remove(KIND, entry.key)
            _log(edit, "released", _hold(store, entry))
    return {node for entry in gone for node in _tables_of(store, entry)}


def all_holds(store: Store, entries: Iterable[Entry]) -> list[Hold]:
    """Also those that have ended, and those whose table is not in this scan."""
    return sorted((_hold(store, entry) for entry in entries), key=lambda hold: hold.fqn)


def one_table(store: Store, reference: str) -> Term:
    if parse(node := one_asset(store, reference)).kind != "relation":
        raise BadInput(f"{reference} is no table or view. Name one as catalog.schema.table.")
    return node


def given_reason(reason: str) -> str:
    if not 0 < len(reason.strip()) <= LONGEST_REASON:
        raise BadInput(f"Give a reason, of at most {LONGEST_REASON:,} characters.")
    return reason.strip()


def hold_triples(store: Store, entries: Iterable[Entry]) -> Iterator[Triple]:
    for entry in entries:
        for table in _tables_of(store, entry):
            node = hashed(KIND, entry.key)
            yield table, LG.hasHold, node
            yield node, TYPE, LG.Hold
            yield node, LG.holdReason, text(entry.body["reason"])
            yield node, LG.heldBy, text(entry.author)
            yield node, LG.heldSince, text(entry.updated_at[:10])
            if entry.body["until"]:
                yield node, LG.heldUntil, text(entry.body["until"])


def _lasts(row: dict[str, str], today: str) -> bool:
    return (row["until"] or today) >= today


def _tables_of(store: Store, entry: Entry) -> list[Term]:
    """After a swap, the table that took the name, and the backup that has the rows that were held."""
    subject = entry.body["subject"]
    same = (node for node in having(store, "id", subject.get("id", "")) if parse(node).kind == "relation")
    return sorted(filter(None, {locate(store, subject), *same}))


def _log(edit: Edit, action: str, hold: Hold) -> None:
    until = f", until {hold.until}" if hold.until else ""
    detail = f"The hold of {hold.author} on {hold.fqn}{until}: {hold.reason}"
    edit.put(LOG, secrets.token_hex(6), {"action": action, "detail": detail})


def _hold(store: Store, entry: Entry) -> Hold:
    name = as_it_is_now(store, entry.body["subject"])["name"]
    return Hold(name, entry.body["reason"], entry.body["until"], entry.author, entry.updated_at[:10])
