"""A graph that answers from a data directory, with no server."""

import weakref
from functools import lru_cache
from os import PathLike
from pathlib import Path

from pyoxigraph import Store

from lakegraph.api.graph import Graph
from lakegraph.curation.view import View
from lakegraph.rules.policy_file import load_policy, policy_path
from lakegraph.scan.history import find_scan, snapshot_of
from lakegraph.settings import Settings, load_settings
from lakegraph.sparql.pool import WorkerPool
from lakegraph.store.snapshot import Snapshot


def open(
    data_dir: str | PathLike[str] | None = None,
    profile: str | None = None,
    scan: str | int | None = None,
    *,
    config: str | PathLike[str] | None = None,
) -> Graph:
    """The graph of a workspace that was scanned. The arguments are the commands' options of those names.

    Without `scan`, each answer comes from the scan that is newest then. With it, all come from that one.
    """
    settings = load_settings(None if data_dir is None else _absolute(data_dir), profile)
    # A notebook may change its working directory, which must not change the graph or its policy.
    policy = policy_path(settings) if config is None else config
    paths = {"data_dir": settings.data_dir, "config": policy}
    settings = settings.model_copy(
        update={k: _absolute(path) for k, path in paths.items() if path is not None}
    )
    scans = DataDirectory(settings, None if scan is None else find_scan(settings, str(scan)).id)
    scans.view()  # A wrong folder, profile or policy is told now.
    return Graph(scans)


def _absolute(path: str | PathLike[str]) -> Path:
    return Path(path).expanduser().absolute()


class DataDirectory:
    def __init__(self, settings: Settings, scan: str | None) -> None:
        self._settings, self._scan = settings, scan
        self._open = lru_cache(maxsize=2)(Snapshot.open)
        self.workers = WorkerPool(settings)
        weakref.finalize(self, self.workers.close)

    def settings(self) -> Settings:
        return self._settings

    def view(self, scan: str | None = None) -> View:
        name = next(each for each in (scan, self._scan, "latest") if each is not None)
        return View.of(snapshot_of(self._settings, name), load_policy(self._settings))

    def snapshot(self, scan: str | None = None) -> Snapshot:
        return self.view(scan).graph()

    def premises(self) -> Snapshot:
        return self.view().premises()

    def store(self) -> Store:
        return self.open(self.premises())

    def open(self, snapshot: Snapshot) -> Store:
        return self._open(snapshot)
