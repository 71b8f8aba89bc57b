"""The packages that add sources, as far as they can be known without running their code."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path

from pyoxigraph import parse

GROUP = "lakegraph.sources"
_TERMS = "terms.ttl"


@dataclass(frozen=True)
class Plugin:
    """One entry point. Its name is that of its source."""

    entry: EntryPoint

    @property
    def package(self) -> str:
        return self.entry.dist.name if self.entry.dist else self.entry.value

    @cached_property
    def terms(self) -> Path | None:
        """The `terms.ttl` beside its module, unless that cannot be read."""
        return None if self.fault_in_terms else self._terms_file

    @cached_property
    def fault_in_terms(self) -> str | None:
        try:
            list(parse(path=self._terms_file) if self._terms_file else ())
        except (SyntaxError, OSError) as error:
            return f"its {_TERMS} cannot be read: {error}"
        return None

    def fingerprint(self) -> bytes:
        """Changes with its version, its terms and any module of its package."""
        modules = (path for root in self._roots for path in (root.rglob("*.py") if root.is_dir() else [root]))
        files = [*sorted(modules), *filter(None, [self.terms])]
        version = self.entry.dist and self.entry.dist.version
        return f"{self.entry} {version}".encode() + b"".join(path.read_bytes() for path in files)

    @cached_property
    def _roots(self) -> list[Path]:
        """The folders of its top-level package, or its one file. Only a dotted name would import anything."""
        # The import of an entry point that names no module fails too, and that is reported.
        with suppress(AssertionError, AttributeError, ValueError):
            if spec := find_spec(self.entry.module.partition(".")[0]):
                places = spec.submodule_search_locations or [spec.origin or ""]
                return [Path(place) for place in places if place and Path(place).exists()]
        return []

    @cached_property
    def _terms_file(self) -> Path | None:
        modules = (root.joinpath(*self.entry.module.split(".")[1:]) for root in self._roots)
        beside = ((module if module.is_dir() else module.parent) / _TERMS for module in modules)
        return next((path for path in beside if path.is_file()), None)


@cache
def plugins() -> tuple[Plugin, ...]:
    return tuple(Plugin(entry) for entry in sorted(entry_points(group=GROUP), key=str))
