"""Settings, from `LAKEGRAPH_*` variables and, where Lattice had the setting, its `LATTICE_*` ones."""

import os
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from lakegraph.model.errors import BadInput

# One part of a Unity Catalog name.
_PART = r"[^\s./$]+"
_SHAPES = {
    "STATE_SCHEMA": "catalog.schema",
    "STATE_VOLUME": "/Volumes/catalog/schema/volume",
    "ANNOTATIONS_CATALOG": "lattice",
    "ANNOTATIONS_SCHEMA": "metadata",
}


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "lakegraph"


def _also_lattice(name: str) -> AliasChoices:
    return AliasChoices(f"LAKEGRAPH_{name}", f"LATTICE_{name}")


def _cap(name: str) -> Any:
    return Field(default=None, ge=0, validation_alias=_also_lattice(name))


def _name(name: str) -> Any:
    return Field(default=None, pattern=f"^{_PART}$", validation_alias=_also_lattice(name))


class Settings(BaseSettings):
    """Each one is described in docs/reference/settings.md."""

    model_config = SettingsConfigDict(env_prefix="LAKEGRAPH_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=_default_data_dir)
    profile: str | None = Field(
        default=None,
        validation_alias=AliasChoices("LAKEGRAPH_PROFILE", "DATABRICKS_CONFIG_PROFILE", "DATABRICKS_PROFILE"),
    )

    config: Path | None = None
    words: Path | None = None

    catalogs: str = Field(default="", validation_alias=_also_lattice("CATALOGS"))
    window_days: int = Field(default=30, ge=1, le=365)
    lookback_days: int = Field(default=365, ge=30, le=3650)
    lineage_depth: int = Field(default=3, ge=0)
    concurrency: int = Field(default=8, ge=1, le=20)
    source_deadline: float = Field(default=900, gt=0, le=86_400)
    request_timeout: int = Field(default=60, ge=1)
    retry_timeout: int = Field(default=60, ge=1)
    shallow: bool = False
    full: bool = False
    rotation_tables: int = Field(default=15, ge=0)
    reuse_days: float = Field(default=30, ge=0, le=3650)
    currency: str | None = None
    discount: float = Field(default=0, ge=0, lt=1)
    keep_scans: int | None = Field(default=None, ge=1)
    writeback: bool = False
    notify: bool = True

    state_schema: str | None = Field(default=None, pattern=rf"^{_PART}\.{_PART}$")
    state_volume: str | None = Field(default=None, pattern=rf"^/Volumes(/{_PART}){{3}}(/[^/.][^/]*)*/?$")
    annotations_catalog: str | None = _name("ANNOTATIONS_CATALOG")
    annotations_schema: str | None = _name("ANNOTATIONS_SCHEMA")

    model_endpoint: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-][A-Za-z0-9_.-]*$")
    model_token_budget: int = Field(default=8000, ge=4000, le=1_000_000)
    model_max_calls: int = Field(default=200, ge=0)

    catalog_limit: int | None = _cap("CATALOG_LIMIT")
    schema_limit: int | None = _cap("SCHEMA_LIMIT")
    table_limit: int | None = _cap("TABLE_LIMIT")
    model_limit: int | None = _cap("MODEL_LIMIT")
    pipeline_limit: int | None = _cap("PIPELINE_LIMIT")
    lineage_query_limit: int | None = _cap("LINEAGE_QUERY_LIMIT")
    lineage_backfill_jobs: int | None = _cap("LINEAGE_BACKFILL_JOBS")
    lineage_backfill_tables: int | None = _cap("LINEAGE_BACKFILL_TABLES")

    query_timeout: float = Field(default=30, gt=0, le=86_400)
    query_max_rows: int = Field(default=1_000_000, ge=1)
    query_max_memory_mb: int = Field(default=2048, ge=64)
    query_max_bytes: int = Field(default=262_144, ge=64)
    query_workers: int = Field(default=4, ge=1, le=64)

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()


def load_settings(data_dir: Path | None = None, profile: str | None = None) -> Settings:
    """Read the environment; the command line's options win over it."""
    try:
        settings = Settings() if data_dir is None else Settings(data_dir=data_dir)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]).upper()
        variable = name if name.startswith(("LAKEGRAPH_", "LATTICE_")) else f"LAKEGRAPH_{name}"
        if (
            variable not in os.environ
            and (of_lattice := variable.replace("LAKEGRAPH_", "LATTICE_")) in os.environ
        ):
            variable = of_lattice
        if name == "MODEL_ENDPOINT":
            raise BadInput(f"{variable} must be the bare name of a serving endpoint, not its URL.") from None
        if shape := _SHAPES.get(variable.partition("_")[2]):
            raise BadInput(f"{variable} is {problem['input']!r}. It must look like {shape}.") from None
        raise BadInput(f"{variable} is {problem['input']!r}. {problem['msg']}.") from None
    if settings.lookback_days < settings.window_days:
        raise BadInput("LAKEGRAPH_LOOKBACK_DAYS must not be shorter than LAKEGRAPH_WINDOW_DAYS.")
    return settings.model_copy(update={"profile": profile}) if profile else settings
