"""Telling which policy and which rules a snapshot was judged by."""

from functools import cache
from hashlib import blake2b
from pathlib import Path

from lakegraph.model.knowledge import PACKAGE_DIR, QUERIES_DIR, SHAPES_DIR
from lakegraph.rules.policy import Policy
from lakegraph.store.snapshot import Snapshot


def fingerprint(policy: Policy) -> str:
    """Changes whenever the same graph could get other findings or scores, as when a waiver expires."""
    return blake2b(_shipped() + policy.effect().encode(), digest_size=8).hexdigest()


def stamp_of(snapshot: Snapshot) -> Path:
    """The file with the fingerprint of the policy that the snapshot was judged by."""
    return snapshot.directory / "judged-by"


@cache
def _shipped() -> bytes:
    queries = [path for folder in ("premise", "score", "cost") for path in QUERIES_DIR.glob(f"{folder}/*.rq")]
    code = [path for package in ("rules", "chargeback") for path in PACKAGE_DIR.glob(f"{package}/*.py")]
    files = [*SHAPES_DIR.rglob("*.ttl"), *queries, *code]
    return blake2b(b"".join(sorted(path.read_bytes() for path in files))).digest()
