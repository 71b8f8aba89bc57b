"""Reading a REST listing, with a call for each item's details where the listing leaves them out."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.failure import ODD_REPLY, Failure
from lakegraph.sources.reading import Part
from lakegraph.store.records import Key, Record, is_within, key_of


def not_understood(error: Exception) -> Failure:
    return Failure("failed", f"the reply was not understood ({type(error).__name__})")


def fields(**values: object) -> Record:
    """A record from an allow-list of values. Absent ones are left out."""
    return {name: value for name, value in values.items() if value is not None and value != ""}


def tags_in(*maps: dict[str, Any] | None) -> dict[str, str] | None:
    """The tags of compute, of which a later map's win."""
    return {key: str(value or "") for each in maps for key, value in (each or {}).items()} or None


def dig(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


@dataclass(frozen=True)
class Listing:
    path: str
    list_key: str
    record: Callable[[Json], Record]
    grant: str  # `{who}` stands for the scanning identity.
    query: Mapping[str, object] = field(default_factory=dict)
    # More fields for a record, from further calls.
    details: Callable[[WorkspaceReading, Record], Record] | None = None
    needs_details: Callable[[Json], bool] = lambda item: True
    details_name: str = "its details"
    # The same fields without a call, if the item proves that those of the last scan still hold.
    known_details: Callable[[WorkspaceReading, Json, Record], Record | None] = lambda *_: None
    cap_setting: str | None = None

    def fetch(self, reading: WorkspaceReading) -> None:
        with reading.part(grant=self.grant.format(who=reading.grantee)) as part:
            self.read(reading, part, reading.rest.items(self.path, self.list_key, **self.query))

    def read(
        self,
        reading: WorkspaceReading,
        part: Part,
        items: Iterable[Json],
        admits: Callable[[Key], bool] = lambda key: True,
    ) -> None:
        cap = getattr(reading.plan.settings, self.cap_setting) if self.cap_setting else None
        wanting: dict[Key, Record] = {}
        try:
            for item in items:
                try:
                    record = self.record(item)
                    key = key_of(record)
                    needs_details = self.details is not None and self.needs_details(item)
                except ODD_REPLY as error:
                    part.cut_short(f"an item of the listing was not understood ({type(error).__name__})")
                    continue
                if key in part.lines or key in wanting or not is_within(key, part.scope) or not admits(key):
                    continue
                if cap is not None and len(part.lines) + len(wanting) >= cap:
                    part.capped(cap, self.cap_setting or "")
                    break
                if not needs_details:
                    part.add(record)
                elif known := self._known(reading, item, record):
                    part.add({**record, **known})
                else:
                    wanting[key] = record
                # Privileges differ most from catalog to catalog, so a probe tries them all.
                if reading.plan.is_probe and reading.ledger.source != "catalogs":
                    break
        except Failure as failure:
            part.failure = failure
        # An item is kept even if the deadline comes before its details do.
        too_late = Failure("failed", "the deadline came first")
        for record in wanting.values():
            part.add({**record, "gaps": [part.unread(self.details_name, too_late)]})
        reading.each(wanting.values(), lambda record: part.add(self._detailed(reading, part, record)))

    def _known(self, reading: WorkspaceReading, item: Json, record: Record) -> Record | None:
        with suppress(Failure, *ODD_REPLY):
            return None if reading.plan.settings.full else self.known_details(reading, item, record)
        return None

    def _detailed(self, reading: WorkspaceReading, part: Part, record: Record) -> Record:
        assert self.details
        try:
            return {**record, **self.details(reading, record)}
        except Failure as failure:
            gap = part.unread(self.details_name, failure)
        except ODD_REPLY as error:
            gap = part.unread(self.details_name, not_understood(error))
        return {**record, "gaps": [gap]}
