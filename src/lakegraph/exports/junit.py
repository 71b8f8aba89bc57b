"""A validation report as JUnit XML: a suite for each rule, and a case for each finding or blind spot."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lakegraph.rules.gate import Gate
from lakegraph.rules.report import SEVERITIES, Finding, Report

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def as_junit(report: Report, gate: Gate | None) -> bytes:
    """Failures fail the gate and errors leave it undecided. The rest are skipped cases, with the reason."""
    fail_on, blocking = (gate and gate.fail_on) or SEVERITIES[-1], gate.blocking if gate else ()

    def unrun(rule: str, message: str) -> Element:
        return _element("error" if rule in blocking else "skipped", "", message=message)

    root = Element("testsuites", name="lakegraph")
    suites = {each.rule: SubElement(root, "testsuite", name=_text(each.rule)) for each in report.rules}

    def case(rule: str, name: str) -> Element:
        return SubElement(suites[rule], "testcase", classname=_text(rule), name=_text(name))

    for outcome in report.rules:
        if not outcome.enabled:
            case(outcome.rule, "all").append(unrun(outcome.rule, "The rule is switched off."))
        elif (passed := outcome.checked - outcome.failed) > 0:
            case(outcome.rule, "the nodes that pass").append(_element("system-out", f"{passed:,} passed."))
    failing = {finding.id for finding in report.failing(fail_on)}
    for finding in report.findings:
        details = "\n".join(filter(None, (finding.message, finding.remedy)))
        if finding.id in failing:
            verdict = _element("failure", details, message=finding.message, type=finding.severity)
        else:
            verdict = _element("skipped", details, message=_excuse(finding, fail_on))
        # Two jobs may share a name, and a viewer merges cases that do.
        case(finding.rule, f"{finding.asset} ({finding.id})").append(verdict)
    for each in report.not_evaluated:
        message = f"Not evaluated for {each.nodes:,}: " if each.nodes else "Not evaluated: "
        case(each.rule, f"not evaluated: {each.reason}").append(unrun(each.rule, message + each.reason))
    if gate and gate.unseen:
        suites["the scan"] = SubElement(root, "testsuite", name="the scan")
        message = f"{gate.unseen:,} assets vanished at once, and nobody has accepted the loss."
        case("the scan", "unseen assets").append(_element("error", "", message=message))
    for element in (root, *suites.values()):
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode").encode() + b"\n"


def _excuse(finding: Finding, fail_on: str) -> str:
    if finding.waived:
        return f"Waived until {finding.waiver_expires}: {finding.waiver_reason}"
    if finding.baseline == "known":
        return "The baseline had this finding too."
    if finding.baseline == "unknown":
        return "The baseline could not judge this asset."
    return f"Its severity, {finding.severity}, is below --fail-on {fail_on}."


def _element(tag: str, content: str, **attributes: str) -> Element:
    element = Element(tag, {name: _text(value) for name, value in attributes.items()})
    element.text = _text(content)
    return element


def _text(text: str) -> str:
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)
