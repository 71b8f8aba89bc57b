"""`lakegraph demo`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, settings_from
from lakegraph.cli.output import note
from lakegraph.cli.policy import policy_from
from lakegraph.cli.scan import scan_and_report
from lakegraph.cli.serve import DEFAULT_PORT, PortOption, claim_port, run_server

# The name under which the demo's scan is kept, so that it can be told from a real workspace's.
_PROFILE = "lakegraph-demo"
# Its drafts may be published to the simulator, and nothing of it is kept in a real workspace.
_SIMULATOR_ONLY = {
    "writeback": True,
    "notify": False,
    **dict.fromkeys(("state_schema", "state_volume", "annotations_catalog", "annotations_schema")),
}


def demo(
    tables: Annotated[int, typer.Option("--tables", min=200, max=100_000, help="The company's size.")] = 200,
    port: PortOption = DEFAULT_PORT,
    no_serve: Annotated[bool, typer.Option("--no-serve", help="Stop after the scan.")] = False,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Scan a simulated workspace and serve its graph. Needs no credentials."""
    from lakegraph.scan.scoping import ScopeOptions
    from lakegraph.simulator import simulator_process
    from lakegraph.store.scope import Scope

    settings = settings_from(data_dir, profile or _PROFILE).model_copy(update=_SIMULATOR_ONLY)
    with ExitStack() as stack:
        listener = None if no_serve else stack.enter_context(claim_port(port=port))
        note(f"Starting a simulated workspace of {tables:,} tables…", "dim")
        # It stays up beside the server, which can then scan it again.
        workspace = stack.enter_context(simulator_process(tables))
        credentials = {
            "host": workspace.host,
            "token": workspace.token,
            "warehouse_id": workspace.warehouse_id,
        }
        policy_from(settings)
        scan_and_report(credentials, settings, Scope.parse([]), format, ScopeOptions())
        note("The gaps above are planted, as every real workspace has some.", "dim")
        if listener:
            run_server(settings, listener, just_scanned_with=credentials)
