"""The answer of `check` as SARIF 2.1.0."""

from typing import Any
from urllib.parse import quote

from lakegraph.actions.check.places import Unread
from lakegraph.actions.check.verdicts import ChangeCheck, CheckedChange
from lakegraph.exports.sarif import message, sarif_log
from lakegraph.model.phrases import listed
from lakegraph.model.version import __version__

_RULES = {
    "breaks": ("error", "The change breaks something that is in use."),
    "unknown": ("warning", "The scan cannot show that the change is harmless."),
    "unread": ("warning", "The statement could not be read or resolved."),
}


def as_sarif(answer: ChangeCheck) -> dict[str, Any]:
    rules = [
        {"id": rule, "shortDescription": message(text), "defaultConfiguration": {"level": level}}
        for rule, (level, text) in _RULES.items()
    ]
    results = [
        _result(each.verdict, each, _text(each), each.target)
        for each in answer.changes
        if each.verdict in _RULES
    ]
    results += [_result("unread", each, each.reason, "lakegraph-check") for each in answer.unread]
    invocation = {
        "executionSuccessful": answer.exit_status != 4,
        "exitCode": answer.exit_status,
        "exitCodeDescription": answer.reason,
    }
    driver = {"name": "lakegraph check", "version": __version__, "rules": rules}
    return sarif_log({"tool": {"driver": driver}, "invocations": [invocation], "results": results})


def _text(change: CheckedChange) -> str:
    names = [each.fqn or each.name for each in change.affected if each.certainty == "certain"]
    affects = f" It affects {listed(names, 10)}." if names else ""
    return " ".join((f"{change.kind} {change.target}: {change.reason}{affects}", *change.settle))


def _result(rule: str, at: CheckedChange | Unread, text: str, stand_in: str) -> dict[str, Any]:
    # Code scanning services drop a result that has no file.
    uri = quote(at.file, errors="replace") if at.file else quote(stand_in, safe="")
    location = {"artifactLocation": {"uri": uri}, "region": {"startLine": at.line or 1}}
    accepted = {"kind": "inSource", "status": "accepted", "justification": at.accepted}
    return {
        "ruleId": rule,
        "ruleIndex": list(_RULES).index(rule),
        "level": _RULES[rule][0],
        "message": message(text),
        "locations": [{"physicalLocation": location}],
        "suppressions": [accepted] if at.accepted else [],
    }
