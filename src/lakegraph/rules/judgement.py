"""Writing findings, scores and what each team owes into a store that is still being built."""

import gzip
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

from pyoxigraph import RdfFormat, Store, parse

from lakegraph.chargeback.books import Books
from lakegraph.chargeback.placing import team_triples
from lakegraph.memory import release_freed_memory
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.rules.facts import StoredFacts
from lakegraph.rules.fingerprint import fingerprint, stamp_of
from lakegraph.rules.graph_findings import report_triples
from lakegraph.rules.policy import Policy
from lakegraph.rules.rulebook import rulebook_of
from lakegraph.rules.stated_use import state_use
from lakegraph.rules.validation import validate
from lakegraph.sparql.derivation import Derivation, add_triples
from lakegraph.store.snapshot import Snapshot

# Kept beside the graph, so that judging it again knows exactly what to take out.
_PREMISES, _FINDINGS, _SCORES = "premises.nt.gz", "findings.nt.gz", "scores.nt.gz"
_TEAMS = "teams.nt.gz"


def judge(
    store: Store,
    snapshot: Snapshot,
    policy: Policy,
    warn: Callable[[str], None],
    clone_of: Snapshot | None = None,
) -> None:
    """`store` is `snapshot`'s own, open for writing."""
    rulebook = rulebook_of(policy)
    state_use(store, policy)
    _state_premises(store, snapshot, clone_of)
    _state_teams(store, snapshot, policy, clone_of)
    # Integrity rules visit every column, and tell of lakegraph more than of the workspace.
    rules = [rule for rule in rulebook.rules if rule.group != "integrity"]
    report = validate(StoredFacts(store), rulebook, warn, rules, carry_on=True)
    lines = BytesIO()
    lines.writelines(f"{s} {p} {o} .\n".encode() for s, p, o in report_triples(report, rules))
    del report
    findings = added = lines.getvalue()
    if clone_of:
        # Removing is slow, and a change of policy leaves most findings as they were.
        old, new = set(BytesIO(_recall(clone_of.directory / _FINDINGS))), set(BytesIO(findings))
        _remove(store, b"".join(old - new) + _recall(clone_of.directory / _SCORES))
        added = b"".join(new - old)
    release_freed_memory()
    with ThreadPoolExecutor(1) as threads:
        kept = threads.submit(_keep, snapshot.directory / _FINDINGS, findings)
        add_triples(store, added)
        scores = b""
        for path in sorted(QUERIES_DIR.glob("score/*.rq")):
            add_triples(store, derived := Derivation.read(path).run(store))
            scores += derived
        _keep(snapshot.directory / _SCORES, scores)
        kept.result()
    stamp_of(snapshot).write_text(fingerprint(policy), encoding="ascii")


def _state_premises(store: Store, snapshot: Snapshot, clone_of: Snapshot | None) -> None:
    """What the rules take from insights, which a person's decisions change after the scan."""
    premises = b"".join(Derivation.read(path).run(store) for path in sorted(QUERIES_DIR.glob("premise/*.rq")))
    _restate(store, premises, _PREMISES, snapshot, clone_of)


def _state_teams(store: Store, snapshot: Snapshot, policy: Policy, clone_of: Snapshot | None) -> None:
    lines = "".join(f"{s} {p} {o} .\n" for s, p, o in team_triples(Books(store), policy.cost.teams))
    _restate(store, lines.encode(errors="replace"), _TEAMS, snapshot, clone_of)


def _restate(store: Store, triples: bytes, file: str, snapshot: Snapshot, clone_of: Snapshot | None) -> None:
    old = set(_recall(clone_of.directory / file).splitlines(keepends=True)) if clone_of else set()
    new = set(triples.splitlines(keepends=True))
    _remove(store, b"".join(old - new))
    add_triples(store, b"".join(new - old))
    _keep(snapshot.directory / file, triples)


def _remove(store: Store, triples: bytes) -> None:
    for quad in parse(triples, RdfFormat.N_TRIPLES, lenient=True):
        store.remove(quad)


def _keep(path: Path, triples: bytes) -> None:
    path.write_bytes(gzip.compress(triples, compresslevel=1))


def _recall(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.exists() else b""
