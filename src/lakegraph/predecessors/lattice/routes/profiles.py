"""Lattice's workspace profiles."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import BaseModel, Field, field_validator

from lakegraph.model.errors import BadInput, LakegraphError, UnknownName
from lakegraph.predecessors.lattice.routes.routing import Done, lattice_routes
from lakegraph.predecessors.lattice.routes.settings import active_host
from lakegraph.profiles import PRIMARY, check_encrypted, origin_of
from lakegraph.server.state import workspaces
from lakegraph.server.state.service import Service
from lakegraph.server.state.workspaces import Workspace


class ProfileToTry(BaseModel):
    name: str | None = Field(default=None, max_length=1_000)
    host: str = Field(max_length=1_000)
    token: str = Field(default="", description="Blank keeps the stored one, if the host is the same.")

    @field_validator("host")
    @classmethod
    def _encrypted(cls, host: str) -> str:
        try:
            check_encrypted(origin_of(host))
        except BadInput as error:
            raise ValueError(str(error).rstrip(".")) from None
        return host


class NewProfile(ProfileToTry):
    name: str = Field(pattern=r"^[A-Za-z0-9_.-]{1,128}$")
    replace: bool = Field(default=False, description="Needed to move a stored profile to another host.")


@dataclass(frozen=True)
class LatticeProfile:
    name: str
    host: str
    active: bool
    source: str


@dataclass(frozen=True)
class Profiles:
    profiles: list[LatticeProfile]
    active: str


@dataclass(frozen=True)
class ProfileSaved:
    name: str
    ok: bool = True


@dataclass(frozen=True)
class SignedIn:
    user: str
    ok: bool = True


@dataclass(frozen=True)
class NotSignedIn:
    error: str
    ok: bool = False


def router(service: Service) -> APIRouter:
    routes, data_dir = lattice_routes(), service.settings().data_dir

    @routes.get("/profiles", summary="The profiles to switch between")
    def get_profiles() -> Profiles:
        known, active = workspaces.workspaces(data_dir), service.active
        if not known or known[0].name != PRIMARY:
            known.insert(0, Workspace(PRIMARY, active_host(service) if active == PRIMARY else "", "env"))
        return Profiles([LatticeProfile(w.name, w.host, w.name == active, _source(w)) for w in known], active)

    @routes.post("/profiles", summary="Store a profile, or change a stored one")
    def post_profile(body: NewProfile) -> ProfileSaved:
        # Lattice has no other route for a new token.
        is_same = any(
            (w.name, w.host) == (body.name, origin_of(body.host)) for w in workspaces.workspaces(data_dir)
        )
        workspaces.add_workspace(data_dir, body.name, body.host, body.token, replace=body.replace or is_same)
        service.checker.forget(body.name)
        return ProfileSaved(body.name)

    @routes.post("/profiles/test", summary="Try to sign in")
    def test_profile(body: ProfileToTry) -> SignedIn | NotSignedIn:
        try:
            return SignedIn(workspaces.signed_in_user(service.settings(), body.name, body.host, body.token))
        except LakegraphError as error:
            return NotSignedIn(str(error).encode(errors="replace").decode())

    @routes.delete("/profiles/{name}", summary="Forget a stored profile")
    def delete_profile(name: str) -> Done:
        if workspaces.find_workspace(data_dir, name).source != "stored":
            raise UnknownName(f"No profile named {name} is stored here. Remove it where it is defined.")
        workspaces.remove_workspace(data_dir, name)
        service.forget(name)
        return Done()

    return routes


def _source(workspace: Workspace) -> str:
    if workspace.source in ("stored", "scanned"):
        return "env" if workspace.name == PRIMARY else "lattice"
    return workspace.source
