"""Running the rules, each on those of its targets that can be judged."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from lakegraph.memory import collector_paused
from lakegraph.model.errors import Stopped
from lakegraph.model.knowledge import SHAPES_DIR
from lakegraph.rules.checks import ShaclResult
from lakegraph.rules.engine import Engine
from lakegraph.rules.facts import Facts, StoredFacts, Term, lg
from lakegraph.rules.findings import findings_of
from lakegraph.rules.graphs import OutOfTime
from lakegraph.rules.inputs import Inputs
from lakegraph.rules.policy import Policy
from lakegraph.rules.rdf_files import read_quads
from lakegraph.rules.report import Finding, NotEvaluated, Report, RuleOutcome, gravity
from lakegraph.rules.rulebook import CannotRun, Rule, Rulebook, open_rulebook, rulebook_of
from lakegraph.rules.shape_files import Warn
from lakegraph.rules.switches import is_shipped
from lakegraph.rules.waivers import waived
from lakegraph.rules.wording import severity_name
from lakegraph.store.snapshot import Snapshot


def validate_snapshot(
    snapshot: Snapshot,
    shapes: Sequence[Path],
    warn: Warn,
    policy: Policy | None = None,
    only: Sequence[str] = (),
) -> Report:
    """By the shipped rules, the policy and the given shapes, or by the rules that `only` names."""
    rulebook = shipped_rules_and(shapes, policy or Policy())
    return validate(StoredFacts(snapshot.open()), rulebook, warn, rulebook.chosen(only))


def validate_file(
    data: Path, shapes: Sequence[Path], warn: Warn, policy: Policy | None = None, only: Sequence[str] = ()
) -> Report:
    """By the given shapes alone or, if there are none, by the shipped rules."""
    rulebook = open_rulebook(shapes or [SHAPES_DIR], policy or Policy())
    return validate(Facts(read_quads(data)), rulebook, warn, rulebook.chosen(only))


def shipped_rules_and(shapes: Sequence[Path], policy: Policy) -> Rulebook:
    return open_rulebook([SHAPES_DIR, *shapes], policy) if shapes else rulebook_of(policy)


@dataclass
class _Run:
    results: list[ShaclResult] = field(default_factory=list)
    targets: set[Term] = field(default_factory=set)
    # How many more targets conform. They never left the store.
    cleared: int = 0
    # It found no target, and showed of some candidates that they are none.
    ruled_out: bool = False
    # Each with the reason.
    unjudged: dict[Term, str] = field(default_factory=dict)


def validate(
    facts: Facts,
    rulebook: Rulebook,
    warn: Warn,
    rules: Iterable[Rule] | None = None,
    *,
    carry_on: bool = False,
) -> Report:
    """By `rules` of the rulebook, or by all.

    Some faults of a shape show only on data. With `carry_on` that rule is not evaluated, else refused.
    """
    engine, inputs = Engine(facts), Inputs(facts)
    report = Report([], [], [], {}, rulebook.shapes, unseen=inputs.unseen)
    for rule in rulebook.rules if rules is None else rules:
        with collector_paused() if all(shape.compiled for shape in rule.shapes) else nullcontext():
            runs = {
                each.id: _run(each, engine, inputs, rulebook.policy.rule_timeout, carry_on)
                for each in rule.family
            }
            findings = waived(rule.ids, _findings(rule, runs, facts, rulebook), rulebook.policy, warn)
        report.findings.extend(findings)
        report.rules.append(_outcome(rule, runs[rule.id], findings))
        for alias in rule.aliases:
            own = [finding for finding in findings if alias.id in finding.counts_for]
            report.aliases.append(_outcome(alias, runs[alias.id], own))
        report.not_evaluated.extend(_explain(rule, runs[rule.id], inputs))
        if report.rules[-1].checked or runs[rule.id].ruled_out:
            report.ran.add(rule.id)
        report.gravest[rule.id] = rule.gravest
        report.unjudged.update((name, frozenset(run.unjudged)) for name, run in runs.items())
    for warning in dict.fromkeys(rulebook.warnings):
        warn(warning)
    report.findings.sort(
        key=lambda finding: (gravity(finding.severity), finding.rule, finding.asset, finding.id)
    )
    return report


def _findings(rule: Rule, runs: dict[str, _Run], facts: Facts, rulebook: Rulebook) -> list[Finding]:
    """A node that the rule and its aliases fail has one finding, in the words of the first to fail it."""
    failed = {name: {result.focus for result in run.results} for name, run in runs.items()}
    findings, reported = [], set[Term]()
    for each in rule.family:
        new = [result for result in runs[each.id].results if result.focus not in reported]
        findings += findings_of(replace(each, id=rule.id), new, facts, rulebook.shapes, failed)
        reported |= failed[each.id]
    return findings


def _run(rule: Rule, engine: Engine, inputs: Inputs, seconds: float, carry_on: bool) -> _Run:
    run, deadline = _Run(), time.monotonic() + seconds
    # Whether a rule's input was collected is decided node by node.
    steps = rule.steps if inputs.is_a_scan else ()
    by_node = rule.is_deactivated or rule.needs or rule.needs_values or rule.may_target or steps
    if not rule.has_constraint:
        return run
    prefiltered = (
        None if by_node else engine.prefilter(rule.shapes, None if rule.checks_stubs else lg("stub"))
    )
    run.cleared = prefiltered.cleared if prefiltered else 0
    for targeted in () if rule.is_deactivated else rule.shapes:
        nodes = prefiltered.suspects[targeted.shape] if prefiltered else engine.targets(targeted.shape)
        if not rule.checks_stubs:
            nodes -= inputs.stubs
        unread, lacking = inputs.lacking_sources(rule, nodes), inputs.lacking_values(rule, nodes)
        unread |= inputs.absent(engine.named_targets(targeted.shape))
        run.targets |= nodes
        run.unjudged |= lacking | unread
        if not rule.rests_on_presence:
            nodes.difference_update(lacking, unread)
        try:
            run.results += engine.results(targeted, nodes, deadline)
        except Stopped:
            raise
        except OutOfTime:
            reason = f"it was stopped after {seconds:g} s (simplify it, or raise rule_timeout in the policy)"
            run.unjudged |= dict.fromkeys(nodes, reason)
        except Exception as error:
            if is_shipped(rule.node) and not isinstance(error, ValueError):
                raise
            if not carry_on:
                raise CannotRun(rule.id, error) from None
            run.unjudged |= dict.fromkeys(nodes, str(CannotRun(rule.id, error)))
    if rule.may_target and not rule.is_deactivated:
        candidates = inputs.candidates(rule) - run.targets
        possible = inputs.possible_targets(rule, candidates)
        run.ruled_out = not run.targets and len(possible) < len(candidates)
        run.targets.update(possible)
        run.unjudged |= possible
    for result in run.results:
        run.unjudged.pop(result.focus, None)
    return run


def _outcome(rule: Rule, run: _Run, findings: list[Finding]) -> RuleOutcome:
    failed = {finding.node for finding in findings}
    return RuleOutcome(
        rule=rule.id,
        group=rule.group,
        severity=severity_name(rule.severity),
        enabled=not rule.is_deactivated,
        checked=run.cleared + len(run.targets) - len(run.unjudged),
        failed=len(failed),
        waived=len(failed - {finding.node for finding in findings if not finding.waived}),
        not_evaluated=len(run.unjudged),
        description=rule.description,
        aliases=rule.ids[1:],
    )


def _explain(rule: Rule, run: _Run, inputs: Inputs) -> list[NotEvaluated]:
    if rule.is_deactivated:
        return []
    if not rule.shapes:
        return [NotEvaluated(rule.id, "its shape has no target", 0)]
    if not rule.has_constraint:
        return [NotEvaluated(rule.id, "its shape has no constraint", 0)]
    # With no target at all, the want of a source may be the very cause.
    sources = rule.listed_by if run.targets else (*rule.listed_by, *rule.needs)
    sources += rule.target_sources if inputs.is_a_scan else ()
    reasons = dict.fromkeys(inputs.unlisted(sources), 0) | dict(
        sorted(Counter(run.unjudged.values()).items())
    )
    # A workspace may well have no dashboards, but a target that no source lists may be a mistake.
    has_targets = run.targets or run.cleared
    is_listed = inputs.is_a_scan and (rule.target_sources or is_shipped(rule.node))
    if not reasons and not has_targets and not is_listed:
        reasons = {"it targets nothing in this graph": 0}
    return [NotEvaluated(rule.id, reason, nodes) for reason, nodes in reasons.items()]
