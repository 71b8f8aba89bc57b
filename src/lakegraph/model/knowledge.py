"""Where the ontology, shapes, queries and built web app are."""

from pathlib import Path

PACKAGE_DIR = Path(__file__).parents[1]
# A wheel carries them inside the package; a checkout keeps them at its root.
_ROOT = PACKAGE_DIR / "_knowledge" if (PACKAGE_DIR / "_knowledge").is_dir() else PACKAGE_DIR.parent.parent

ONTOLOGY_DIR = _ROOT / "ontology"
QUERIES_DIR = _ROOT / "queries"
SHAPES_DIR = _ROOT / "shapes"
WEB_DIR = _ROOT / "web" / "dist"
