"""`lakegraph publish`."""

import re
import time
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    ScanOption,
    current_snapshot,
    settings_from,
    workspace_from,
)
from lakegraph.cli.output import note, print_rows, warn
from lakegraph.cli.policy import ConfigOption, under_policy
from lakegraph.model.errors import BadInput, Conflict
from lakegraph.model.names import Name, as_unicode, parse_name

if TYPE_CHECKING:
    from pyoxigraph import Store

    from lakegraph.remote.store.endpoint import Endpoint
    from lakegraph.settings import Settings

_SECONDS_BETWEEN_NOTES = 10


def publish(
    endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="The store's SPARQL query endpoint.")
    ] = None,
    graph_store: Annotated[
        str | None, typer.Option(metavar="URL", help="Its Graph Store Protocol URL.")
    ] = None,
    tables: Annotated[
        str | None, typer.Option(metavar="CATALOG.SCHEMA", help="Write Delta tables into this schema.")
    ] = None,
    scan: ScanOption = None,
    config: ConfigOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Load the graph into a SPARQL store, or write it as Delta tables."""
    from filelock import FileLock, Timeout

    from lakegraph.remote.store.endpoint import load_endpoint
    from lakegraph.sparql.catalogue import ask

    schema = None if tables is None else _schema(tables)
    target = load_endpoint(endpoint, graph_store) if endpoint or graph_store or not schema else None
    if target and not (target.endpoint and target.graph_store):
        raise BadInput("Say where to: --endpoint URL with --graph-store URL, or --tables CATALOG.SCHEMA.")
    settings = settings_from(data_dir, profile)
    store = under_policy(current_snapshot(settings, scan), settings, config).open()
    scan_id, workspace = ask(store, "scan")[0]["scan"], workspace_from(settings)
    try:
        alone = FileLock(workspace.directory / "publishing.lock").acquire(timeout=0)
    except Timeout:
        raise Conflict("This workspace is being published already. Wait for that to end.") from None
    with alone:
        written = [_load(target, store, scan_id)] if target else []
        if schema:
            written += _write(settings, store, schema, workspace.directory.name.removeprefix("w"))
    print_rows(["kind", "name", "count", "scan"], [row | {"scan": scan_id} for row in written], format)


def _schema(typed: str) -> Name:
    # Spark would replace ${...} even within quotes.
    if len(name := parse_name(as_unicode(typed))) != 2 or not all(
        re.fullmatch(r"[^\s./$]{1,255}", part) for part in name
    ):
        raise BadInput(f"--tables is {typed[:200]!r}. It must look like catalog.schema.")
    return name


def _load(target: "Endpoint", store: "Store", scan: str) -> dict[str, object]:
    from lakegraph.remote.store.endpoint import StoreConnection, shown
    from lakegraph.remote.store.loading import load

    noted_at = time.monotonic()

    def progress(triples: int) -> None:
        nonlocal noted_at
        if time.monotonic() - noted_at > _SECONDS_BETWEEN_NOTES:
            noted_at = time.monotonic()
            note(f"{triples:,} triples sent", "dim")

    note(f"Loading into {shown(target.graph_store)}…", "dim")
    loaded = load(StoreConnection(target), store, scan, warn, progress)
    note(f"<{loaded.graph}> is now the current graph.", "dim")
    return {"kind": "graph", "name": loaded.graph, "count": loaded.triples}


def _write(settings: "Settings", store: "Store", schema: Name, workspace: str) -> list[dict[str, object]]:
    from lakegraph.profiles import PRIMARY, is_combination
    from lakegraph.remote.delta_tables import write_tables
    from lakegraph.server.state.workspaces import credentials_of
    from lakegraph.sources.databricks.client.connection import connect

    if settings.profile and is_combination(settings.profile):
        first = next(filter(None, map(str.strip, settings.profile.split(","))), PRIMARY)
        settings = settings.model_copy(update={"profile": None if first == PRIMARY else first})
    client = connect(credentials_of(settings), settings)
    note(f"Writing to {'.'.join(schema)} at {client.host}…", "dim")
    with closing(client.warehouse) as warehouse:
        counts = write_tables(warehouse, store, schema, workspace, lambda text: note(text, "dim"))
    return [{"kind": "table", "name": name, "count": count} for name, count in counts.items()]
