"""Importing from Python."""

from os import PathLike
from pathlib import Path

from lakegraph.answers.imports import ImportReport, import_named
from lakegraph.scan import importing
from lakegraph.settings import load_settings

Place = str | PathLike[str]


def add_import(
    kind: str,
    path: Place,
    name: str | None = None,
    *,
    data_dir: Place | None = None,
    profile: str | None = None,
) -> ImportReport:
    """`lakegraph import KIND PATH`. It needs no scan, and replaces the import of the same name."""
    settings = load_settings(None if data_dir is None else Path(data_dir).expanduser(), profile)
    with importing.opened(kind, Path(path).expanduser()) as files:
        name, graph = importing.add_import(settings, importing.store_for_imports(settings), kind, files, name)
    return import_named(graph.open(), name)


def remove_import(name: str, *, data_dir: Place | None = None, profile: str | None = None) -> None:
    """`lakegraph import remove NAME`."""
    settings = load_settings(None if data_dir is None else Path(data_dir).expanduser(), profile)
    importing.remove_import(settings, importing.store_for_imports(settings), name)
