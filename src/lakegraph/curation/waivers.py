"""Waivers that were typed and not written into the policy file."""

from dataclasses import dataclass, replace
from datetime import date

from pyoxigraph import Store

from lakegraph.curation.editing import Editor
from lakegraph.curation.subjects import as_it_is_now, key_of, locate, one_asset, subject_of, value_of
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.iris import hashed, is_securable, parse
from lakegraph.model.names import did_you_mean
from lakegraph.rules.policy import Policy, Waiver
from lakegraph.sparql.catalogue import rows
from lakegraph.store.user_state import Entry, UserState

KIND = "waiver"
_LONGEST_REASON = 2_000


@dataclass(frozen=True)
class ListedWaiver:
    # None for one of the policy file, which is changed there.
    id: str | None
    rule: str
    asset: str
    reason: str
    expires: date
    expired: bool
    source: str
    # Of a typed one's asset, while the graph has it. One of the policy file may be a pattern.
    name: str | None = None
    iri: str | None = None


def waive(editor: Editor, rule: str, asset: str, reason: str, expires: date) -> ListedWaiver:
    known = [row["rule"] for row in rows(editor.store, "rules")]
    if rule not in known:
        raise UnknownName(f"There is no rule {rule[:80]!r}.{did_you_mean(rule, known)}")
    if not 0 < len(reason.strip()) <= _LONGEST_REASON:
        raise BadInput(f"A waiver needs a reason, of at most {_LONGEST_REASON:,} characters.")
    if expires < Policy().today:
        raise BadInput(f"{expires} has passed. Choose a later day for the waiver to expire.")
    subject = subject_of(editor.store, one_asset(editor.store, asset))
    body = {"rule": rule, "subject": subject, "reason": reason.strip(), "expires": expires.isoformat()}
    with editor.editing() as edit:
        for earlier in edit.entries(KIND):
            if (
                earlier.body["rule"] == rule
                and locate(editor.store, earlier.body["subject"]) == subject["iri"]
            ):
                edit.remove(KIND, earlier.key)
        entry = edit.put(KIND, hashed(KIND, rule, key_of(subject))[-17:-1], body)
    return _typed(editor.store, entry, Policy())


def withdraw(editor: Editor, waiver_id: str) -> None:
    with editor.editing() as edit:
        if not edit.get(KIND, waiver_id):
            raise UnknownName(
                f"There is no waiver {waiver_id[:80]!r}. One in the policy file is removed there."
            )
        edit.remove(KIND, waiver_id)


def all_waivers(store: Store, state: UserState, policy: Policy) -> list[ListedWaiver]:
    """`policy` is that of the file."""
    typed = [_typed(store, entry, policy) for entry in state.entries(KIND)]
    return [*(_listed(None, waiver, policy) for waiver in policy.waivers), *typed]


def with_typed_waivers(policy: Policy, store: Store, state: UserState) -> Policy:
    """One whose rule is gone waives nothing, and is no reason to refuse the policy."""
    known = {row["rule"] for row in rows(store, "rules")}
    typed = tuple(_waiver(store, entry) for entry in state.entries(KIND) if entry.body["rule"] in known)
    return replace(policy, waivers=policy.waivers + typed) if typed else policy


def _waiver(store: Store, entry: Entry) -> Waiver:
    body = entry.body
    subject = as_it_is_now(store, body["subject"])
    kind, _, key = parse(subject["iri"])
    asset = subject["name"] if is_securable(subject["iri"]) else f"{kind}:{'/'.join(key)}"
    where = f"Typed by {entry.author} on {entry.updated_at[:10]}"
    return Waiver(body["rule"], asset, body["reason"], date.fromisoformat(body["expires"]), False, where)


def _typed(store: Store, entry: Entry, policy: Policy) -> ListedWaiver:
    listed = _listed(entry.key, _waiver(store, entry), policy)
    if not (node := locate(store, entry.body["subject"])):
        return listed
    return replace(listed, name=value_of(store, node, "fqn") or value_of(store, node, "name"), iri=node[1:-1])


def _listed(id_: str | None, waiver: Waiver, policy: Policy) -> ListedWaiver:
    expired = not policy.holds(waiver)
    return ListedWaiver(id_, waiver.rule, waiver.asset, waiver.reason, waiver.expires, expired, waiver.where)
