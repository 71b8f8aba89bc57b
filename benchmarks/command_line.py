"""Running lakegraph, or a peer, as a user would."""

import os
import sys
from pathlib import Path

from lakegraph.simulator.address import Address

LAKEGRAPH = (sys.executable, "-m", "lakegraph")


def environment_for(workspace: Address, home: Path) -> dict[str, str]:
    """None of the caller's settings, proxies or credentials."""
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    return inherited | workspace.environment() | {"HOME": str(home), "LAKEGRAPH_DATA_DIR": str(home / "data")}
