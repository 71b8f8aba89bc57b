import json
import os
from pathlib import Path

from lakegraph import LG, Failure, Source


def fetch(reading):
    try:
        reports = json.loads(Path(os.environ["ACME_REPORTS"]).read_text())
    except (KeyError, OSError):
        raise Failure("denied", "the list of reports could not be opened") from None
    for each in reports:
        yield {"key": each["id"], "name": each["title"], "owner": each["owner"], "tables": each["tables"]}


def to_triples(record, context):
    report = context.asset("Report", *record["key"])
    for name in record["tables"]:
        yield report, LG.queries, context.table(name)


REPORTS = Source("reports", fetch, to_triples, kind="Report", grant="Set ACME_REPORTS to the exported list.")
