"""`lakegraph serve`."""

import socket
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import DataDirOption, ProfileOption, ScanOption, settings_from
from lakegraph.cli.output import note, warn
from lakegraph.cli.policy import ConfigOption, policy_from, with_config
from lakegraph.model.errors import BadInput, LakegraphError, NoSnapshot

if TYPE_CHECKING:
    from lakegraph.remote.store.endpoint import Endpoint
    from lakegraph.server.state.options import Options
    from lakegraph.server.state.service import Service
    from lakegraph.settings import Settings

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000

PortOption = Annotated[int, typer.Option("--port", help="The port to listen on; 0 picks a free one.")]


def serve(
    host: Annotated[
        str, typer.Option("--host", help="The address to listen on. All but loopback need a login.")
    ] = DEFAULT_HOST,
    port: PortOption = DEFAULT_PORT,
    scan: ScanOption = None,
    endpoint: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Answer from what `publish` loaded into this SPARQL endpoint's store."
        ),
    ] = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Serve the graph over HTTP, and keep it fresh if there are credentials."""
    from lakegraph.remote.store.endpoint import load_endpoint

    settings = with_config(settings_from(data_dir, profile), config)
    # LAKEGRAPH_ENDPOINT alone is not enough: the machine that scans has it set, for publishing.
    external = None if endpoint is None else load_endpoint(endpoint, "")
    if external and (scan or config or not external.endpoint):
        raise BadInput(
            "--endpoint takes a URL, and serves what was published: leave out --scan and --config."
        )
    with claim_port(host, port) as listener:
        run_server(settings, listener, scan=scan, endpoint=external)


def claim_port(host: str = DEFAULT_HOST, port: int = DEFAULT_PORT) -> socket.socket:
    """Fail now if the port is taken; give the result to `run_server` later."""
    from lakegraph.server.listening import listen
    from lakegraph.server.routes.callers import has_login
    from lakegraph.server.state.options import load_options

    return listen(host, port, has_login=has_login(load_options()))


def run_server(
    settings: "Settings",
    listener: socket.socket,
    *,
    scan: str | None = None,
    endpoint: "Endpoint | None" = None,
    just_scanned_with: Mapping[str, str] | None = None,
) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    from lakegraph.server import listening
    from lakegraph.server.routes.logs import start_logging
    from lakegraph.server.state.options import load_options

    options = load_options()
    if just_scanned_with:
        options = options.model_copy(update={"refresh_on_start": False})
    start_logging(options.log_format)
    if endpoint:
        service = _of_the_store(settings, options, endpoint)
    else:
        service = _of_the_scans(settings, options, scan, just_scanned_with)
    listening.serve(service, listener, _announce)


def _of_the_scans(
    settings: "Settings", options: "Options", scan: str | None, credentials: Mapping[str, str] | None
) -> "Service":
    from lakegraph.scan.history import find_scan
    from lakegraph.server.state.service import Service

    service = Service(settings, options, credentials=credentials)
    # What `previous` or a date names must not shift when the next scan finishes.
    service.pinned_scan = None if scan is None else find_scan(service.settings(), scan).id
    policy_from(settings)
    try:
        service.snapshot()
    except NoSnapshot as error:
        is_coming = options.refresh_on_start and service.can_scan()
        warn(f"{'The first scan is starting.' if is_coming else error} Until then, requests get status 503.")
    return service


def _of_the_store(settings: "Settings", options: "Options", endpoint: "Endpoint") -> "Service":
    from lakegraph.server.state.published import PublishedService

    service = PublishedService(settings, options, endpoint)
    try:
        service.snapshot()
    except LakegraphError as error:
        warn(f"{error} Until then, requests get status 503.")
    return service


def _announce(url: str) -> None:
    note(f"Serving on {url} (Ctrl-C stops it)")
