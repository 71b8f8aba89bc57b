"""A loopback Databricks for the demo and the tests. See docs/simulator.md."""

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.server import Simulator
from lakegraph.simulator.wire import SECRET_MARKER

__all__ = ["SECRET_MARKER", "Estate", "Simulator"]
