"""What was chosen through the server: the active workspace, and how each one is scanned."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from lakegraph.model.errors import BadInput
from lakegraph.server.state.schedule import parse_schedule
from lakegraph.settings import Settings
from lakegraph.store.files import Damaged, read_versioned, write_versioned
from lakegraph.store.scope import Scope

_FIX = "Restore it, or delete it and choose the settings again."
_NO_SETTINGS = {"catalogs", "exclude", "warehouse_id", "schedule"}


class Preferences(BaseModel):
    """One workspace's. What is null is left to the environment."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    catalogs: list[str] | None = Field(default=None, max_length=1_000, description="Scopes; empty for all.")
    exclude: list[str] = Field(default=[], max_length=1_000)
    warehouse_id: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{1,64}$")
    schedule: str | None = Field(default=None, description="Such as 6h, or 02:00 for daily in UTC.")
    shallow: bool | None = None
    catalog_limit: int | None = Field(default=None, ge=1)
    schema_limit: int | None = Field(default=None, ge=1)
    table_limit: int | None = Field(default=None, ge=1)
    lineage_backfill_jobs: int | None = Field(default=None, ge=0)
    lineage_backfill_tables: int | None = Field(default=None, ge=0)
    lineage_query_limit: int | None = Field(default=None, ge=1)

    @field_validator("catalogs", "exclude")
    @classmethod
    def _scopes(cls, names: list[str] | None) -> list[str] | None:
        try:
            Scope.parse(names or [])
        except BadInput as error:
            raise ValueError(str(error).rstrip(".")) from None
        return names

    @field_validator("schedule")
    @classmethod
    def _schedule(cls, value: str | None) -> str | None:
        return parse_schedule(value).text if value else None

    def applied_to(self, settings: Settings) -> Settings:
        changes = self.model_dump(exclude_none=True, exclude=_NO_SETTINGS)
        if self.catalogs is not None:
            changes["catalogs"] = ",".join(self.catalogs)
        return settings.model_copy(update=changes)


class SavedChoices(BaseModel):
    active: str | None = None
    wizard_completed: bool = False
    workspaces: dict[str, Preferences] = {}
    # Removed workspaces whose scans are no longer offered.
    unlisted: list[str] = []


def saved_path(data_dir: Path) -> Path:
    return data_dir / "service.json"


def read_saved(data_dir: Path) -> SavedChoices:
    if not (path := saved_path(data_dir)).exists():
        return SavedChoices()
    try:
        return SavedChoices.model_validate(read_versioned(path, _FIX))
    except ValidationError:
        raise Damaged(f"{path} is damaged. {_FIX}") from None


@contextmanager
def editing_saved(data_dir: Path) -> Iterator[SavedChoices]:
    data_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(data_dir / "service.lock"):
        yield (saved := read_saved(data_dir))
        write_versioned(saved_path(data_dir), saved.model_dump(mode="json", exclude_defaults=True))
