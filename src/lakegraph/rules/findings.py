"""From SHACL results to findings that name things as people know them."""

from collections import defaultdict
from functools import cache
from hashlib import blake2b

from rdflib import Graph
from rdflib.term import Node

from lakegraph.model.kinds import sources_of
from lakegraph.rules.checks import ShaclResult
from lakegraph.rules.facts import Facts, Term, lg
from lakegraph.rules.graphs import LG
from lakegraph.rules.naming import FQN, KIND, NAME, NodeNames
from lakegraph.rules.report import Finding, WordedResult, gravity
from lakegraph.rules.rulebook import Rule
from lakegraph.rules.wording import preferred_text, severity_name, spell_path

_REUSED, _READ_AT = lg("isDeltaReused"), lg("historyReadAt")


def findings_of(
    rule: Rule, results: list[ShaclResult], facts: Facts, shapes: Graph, failed: dict[str, set[Term]]
) -> list[Finding]:
    """`failed` has the nodes that the rule, and each of its aliases, failed."""
    names = NodeNames(facts)
    names.read_ahead({result.focus for result in results})
    spelt = cache(lambda path: None if path is None else spell_path(shapes, path))
    severity_of = cache(severity_name)

    @cache
    def remedy_of(shape: Node) -> str | None:
        return preferred_text(shapes.objects(shape, LG.remedy)) or rule.remedy

    filled = cache(names.fill)

    def fill(template: str, focus: Term, value: Term | None) -> str:
        """A text that lists all of a node's values is made once, not once for each of them."""
        return filled(template, focus, value if "?value" in template or "$value" in template else None)

    def worded(result: ShaclResult) -> WordedResult:
        focus, value, source = result
        messages = [
            (fill(str(text), focus, value), getattr(text, "language", None))
            for text in source.messages(focus, value)
        ]
        remedy = remedy_of(source.shape)
        return WordedResult(result, messages, remedy and fill(remedy, focus, value))

    ages = _ages_of_reused(rule, {result.focus for result in results}, facts)
    groups: dict[tuple[Term, str | None], list[WordedResult]] = defaultdict(list)
    for result in results:
        groups[result.focus, spelt(result.source.path)].append(worded(result))
    return [
        Finding(
            rule=rule.id,
            fqn=facts.text(focus, FQN),
            severity=min(sorted({severity_of(each.result.source.severity) for each in group}), key=gravity),
            message=(_joined({each.message for each in group}) or f"{names.label(focus)} breaks {rule.id}.")
            + ages.get(focus, ""),
            remedy=_joined({each.remedy for each in group}) or None,
            name=facts.text(focus, NAME),
            type=facts.text(focus, KIND),
            focus=focus.value,
            path=path,
            id=blake2b("\0".join((rule.id, focus.value, path or "")).encode(), digest_size=8).hexdigest(),
            counts_for=tuple(name for name, nodes in failed.items() if focus in nodes),
            results=group,
        )
        for (focus, path), group in groups.items()
    ]


def _ages_of_reused(rule: Rule, nodes: set[Term], facts: Facts) -> dict[Term, str]:
    """A finding that rests on an earlier scan's description of a table says so."""
    values = {predicate for _, predicate in rule.needs_values}
    if {*rule.listed_by, *rule.needs}.isdisjoint(sources_of("detailReadAt")) and lg(
        "credibleRowCount"
    ) not in values:
        return {}
    reused = nodes.intersection(facts.all_links(_REUSED))
    facts.links(_READ_AT, reused)
    return {
        node: f" Its files and history were last read on {read_at[:10]}."
        for node in reused
        if (read_at := facts.text(node, _READ_AT) or facts.text(node, lg("detailReadAt")))
    }


def _joined(texts: set[str | None]) -> str:
    return " ".join(sorted(filter(None, texts)))
