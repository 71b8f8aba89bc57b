"""Importing files that a test gives as text."""

from io import BytesIO

from lakegraph.answers.imports import import_named
from lakegraph.scan.importing import add_import, store_for_imports
from lakegraph.settings import Settings
from lakegraph.sources.imports.importer import ImportFile
from tests.support.scanning import Graph


def as_files(texts):
    return [
        ImportFile(name, BytesIO(text.encode() if isinstance(text, str) else text))
        for name, text in texts.items()
    ]


def imported(data_dir, kind, texts, name=None):
    """The report, and the graph that has the import."""
    settings = Settings(data_dir=data_dir)
    name, snapshot = add_import(settings, store_for_imports(settings), kind, as_files(texts), name)
    return import_named(store := snapshot.open(), name), Graph(store)
