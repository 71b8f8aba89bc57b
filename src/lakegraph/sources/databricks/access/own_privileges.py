"""What the scanning identity provably is and holds. Unity Catalog cuts its answers to that, silently."""

from contextlib import suppress
from functools import cached_property

from lakegraph.sources.databricks.client.rest import UC, segment
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.system_tables import metastore_summary
from lakegraph.sources.failure import ODD_REPLY, Failure
from lakegraph.store.records import Record, key_of

EVERYONE = "account users"


def _login(name: str) -> str:
    return name.lower() if "@" in name else name


class OwnPrivileges:
    """What could not be read counts as not held."""

    def __init__(self, reading: WorkspaceReading) -> None:
        self._reading = reading
        self._plainly_mine = {
            _login(reading.plan.identity.user),
            EVERYONE,
            *reading.client.account_groups,
        }

    def acts_as(self, principal: str) -> bool:
        """Whether it is the scanning identity, or a group that this is in at any depth."""
        return _login(principal) in self._plainly_mine or _login(principal) in self._mine

    def is_another(self, principal: str) -> bool:
        """Whether the identity provably does not act as it. A group may have members that are not shown."""
        return _login(principal) in self._others

    @cached_property
    def is_metastore_admin(self) -> bool:
        """Being an admin of the workspace counts for nothing here."""
        with suppress(Failure):
            return self.acts_as(str(metastore_summary(self._reading).get("owner")))
        return False

    def holds_on_metastore(self, privilege: str) -> bool:
        return self.is_metastore_admin or privilege.replace(" ", "_") in self._metastore_privileges

    def sees_all_in(self, catalog: str) -> bool:
        """Even an admin sees nothing of a catalog that is bound only to other workspaces."""
        with suppress(Failure):
            owner = self._reading.rest.get(f"{UC}/catalogs/{segment(catalog)}").get("owner")
            return (
                self.is_metastore_admin
                or self.acts_as(str(owner))
                or "BROWSE" in self._privileges_on("catalog", catalog)
            )
        return False

    @cached_property
    def _metastore_privileges(self) -> set[str]:
        metastore = self._reading.plan.identity.metastore_id
        return self._privileges_on("metastore", metastore) if metastore else set()

    def _privileges_on(self, kind: str, name: str) -> set[str]:
        path = f"{UC}/permissions/{kind}/{segment(name)}"
        with suppress(Failure, *ODD_REPLY):
            return {
                privilege.upper().replace(" ", "_")
                for entry in self._reading.rest.items(path, "privilege_assignments", max_results=0)
                if self.acts_as(entry["principal"])
                for privilege in entry.get("privileges") or ()
            }
        return set()

    @cached_property
    def _directory(self) -> dict[str, Record]:
        """A membership that an earlier scan saw may have ended since."""
        ledger = self._reading.after("principals")
        return {_login(r["key"][0]): r for r in ledger.records() if key_of(r) in ledger.fresh_keys}

    @cached_property
    def _members(self) -> dict[str, set[str]]:
        return {name: set(map(_login, r["members"])) for name, r in self._directory.items() if "members" in r}

    @cached_property
    def _mine(self) -> set[str]:
        mine = set(self._plainly_mine)
        while more := {group for group, inside in self._members.items() if inside & mine} - mine:
            mine |= more
        return mine

    @cached_property
    def _others(self) -> set[str]:
        others = {name for name, record in self._directory.items() if record["kind"] != "group"} - self._mine
        whole = {g for g in self._members if not self._directory[g].get("has_unlisted_members")} - self._mine
        while more := {group for group in whole - others if self._members[group] <= others}:
            others |= more
        return others
