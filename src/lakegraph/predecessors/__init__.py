"""The routes of Lattice and Forge, over `answers`. Only `server/app.py` imports this package."""

from lakegraph.predecessors.forge.routes import forge_router
from lakegraph.predecessors.lattice.annotation_table import import_annotations
from lakegraph.predecessors.lattice.config import import_lattice_config
from lakegraph.predecessors.lattice.routes import lattice_router
from lakegraph.server.extension import Extension

EXTENSIONS = (
    Extension(
        lattice_router,
        server_wide_paths=("/api/profiles", "/api/config/wizard-complete"),
        self_addressed_paths=("/api/switch",),
        import_state=import_annotations,
        import_config=import_lattice_config,
    ),
    Extension(forge_router),
)
