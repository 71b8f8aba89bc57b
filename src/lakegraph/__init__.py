"""A Databricks workspace as an RDF knowledge graph. `lakegraph.open()` gives one to ask."""

from importlib import import_module
from typing import TYPE_CHECKING

from lakegraph.model.version import __version__ as __version__

# Each name is imported at its first use, so that `lakegraph --help` and query workers start quickly.
_NAMES = {
    "actions.check.verdicts": ["ChangeCheck"],
    "answers.cost.breakdown": ["Cost"],
    "answers.cost.months": ["CostMonths"],
    "answers.cost.of_asset": ["CostOfAsset"],
    "answers.history.diff": ["Diff"],
    "answers.impact.impact": ["Impact"],
    "answers.imports": ["ImportReport"],
    "answers.search.search": ["Hits"],
    "answers.use.orphans": ["Orphans"],
    "api.graph": ["Graph"],
    "api.imports": ["add_import", "remove_import"],
    "api.local": ["open"],
    "model.errors": ["BadInput", "LakegraphError", "NoSnapshot", "UnknownName"],
    "model.results": ["Result", "Table"],
    "model.vocab": ["LG", "literal"],
    "rules.gate": ["Validation"],
    "sources.failure": ["Failure"],
    "sources.reading": ["Reading"],
    "sources.source": ["Context", "Source"],
}

if TYPE_CHECKING:
    from lakegraph.actions.check.verdicts import ChangeCheck as ChangeCheck
    from lakegraph.answers.cost.breakdown import Cost as Cost
    from lakegraph.answers.cost.months import CostMonths as CostMonths
    from lakegraph.answers.cost.of_asset import CostOfAsset as CostOfAsset
    from lakegraph.answers.history.diff import Diff as Diff
    from lakegraph.answers.impact.impact import Impact as Impact
    from lakegraph.answers.imports import ImportReport as ImportReport
    from lakegraph.answers.search.search import Hits as Hits
    from lakegraph.answers.use.orphans import Orphans as Orphans
    from lakegraph.api.graph import Graph as Graph
    from lakegraph.api.imports import add_import as add_import
    from lakegraph.api.imports import remove_import as remove_import
    from lakegraph.api.local import open as open
    from lakegraph.model.errors import BadInput as BadInput
    from lakegraph.model.errors import LakegraphError as LakegraphError
    from lakegraph.model.errors import NoSnapshot as NoSnapshot
    from lakegraph.model.errors import UnknownName as UnknownName
    from lakegraph.model.results import Result as Result
    from lakegraph.model.results import Table as Table
    from lakegraph.model.vocab import LG as LG
    from lakegraph.model.vocab import literal as literal
    from lakegraph.rules.gate import Validation as Validation
    from lakegraph.sources.failure import Failure as Failure
    from lakegraph.sources.reading import Reading as Reading
    from lakegraph.sources.source import Context as Context
    from lakegraph.sources.source import Source as Source
else:
    __all__ = ["__version__", *(name for names in _NAMES.values() for name in names)]

    def __getattr__(name):
        for module, names in _NAMES.items():
            if name in names:
                return getattr(import_module(f"lakegraph.{module}"), name)
        raise AttributeError(f"module 'lakegraph' has no attribute {name!r}")

    def __dir__():
        return __all__
