"""Lattice's config, info, version and list of catalogs."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lakegraph.model.errors import BadInput, LakegraphError
from lakegraph.model.version import __version__
from lakegraph.predecessors.lattice.catalog_list import ListedCatalog, list_catalogs
from lakegraph.predecessors.lattice.routes.progress import has_graph
from lakegraph.predecessors.lattice.routes.routing import Done, lattice_routes
from lakegraph.profiles import origin_of
from lakegraph.server.routes.access import Author
from lakegraph.server.state.service import Service
from lakegraph.server.state.workspaces import find_workspace

_CATALOG_NAME = re.compile(r"[\w-]{1,255}")
_MOST_CATALOGS = 1_000
_CLAMPS = {
    "schema_limit": (1, 500),
    "table_limit": (1, 1_000),
    "lineage_backfill_jobs": (0, 5_000),
    "lineage_backfill_tables": (0, 20_000),
    "lineage_query_limit": (1_000, 100_000),
}


class ConfigChange(BaseModel):
    """What is left out, or null, stays as it is."""

    catalogs: list[str] | None = None
    warehouse_id: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{0,64}$")
    schema_limit: int | None = None
    table_limit: int | None = None
    lineage_backfill_jobs: int | None = None
    lineage_backfill_tables: int | None = None
    lineage_query_limit: int | None = None


class Config(ConfigChange):
    warehouse_id: str | None = None
    version: int = 1
    is_first_run: bool


@dataclass(frozen=True)
class ConfigSaved:
    saved: Config
    re_ingesting: bool


@dataclass(frozen=True)
class Info:
    host: str
    catalog_filter: list[str] | None
    catalog_limit: int | None
    schema_limit: int | None
    table_limit: int | None
    ingested: bool


@dataclass(frozen=True)
class Version:
    """Nothing outside is asked, so the latest version is not known."""

    current: str = __version__
    latest: str | None = None
    update_available: bool = False


@dataclass(frozen=True)
class CatalogsFound:
    catalogs: list[ListedCatalog]
    filter: str
    total_hint: int


@dataclass(frozen=True)
class CatalogsUnread:
    catalogs: list[ListedCatalog]
    filter: str
    error: str


def router(service: Service) -> APIRouter:
    routes = lattice_routes()

    def scopes() -> list[str]:
        return [name.strip() for name in service.settings().catalogs.split(",") if name.strip()]

    @routes.get("/config", summary="How the active workspace is scanned")
    def get_config() -> Config:
        warehouse_id = service.preferences().warehouse_id
        with suppress(LakegraphError):
            warehouse_id = service.credentials().get("warehouse_id")
        limits = service.settings().model_dump(include=set(_CLAMPS))
        is_first_run = not service.wizard_completed
        return Config(catalogs=scopes(), warehouse_id=warehouse_id or "", is_first_run=is_first_run, **limits)

    @routes.post("/config", summary="Change settings, and scan if that changed anything")
    def post_config(body: ConfigChange, author: Author) -> ConfigSaved:
        before, changes = get_config(), body.model_dump(exclude_none=True)
        if body.catalogs:
            changes["catalogs"] = [name for name in body.catalogs if name]
            check_catalog_names(changes["catalogs"], allowed=scopes())
        for name, (least, most) in _CLAMPS.items():
            if name in changes:
                changes[name] = min(max(changes[name], least), most)
        if changes.get("warehouse_id") == "":
            changes["warehouse_id"] = None
        service.prefer(service.preferences().model_copy(update=changes))
        after = get_config()
        if is_scanning := after != before and service.can_scan():
            service.scan(author)
        return ConfigSaved(after, is_scanning)

    @routes.post("/config/wizard-complete", summary="Note that the first run is over")
    def post_wizard_complete() -> Done:
        service.complete_wizard()
        return Done()

    @routes.get("/info", summary="The host, scope and limits")
    def get_info() -> Info:
        settings = service.settings()
        limits = settings.catalog_limit, settings.schema_limit, settings.table_limit
        return Info(active_host(service), scopes() or None, *limits, has_graph(service))

    @routes.get("/version", summary="This server's version")
    def get_version() -> Version:
        return Version()

    @routes.get("/catalogs", summary="The workspace's catalogs, scanned or not")
    def get_catalogs(q: str = "", limit: Annotated[int, Query(ge=0)] = 200) -> CatalogsFound | CatalogsUnread:
        """The active ones come first, whatever `q` and `limit` are."""
        try:
            found = list_catalogs(service, scopes())
        except LakegraphError as error:
            return CatalogsUnread([], ",".join(scopes()), str(error))
        active = [each for each in found if each.active]
        others = [each for each in found if not each.active and q.strip().lower() in each.name.lower()]
        return CatalogsFound(active + others[:limit], ",".join(scopes()), len(active) + len(others))

    return routes


def active_host(service: Service) -> str:
    with suppress(LakegraphError, KeyError):
        return origin_of(service.credentials()["host"])
    with suppress(LakegraphError):
        return find_workspace(service.settings().data_dir, service.active).host
    return ""


def check_catalog_names(names: Collection[str], allowed: Collection[str] = ()) -> None:
    if len(names) > _MOST_CATALOGS:
        raise BadInput(f"Name at most {_MOST_CATALOGS:,} catalogs, or none for all.")
    for name in names:
        if name not in allowed and not _CATALOG_NAME.fullmatch(name):
            raise BadInput(f"{name[:80]!r} is no catalog name. One has up to 255 letters, digits, - and _.")
