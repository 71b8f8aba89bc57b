"""`lakegraph scans`."""

from dataclasses import asdict, fields

from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, settings_from
from lakegraph.cli.output import print_json, print_rows, print_table


def scans(
    format: FormatOption = Format.TABLE, data_dir: DataDirOption = None, profile: ProfileOption = None
) -> None:
    """List the kept scans, the oldest first."""
    from lakegraph.scan.history import KeptScan, kept_scans

    kept = kept_scans(settings_from(data_dir, profile))
    rows = [asdict(scan) | {"incomplete": ", ".join(scan.incomplete)} for scan in kept]
    if format is Format.JSON:
        print_json([asdict(scan) for scan in kept])
    elif format is Format.CSV:
        print_rows([field.name for field in fields(KeptScan)], rows, format)
    else:
        for row in rows:
            row["time (UTC)"] = row["time"][:19].replace("T", " ")
            row["status"] = "current" if row["current"] else "aside" if row["aside"] else ""
        print_table(("id", "status", "time (UTC)", "scope", "identity", "incomplete"), rows)
