"""From pySHACL's results to findings that name things as people know them."""

from collections import defaultdict
from hashlib import blake2b

from rdflib import SH, Graph, Literal
from rdflib.term import Node

from lakegraph.rules.graphs import LG
from lakegraph.rules.report import Finding, Properties, gravity
from lakegraph.rules.rulebook import Rule
from lakegraph.rules.wording import fact, fill, local_name, preferred_text, spell_path


def findings_of(
    rule: Rule, results: list[Properties], data: Graph, shapes: Graph
) -> list[tuple[Finding, list[Properties]]]:
    """Each finding with its results, whose messages now carry their values."""
    groups: dict[tuple[Node, str | None], list[Properties]] = defaultdict(list)
    spelt: dict[Node | None, str | None] = {None: None}
    for result in results:
        properties = dict(result)
        if (path := properties.get(SH.resultPath)) is not None and path not in spelt:
            spelt[path] = spell_path(shapes, path)
        groups[properties[SH.focusNode], spelt[path]].append(result)
    return [_finding(rule, focus, path, group, data, shapes) for (focus, path), group in groups.items()]


def _finding(
    rule: Rule, focus: Node, path: str | None, results: list[Properties], data: Graph, shapes: Graph
) -> tuple[Finding, list[Properties]]:
    identity = blake2b("\0".join((rule.id, str(focus), path or "")).encode(), digest_size=8).hexdigest()
    worded = [_worded(rule, identity, result, data, shapes) for result in results]

    def joined(predicate: Node) -> str:
        texts = {preferred_text(o for p, o in result if p == predicate) for result in worded}
        return " ".join(sorted(filter(None, texts)))

    severities = {local_name(dict(result)[SH.resultSeverity]).lower() for result in results}
    finding = Finding(
        rule=rule.id,
        fqn=fact(data, focus, LG.fqn),
        severity=min(sorted(severities), key=gravity),
        message=joined(SH.resultMessage) or f"{fill('{$this}', data, focus, None)} breaks {rule.id}.",
        remedy=joined(LG.remedy) or None,
        name=fact(data, focus, LG.name),
        type=fact(data, focus, LG.kind),
        focus=str(focus),
        path=path,
        id=identity,
    )
    return finding, worded


def _worded(rule: Rule, identity: str, result: Properties, data: Graph, shapes: Graph) -> Properties:
    properties = dict(result)
    focus, value = properties[SH.focusNode], properties.get(SH.value)

    def filled(text: object) -> Literal:
        return Literal(fill(str(text), data, focus, value), lang=getattr(text, "language", None))

    remedy = preferred_text(shapes.objects(properties[SH.sourceShape], LG.remedy)) or rule.remedy
    return [
        *((p, filled(o) if p == SH.resultMessage else o) for p, o in result),
        (LG.ruleId, Literal(rule.id)),
        (LG.findingId, Literal(identity)),
        *([(LG.remedy, filled(remedy))] if remedy else []),
    ]
