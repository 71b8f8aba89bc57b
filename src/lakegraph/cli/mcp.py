"""`lakegraph mcp`."""

from lakegraph.cli.common import DataDirOption, ProfileOption, settings_from
from lakegraph.cli.policy import ConfigOption, with_config


def mcp(config: ConfigOption = None, data_dir: DataDirOption = None, profile: ProfileOption = None) -> None:
    """Answer an AI agent over standard input and output. It needs no credentials, and never scans."""
    from lakegraph.server.mcp.server import mcp_server
    from lakegraph.server.state.service import Service

    service = Service(with_config(settings_from(data_dir, profile), config))
    try:
        mcp_server(service).run("stdio")
    finally:
        service.close()
