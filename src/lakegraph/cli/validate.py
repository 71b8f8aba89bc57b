"""`lakegraph validate`."""

import sys
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import DataDirOption, Format, LimitOption, ProfileOption, ScanOption, settings_from
from lakegraph.cli.output import note, print_json, print_rows, print_table, say, warn
from lakegraph.cli.policy import ConfigOption, graph_from, policy_from
from lakegraph.model.errors import BadInput
from lakegraph.model.phrases import counted

if TYPE_CHECKING:
    from lakegraph.rules.gate import Gate, Validation
    from lakegraph.rules.report import Finding, Report

_GATE_FAILED = 1
_GATE_NOT_EVALUATED = 4
_MOST_REASONS = 12


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    TURTLE = "turtle"
    JSONLD = "jsonld"
    SARIF = "sarif"
    JUNIT = "junit"


class Severity(StrEnum):
    VIOLATION = "violation"
    WARNING = "warning"
    INFO = "info"


def validate(
    shapes: Annotated[
        list[Path] | None,
        typer.Option(help="A SHACL file, or a directory of them, to add to the shipped rules. Repeatable."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(help="Check this RDF file in place of the scan; with --shapes, by those shapes alone."),
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(help="Run only the rule with this id or alias, or the rules of this group. Repeatable."),
    ] = None,
    fail_on: Annotated[
        Severity | None,
        typer.Option(
            case_sensitive=False,
            help="Exit with status 1 if a finding is this grave or graver, or 4 if such a rule cannot run.",
        ),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="SCAN", help="Let findings that this scan had too pass the gate.")
    ] = None,
    strict: Annotated[
        bool,
        typer.Option(
            "--strict", help="Exit with status 4 if a rule as grave as --fail-on was not evaluated in full."
        ),
    ] = False,
    format: Annotated[
        ReportFormat, typer.Option(case_sensitive=False, help="turtle and jsonld give the W3C report.")
    ] = ReportFormat.TABLE,
    limit: LimitOption = 5,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Check the graph against SHACL rules."""
    from lakegraph.rules.gate import Validation
    from lakegraph.rules.validation import validate_file

    if data and (scan is not None or baseline is not None):
        raise BadInput("--data checks a file, and --scan and --baseline name scans. Leave one out.")
    if data:
        policy = policy_from(settings_from(data_dir, profile), config) if config or not shapes else None
        report = validate_file(data, shapes or [], warn, policy, rule or [])
        answer = Validation.of(report, [], fail_on, strict=strict)
    else:
        answer = graph_from(data_dir, profile, scan, config).validate(
            rule or (), shapes=shapes or (), fail_on=fail_on, strict=strict, baseline=baseline
        )
    for warning in answer.warnings:
        warn(warning)
    report, gate = answer.report, answer.gate
    _print(answer, format, limit)
    _warn_of_blind_spots(report)
    if format is not ReportFormat.TABLE:
        note(_summary(report))
    if baseline is not None and not fail_on:
        warn("--baseline only marks findings. Add --fail-on to fail on the new ones.")
    if gate:
        _exit_by(gate, report, is_against_baseline=baseline is not None)


def _exit_by(gate: "Gate", report: "Report", *, is_against_baseline: bool) -> None:
    unfinished = counted(len(gate.incomplete), "rule")
    if gate.verdict == "failed":
        what = counted(gate.failing, "new finding" if is_against_baseline else "finding")
        note(f"The gate failed: {what} at --fail-on {gate.fail_on}.", "red")
        raise typer.Exit(_GATE_FAILED)
    if gate.unseen:
        from lakegraph.store.manifest import SETTLE_THE_LOSS

        note(f"The gate is undecided: {gate.unseen:,} assets vanished at once. {SETTLE_THE_LOSS}", "red")
        raise typer.Exit(_GATE_NOT_EVALUATED)
    if gate.verdict == "undecided":
        why = (
            f"{', '.join(gate.not_run)} could not run at all. Give each what it lacks, or switch it off "
            "under [rules] in the policy file"
            if gate.not_run
            else f"{unfinished} could not be evaluated in full"
        )
        if not any(outcome.enabled for outcome in report.rules):
            why = "every rule is switched off"
        note(f"The gate is undecided: {why}.", "red")
        raise typer.Exit(_GATE_NOT_EVALUATED)
    if gate.incomplete:
        note(
            f"The gate passed, but {unfinished} could not be evaluated in full. --strict fails on that.",
            "yellow",
        )
    elif gate.fail_on:
        note("The gate passed.", "green")


def _print(answer: "Validation", format: ReportFormat, limit: int) -> None:
    from lakegraph.exports.jsonld import ntriples_as_jsonld
    from lakegraph.exports.junit import as_junit
    from lakegraph.exports.sarif import as_sarif
    from lakegraph.rules.report import FINDING_COLUMNS
    from lakegraph.rules.w3c_report import as_ntriples, as_turtle

    report, gate = answer.report, answer.gate
    if format is ReportFormat.TURTLE:
        sys.stdout.buffer.write(as_turtle(report))
    elif format is ReportFormat.JSONLD:
        sys.stdout.buffer.write(ntriples_as_jsonld(as_ntriples(report)))
    elif format is ReportFormat.JUNIT:
        sys.stdout.buffer.write(as_junit(report, gate))
    elif format is ReportFormat.SARIF:
        print_json(as_sarif(report, gate))
    elif format is ReportFormat.JSON:
        print_json(answer.as_json())
    elif format is ReportFormat.CSV:
        print_rows(FINDING_COLUMNS, (finding.as_row() for finding in report.findings), Format.CSV)
    else:
        _print_for_people(report, limit)
    sys.stdout.flush()


def _print_for_people(report: "Report", limit: int) -> None:
    from lakegraph.cli.answer_footer import say_how_many_more

    say(_summary(report) + "\n", "bold")
    columns = ("rule", "group", "severity", "checked", "failed", "waived", "not_evaluated")
    print_table(columns, (vars(outcome) for outcome in report.rules if outcome.enabled))
    if off := [outcome.rule for outcome in report.rules if not outcome.enabled]:
        say(f"Switched off: {', '.join(off)}.", "dim")
    by_rule: dict[str, list[Finding]] = {}
    # What fails a gate comes first, so that the cap never hides it behind what does not.
    for finding in sorted(report.findings, key=lambda finding: finding.is_excused):
        by_rule.setdefault(finding.rule, []).append(finding)
    for rule, findings in by_rule.items():
        say(f"\n{rule}: {counted(len(findings), 'finding')}", "bold")
        for finding in findings[:limit]:
            subject = "" if finding.asset in finding.message else f"{finding.asset}: "
            say(f"  {_marks(finding)}: {subject}{finding.message}")
            if finding.waived:
                say(f"    Waived until {finding.waiver_expires}: {finding.waiver_reason}", "dim")
            elif finding.remedy:
                say(f"    {finding.remedy}", "dim")
        say_how_many_more(len(findings), limit)


def _marks(finding: "Finding") -> str:
    age = {None: None, "new": "new", "known": "in the baseline", "unknown": "perhaps new"}[finding.baseline]
    return ", ".join(filter(None, (finding.severity, age, "waived" if finding.waived else None)))


def _warn_of_blind_spots(report: "Report") -> None:
    """One denial stops many rules, so each cause is told once."""
    rules: dict[tuple[str, int], list[str]] = {}
    for each in report.not_evaluated:
        rules.setdefault((each.reason, each.nodes), []).append(each.rule)
    for (reason, nodes), names in sorted(rules.items(), key=lambda item: -item[0][1])[:_MOST_REASONS]:
        extent = f" for {counted(nodes, 'node')}" if nodes else ""
        warn(f"{', '.join(names)} {'was' if len(names) == 1 else 'were'} not evaluated{extent}: {reason}")
    if len(rules) > _MOST_REASONS:
        warn(f"There are {len(rules) - _MOST_REASONS:,} more such reasons, which --format json lists.")


def _summary(report: "Report") -> str:
    findings = report.findings
    kinds = Counter(finding.severity for finding in findings)
    kinds["waived"] = sum(finding.waived for finding in findings)
    parts = [f"{name} {number:,}" for name, number in kinds.items() if number]
    if findings and findings[0].baseline:
        parts.append(f"new {sum(finding.baseline == 'new' for finding in findings):,}")
    rules = counted(sum(outcome.enabled for outcome in report.rules), "rule")
    summary = f"{counted(len(findings), 'finding')} from {rules}" + (
        f" ({', '.join(parts)})" if parts else ""
    )
    unfinished = len({each.rule for each in report.not_evaluated})
    return summary + (f"; {unfinished} of the rules could not be evaluated in full." if unfinished else ".")
