"""`lakegraph summary`."""

from dataclasses import asdict

from lakegraph.cli.answer_footer import print_footer
from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    ScanOption,
)
from lakegraph.cli.output import note, print_json, print_rows, say
from lakegraph.cli.policy import ConfigOption, graph_from

_STYLES = {"critical": "bold red", "high": "red", "medium": "yellow", "info": "cyan"}


def summary(
    format: FormatOption = Format.TABLE,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Sum the estate up, for its leaders and for its engineers."""
    graph = graph_from(data_dir, profile, scan, config)
    answer = graph.overviews(graph.scans.snapshot()).summary().value()
    sections = {"business": answer.business, "technical": answer.technical}
    if format is Format.JSON:
        print_json(asdict(answer))
    elif format is Format.CSV:
        rows = [{"section": name, **asdict(each)} for name, findings in sections.items() for each in findings]
        print_rows(("section", "id", "title", "severity", "text", "query"), rows, format)
        print_footer(answer.gaps, [], answer.basis, note)
    else:
        for name, findings in sections.items():
            say(f"{name.capitalize()}\n", "bold underline")
            for each in findings:
                say(f"{each.title} ({each.severity})", _STYLES[each.severity])
                say(f"  {each.text}")
                say(f"  lakegraph query {each.query}\n", "dim")
        print_footer(answer.gaps, [], answer.basis)
