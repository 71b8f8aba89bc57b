"""`lakegraph validate`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import DataDirOption, Format, ProfileOption, current_snapshot, settings_from
from lakegraph.cli.output import note, print_json, print_rows, print_table, warn

if TYPE_CHECKING:
    from lakegraph.rules.report import Report

_GATE_FAILED = 1


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    TURTLE = "turtle"
    JSONLD = "jsonld"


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
    fail_on: Annotated[
        Severity | None,
        typer.Option(case_sensitive=False, help="Exit with status 1 if a finding is this grave or graver."),
    ] = None,
    format: Annotated[
        ReportFormat, typer.Option(case_sensitive=False, help="turtle and jsonld give the W3C report.")
    ] = ReportFormat.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Check the graph against SHACL rules."""
    from lakegraph.rules.validation import validate_file, validate_snapshot

    if data:
        report = validate_file(data, shapes or [], warn)
    else:
        report = validate_snapshot(current_snapshot(settings_from(data_dir, profile)), shapes or [], warn)
    _print(report, format)
    for each in report.not_evaluated:
        nodes = f" for {_count(each.nodes, 'node')}" if each.nodes else ""
        warn(f"{each.rule} was not evaluated{nodes}: {each.reason}")
    note(_summary(report))
    if fail_on and report.fails(fail_on):
        note(f"The gate failed: --fail-on {fail_on}.", "red")
        raise typer.Exit(_GATE_FAILED)


def _print(report: "Report", format: ReportFormat) -> None:
    from lakegraph.exports.jsonld import ntriples_as_jsonld
    from lakegraph.rules.report import FINDING_COLUMNS

    if format is ReportFormat.TURTLE:
        sys.stdout.buffer.write(report.as_turtle())
    elif format is ReportFormat.JSONLD:
        sys.stdout.buffer.write(ntriples_as_jsonld(report.as_ntriples()))
    elif format is ReportFormat.JSON:
        print_json(report.as_json())
    elif format is ReportFormat.CSV:
        print_rows(FINDING_COLUMNS, map(vars, report.findings), Format.CSV)
    else:
        if report.findings:
            rows = ({**vars(f), "asset": f.fqn or f.name or f.focus} for f in report.findings)
            print_table(("severity", "rule", "asset", "message", "remedy"), rows)
            print()
        print_table(("rule", "checked", "failed", "not_evaluated"), map(vars, report.rules))
    sys.stdout.flush()


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _summary(report: "Report") -> str:
    unfinished = len({each.rule for each in report.not_evaluated})
    summary = f"{_count(len(report.findings), 'finding')} from {_count(len(report.rules), 'rule')}"
    return summary + (f"; {unfinished} of the rules could not be evaluated in full." if unfinished else ".")
