"""Which rules are on, and under which id a problem is reported when several rules name it."""

from collections.abc import Mapping
from functools import cache

from pyoxigraph import NamedNode, parse
from rdflib import SH, Graph, Literal
from rdflib.term import Node

from lakegraph.model.errors import BadInput
from lakegraph.model.knowledge import SHAPES_DIR
from lakegraph.model.names import did_you_mean
from lakegraph.rules.graphs import LG
from lakegraph.rules.policy import Policy
from lakegraph.rules.shape_files import Warn
from lakegraph.rules.wording import preferred_text

_DEFAULT_GROUP = "policy"


def is_shipped(node: Node) -> bool:
    """Not by its namespace, which a user's rule has too if it began as a copy of one of ours."""
    return str(node) in _shipped()


@cache
def _shipped() -> frozenset[str]:
    quads = (quad for path in SHAPES_DIR.rglob("*.ttl") for quad in parse(path=path))
    return frozenset(quad.subject.value for quad in quads if isinstance(quad.subject, NamedNode))


def group_of(graph: Graph, node: Node) -> str:
    return preferred_text(graph.objects(node, LG.ruleGroup)) or _DEFAULT_GROUP


def families(graph: Graph, nodes: Mapping[str, Node]) -> dict[str, tuple[str, ...]]:
    """For each rule, the ids of all that name its problem: the main one, and then its aliases."""
    ids = {node: name for name, node in nodes.items()}
    members = {name: [name] for name, node in nodes.items() if (node, LG.aliasOf, None) not in graph}
    for name in sorted(nodes.keys() - members.keys()):
        mains = [ids.get(main, "") for main in graph.objects(nodes[name], LG.aliasOf)]
        if len(mains) > 1 or mains[0] not in members:
            raise BadInput(
                f"The lg:aliasOf of rule {name} must be the IRI of one rule that is no alias itself."
            )
        members[mains[0]].append(name)
    return {name: tuple(family) for family in members.values() for name in family}


def apply_switches(graph: Graph, nodes: Mapping[str, Node], policy: Policy, warn: Warn) -> None:
    """A rule's own line wins over its alias's, and that over its group's."""
    groups: dict[str, list[str]] = {}
    for name, node in nodes.items():
        group = group_of(graph, node)
        members = groups.setdefault(group, [])
        # A user's rule lands in this group unasked, and its switch is meant for the shipped ones.
        if group != _DEFAULT_GROUP or is_shipped(node):
            members.append(name)
    for entries, known in ((policy.switches, {*nodes, *groups}), (policy.waivers, set(nodes))):
        for entry in entries:
            if entry.rule not in known:
                hint = did_you_mean(entry.rule, known) or " `lakegraph validate` lists the rules."
                raise BadInput(f"{entry.where}: There is no rule `{entry.rule}`.{hint}")
    family = families(graph, nodes)
    own = {switch.rule: switch.is_on for switch in policy.switches if switch.rule in nodes}
    states = {name: s.is_on for s in policy.switches if s.rule not in nodes for name in groups[s.rule]}
    for rule, is_on, where in policy.switches:
        if rule in nodes and not is_on:
            states |= dict.fromkeys(family[rule], False)
            if (main := family[rule][0]) not in own:
                warn(
                    f"{where}: {rule} is another name of {main}, so both are off. "
                    f"Add `{main} = true` to keep its findings, or `{main} = false`."
                )
    for name, is_on in (states | own).items():
        graph.set((nodes[name], SH.deactivated, Literal(not is_on)))
