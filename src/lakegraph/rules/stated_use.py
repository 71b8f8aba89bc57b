"""What the policy says of use. Verdicts rest on it, so they follow the policy as findings do."""

from concurrent.futures import ThreadPoolExecutor

from pyoxigraph import Literal, NamedNode, Quad, Store

from lakegraph.model.vocab import PREFIXES
from lakegraph.rules.policy import Policy
from lakegraph.sparql.derivation import changing
from lakegraph.sparql.values import plain_value

_STATED, _CLOCK = (NamedNode(PREFIXES["lg"] + name) for name in ("onlyThroughDatabricks", "clock"))


def stated_places(store: Store) -> set[str]:
    return {str(plain_value(quad.object)) for quad in store.quads_for_pattern(None, _STATED, None)}


def follows(store: Store, policy: Policy) -> bool:
    return stated_places(store) == set(policy.only_through_databricks)


def state_use(store: Store, policy: Policy) -> None:
    if follows(store, policy):
        return
    with ThreadPoolExecutor(2) as threads, changing(store, "lg:onlyThroughDatabricks", threads):
        for quad in list(store.quads_for_pattern(None, _STATED, None)):
            store.remove(quad)
        scans = [quad.subject for quad in store.quads_for_pattern(None, _CLOCK, None)]
        store.extend(
            Quad(scan, _STATED, Literal(place)) for scan in scans for place in policy.only_through_databricks
        )
