"""The workspace's users, groups and service principals, so that an owner is more than an id."""

from collections.abc import Iterator
from itertools import islice

from lakegraph.model.vocab import LG, TYPE, Triple, text
from lakegraph.sources.databricks.describe import properties
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

# For each kind: its SCIM resource, the attribute by which Databricks refers to it, and what else to read.
_DIRECTORY = {
    "person": ("Users", "userName", "active"),
    "service-principal": ("ServicePrincipals", "applicationId", "active"),
    "group": ("Groups", "displayName", "members"),
}
_CLASSES = {"person": LG.Person, "service-principal": LG.ServicePrincipal, "group": LG.Group}


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=f"Add {reading.grantee} to the workspace's admins group.") as part:
        logins = {reading.client.user_id: reading.plan.identity.user}
        found = []
        for kind, (resource, login, more) in _DIRECTORY.items():
            attributes = ",".join(dict.fromkeys(["id", login, "displayName", more]))
            try:
                entries = reading.rest.directory(resource, attributes)
                # Other probes need to know which groups the identity is in.
                for entry in islice(entries, 1 if reading.plan.is_probe and kind != "group" else None):
                    if entry.get(login):
                        logins[str(entry.get("id"))] = entry[login]
                        found.append((kind, entry[login], entry))
                    else:
                        part.failure = Failure(
                            "denied", f"the directory withholds the {login} of some {resource}"
                        )
            except Failure as failure:
                part.failure = failure
        for kind, login, entry in found:
            member_ids = [str(member.get("value")) for member in entry.get("members") or ()]
            part.add(
                fields(
                    key=[login],
                    kind=kind,
                    name=entry.get("displayName"),
                    active=entry.get("active"),
                    members=[logins[id_] for id_ in member_ids if id_ in logins] or None,
                    has_unlisted_members=not logins.keys() >= set(member_ids) or None,
                )
            )


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    login = record["key"][0]
    principal = context.iris.principal(login)
    yield principal, TYPE, _CLASSES[record["kind"]]
    yield principal, LG.principalKind, text(record["kind"])
    yield principal, LG.login, text(login)
    yield principal, LG.name, text(record.get("name", login))
    yield from properties(principal, record, active=LG.isActive)
    for member in record.get("members", ()):
        yield context.iris.principal(member), LG.isMemberOf, principal


PRINCIPALS = WorkspaceSource("principals", fetch, to_triples)
