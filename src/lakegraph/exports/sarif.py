"""A validation report as SARIF 2.1.0."""

from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from lakegraph.rules.gate import Gate
from lakegraph.rules.report import Finding, Report, RuleOutcome

_LEVELS = {"warning": "warning", "info": "note"}
_BASELINE_STATES = {"new": "new", "known": "unchanged"}
# Viewers read [text](target) as a link and {0} as an argument.
_AS_TEXT = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def as_sarif(report: Report, gate: Gate | None) -> dict[str, Any]:
    blocking = gate.blocking if gate else ()
    is_decided = not blocking and not (gate and gate.unseen)
    indexes = {outcome.rule: index for index, outcome in enumerate(report.rules)}
    notifications = [
        {
            "level": "error" if each.rule in blocking else "warning",
            "message": message(f"{each.rule} was not evaluated in full: {each.reason}"),
            "associatedRule": {"id": each.rule, "index": indexes[each.rule]},
            "properties": {"nodes": each.nodes},
        }
        for each in report.not_evaluated
    ]
    driver = {"name": "lakegraph", "version": version("lakegraph"), "rules": list(map(_rule, report.rules))}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": is_decided, "toolExecutionNotifications": notifications}],
        "results": [_result(finding, indexes[finding.rule]) for finding in report.findings],
    }
    return sarif_log(run)


def sarif_log(run: dict[str, Any]) -> dict[str, Any]:
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(outcome: RuleOutcome) -> dict[str, Any]:
    return {
        "id": outcome.rule,
        "deprecatedIds": list(outcome.aliases),
        "shortDescription": message(outcome.description or outcome.rule),
        "defaultConfiguration": {"enabled": outcome.enabled, "level": _LEVELS.get(outcome.severity, "error")},
        "properties": {
            "tags": [outcome.group],
            "checked": outcome.checked,
            "failed": outcome.failed,
            "notEvaluated": outcome.not_evaluated,
        },
    }


def _result(finding: Finding, rule_index: int) -> dict[str, Any]:
    location = {
        # Code scanning services drop a result that has no file, so the asset's name stands in for one.
        "physicalLocation": {
            "artifactLocation": {"uri": quote(finding.asset, safe="")},
            "region": {"startLine": 1},
        },
        "logicalLocations": [{"fullyQualifiedName": finding.asset, "kind": "resource"}],
    }
    waiver = {
        "kind": "external",
        "status": "accepted",
        "justification": f"{finding.waiver_reason} (until {finding.waiver_expires})",
    }
    result = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS.get(finding.severity, "error"),
        "message": message(finding.message + (f" Remedy: {finding.remedy}" if finding.remedy else "")),
        "locations": [location],
        "partialFingerprints": {"lakegraphFindingId/v1": finding.id},
        "suppressions": [waiver] if finding.waived else [],
        "properties": {"focus": finding.focus, "remedy": finding.remedy, "baseline": finding.baseline},
    }
    if finding.baseline:
        # SARIF wants a state on all results or on none, and has no word for "cannot tell".
        result["baselineState"] = _BASELINE_STATES.get(finding.baseline, "new")
    return result


def message(text: str) -> dict[str, str]:
    return {"text": text.translate(_AS_TEXT)}
