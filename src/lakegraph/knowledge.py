"""Where the ontology, shapes, queries and built web app are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them at its root.
_ROOT = _PACKAGE / "_knowledge" if (_PACKAGE / "_knowledge").is_dir() else _PACKAGE.parent.parent

ONTOLOGY_DIR = _ROOT / "ontology"
QUERIES_DIR = _ROOT / "queries"
SHAPES_DIR = _ROOT / "shapes"
WEB_DIR = _ROOT / "web" / "dist"
