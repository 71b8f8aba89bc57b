"""Builds the web app into the wheel. Without npm, the rest of the product is built all the same."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WebApp(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        web = Path(self.root) / "web"
        if problem := _build(web):
            self.app.display_warning(f"lakegraph is installed without its web app: {problem}.")
        elif version != "editable":
            build_data["force_include"][str(web / "dist")] = "lakegraph/_knowledge/web/dist"


def _build(web: Path) -> str | None:
    if not (npm := shutil.which("npm")):
        return "npm was not found"
    for step in (["ci", "--prefer-offline", "--ignore-scripts"], ["run", "build"]):
        if subprocess.run([npm, *step], cwd=web).returncode:
            return f"`npm {' '.join(step)}` failed"
    return None
