"""What a package outside the core adds to the app. `server/app.py` lists them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter

from lakegraph.server.state.durable.backup import Importer
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings


@dataclass(frozen=True)
class Extension:
    router: Callable[[Service], APIRouter]
    # The beginnings of its paths that are for no one workspace, and the paths whose bodies may name one.
    server_wide_paths: tuple[str, ...] = ()
    self_addressed_paths: tuple[str, ...] = ()
    # Takes over what another product kept in the workspace, when the server starts.
    import_state: Importer | None = None
    # Takes over another product's settings file, and says what became of each item.
    import_config: Callable[[Settings, Path], list[dict[str, str]]] | None = None
