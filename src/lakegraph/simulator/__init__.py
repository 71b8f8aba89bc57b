"""A loopback Databricks for the demo and the tests. See docs/development/simulator.md."""

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.loaders import load_dashboard, load_schema
from lakegraph.simulator.process import SimulatorProcess, simulator_process
from lakegraph.simulator.retailer import company
from lakegraph.simulator.server import Simulator
from lakegraph.simulator.wire import SECRET_MARKER

__all__ = [
    "SECRET_MARKER",
    "Estate",
    "Simulator",
    "SimulatorProcess",
    "company",
    "load_dashboard",
    "load_schema",
    "simulator_process",
]
