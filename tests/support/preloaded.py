"""What most commands import and work out, which takes longer than a small scan."""

import gc

import databricks.sql.client  # noqa: F401
import pyarrow  # noqa: F401

import lakegraph.cli.main
import lakegraph.scan.run  # noqa: F401
from lakegraph.building.inference import entailments

entailments()
gc.freeze()
