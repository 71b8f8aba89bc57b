"""`lakegraph serve`."""

import socket
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import DataDirOption, ProfileOption, ScanOption, current_snapshot, settings_from
from lakegraph.cli.output import note, warn
from lakegraph.cli.policy import ConfigOption, policy_from, with_config
from lakegraph.errors import NoSnapshot

if TYPE_CHECKING:
    from lakegraph.settings import Settings
    from lakegraph.store.snapshot import Snapshot

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000

PortOption = Annotated[int, typer.Option("--port", help="The port to listen on; 0 picks a free one.")]


def serve(
    host: Annotated[str, typer.Option("--host", help="A loopback address to listen on.")] = DEFAULT_HOST,
    port: PortOption = DEFAULT_PORT,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Serve the graph over HTTP: SPARQL, named queries, JSON-LD and validation."""
    run_server(with_config(settings_from(data_dir, profile), config), host, port, scan=scan)


def claim_port(host: str = DEFAULT_HOST, port: int = DEFAULT_PORT) -> socket.socket:
    """Fail now if the port is taken; give the result to `run_server` later."""
    from lakegraph.api.server import listen

    return listen(host, port)


def run_server(
    settings: "Settings",
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    *,
    listener: socket.socket | None = None,
    scan: str | None = None,
) -> None:
    """Serve until Ctrl-C or SIGTERM, on `listener` if there is one."""
    from lakegraph.api import server
    from lakegraph.api.app import create_app
    from lakegraph.rules.judged import judged
    from lakegraph.rules.policy_file import load_policy
    from lakegraph.scan.history import find_scan

    # What `previous` or a date names must not shift when the next scan is published.
    scan = None if scan is None else find_scan(settings, scan).id

    def snapshots() -> "Snapshot":
        return judged(current_snapshot(settings, scan), load_policy(settings))

    with listener or claim_port(host, port) as claimed:
        policy_from(settings)
        try:
            snapshots()
        except NoSnapshot as error:
            warn(f"{error} Until then, requests get status 503.")
        app = create_app(settings, snapshots)
        server.serve(app, settings, claimed, lambda url: note(f"Serving on {url} (Ctrl-C stops it)"))
