"""All sources: those of Databricks, those that installed packages add, and the importers of files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from lakegraph.model.kinds import kinds_of
from lakegraph.model.ontology import stated
from lakegraph.model.plugins import GROUP, Plugin, plugins
from lakegraph.model.vocab import LG
from lakegraph.sources.databricks.family import DATABRICKS
from lakegraph.sources.failure import Failure
from lakegraph.sources.family import Family
from lakegraph.sources.imported import ImportedSources, as_failure
from lakegraph.sources.imports.family import FILE_IMPORTS, IMPORTERS
from lakegraph.sources.source import Source
from lakegraph.store.manifest import MODEL_SOURCE, Manifest

# It is part of the names of record files.
_NAME = re.compile(r"[a-z0-9_]{1,64}")
_BUILT_IN = frozenset({MODEL_SOURCE, *IMPORTERS, *(source.name for source in DATABRICKS.sources)})
_REINSTALL = (
    "Install the package that provides the source {}. If its system is gone for good, "
    "run `lakegraph scan --accept-loss`."
)


def families(*scans: Manifest) -> tuple[Family[Any], ImportedSources, Family[Any]]:
    """With a stand-in for each source that these scans have records of, and that is no longer installed."""
    absent = (
        _failing(name, "no installed package provides it", _REINSTALL.format(name))
        for name in unknown_sources(*scans)
    )
    return DATABRICKS, ImportedSources([*installed_sources(), *absent]), FILE_IMPORTS


def all_sources(*scans: Manifest) -> list[Source[Any]]:
    return [source for family in families(*scans) for source in family.sources]


def unknown_sources(*scans: Manifest) -> list[str]:
    known = _BUILT_IN | {source.name for source in installed_sources()}
    return sorted({file.source for scan in scans for file in scan.files} - known)


@cache
def installed_sources() -> tuple[Source[Any], ...]:
    return load_sources(plugins())


def load_sources(offered: Iterable[Plugin]) -> tuple[Source[Any], ...]:
    """One that cannot be used has a stand-in, whose coverage says why."""
    by_name = defaultdict(list)
    for plugin in offered:
        name = plugin.entry.name
        if name in _BUILT_IN or not _NAME.fullmatch(name):
            name = re.sub("[^a-z0-9]+", "_", f"{plugin.package}_{name}".lower())[:64]
        by_name[name].append(plugin)
    return tuple(_loaded(name, *namesakes) for name, namesakes in by_name.items())


def _loaded(name: str, plugin: Plugin, *namesakes: Plugin) -> Source[Any]:
    if namesakes:
        packages = " and ".join(each.package for each in (plugin, *namesakes))
        return _failing(
            name, "several packages provide a source of this name", f"Keep only one of {packages}."
        )
    step = f"Repair or uninstall the package {plugin.package}, and scan again."
    if name != plugin.entry.name:
        reason = f"its name in {GROUP} is taken by lakegraph, or has more than a to z, digits and underscores"
        return _failing(name, reason, step)
    try:
        source: Source[Any] = plugin.entry.load()
    except (Exception, SystemExit) as error:
        return _failing(name, as_failure("importing it", error).reason, step)
    fault = plugin.fault_in_terms or _fault_in(source, name)
    return _failing(name, fault, step) if fault else source


def _fault_in(source: object, name: str) -> str | None:
    if not isinstance(source, Source):
        return "its entry point is no lakegraph.Source"
    if source.name != name:
        return f"its entry point is named {name}, and its Source {source.name}"
    if source.kind and source.kind not in kinds_of():
        return f"its kind {source.kind} is not defined: add it to terms.ttl, as a subclass of lg:Asset"
    ways = [LG[way] for way, wider in stated("rdfs:subClassOf").items() if "Use" in wider]
    if not isinstance(source.sees, tuple | list) or any(way not in ways for way in source.sees):
        return "what it sees is no tuple of subclasses of lg:Use"
    return None


def _failing(name: str, reason: str, step: str) -> Source[Any]:
    """It may have seen any table in use, so while it is there none is called unused."""

    def fail(*_: object) -> Any:
        raise Failure("failed", reason, grant=step)

    return Source(name, fail, fail)
