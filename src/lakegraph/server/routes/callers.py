"""Who is asking: this machine's user, the holder of a token, or someone that a trusted proxy vouches for."""

import hmac
import os
import secrets
import time
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from pydantic import SecretStr
from starlette.requests import HTTPConnection

from lakegraph.curation.editing import local_user
from lakegraph.server.state.options import Options, Role

COOKIE = "lakegraph_session"
SESSION_SECONDS = 14 * 86_400
_FORWARDED = ("x-forwarded-email", "x-forwarded-preferred-username", "x-forwarded-user")
_LONGEST_NAME = 320


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role


def _is_app() -> bool:
    """On Databricks Apps, only its proxy can reach the port."""
    return all(os.environ.get(f"DATABRICKS_APP_{name}") for name in ("NAME", "PORT"))


def has_login(options: Options) -> bool:
    tokens = (options.viewer_token, options.editor_token, options.admin_token)
    return bool(_is_app() or any(tokens) or options.trusted_proxies)


class Callers:
    def __init__(self, options: Options, data_dir: Path) -> None:
        self._options = options
        # An empty file for each session that was logged out of, so that a restart does not revive it.
        self._ended = data_dir / "ended-sessions"
        # The least role comes first, should two have been given the same token.
        given: dict[Role, SecretStr | None] = {
            "viewer": options.viewer_token,
            "editor": options.editor_token,
            "admin": options.admin_token,
        }
        self._tokens = {
            role: token.get_secret_value().strip().encode() for role, token in given.items() if token
        }
        self._is_app, self.has_login = _is_app(), has_login(options)
        self._local = Caller(local_user(), "admin")

    def identify(self, connection: HTTPConnection) -> Caller | None:
        if not self.has_login:
            return self._local
        if vouched := self._vouched_for(connection):
            return vouched
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.holder_of(token)
        return self._of_session(connection.cookies.get(COOKIE, ""))

    def holder_of(self, token: str) -> Caller | None:
        typed = token.strip().encode(errors="replace")
        roles = [role for role, known in self._tokens.items() if hmac.compare_digest(known, typed)]
        return Caller(f"{roles[0]} token", roles[0]) if roles else None

    def session(self, role: Role) -> str:
        return self._signed(role, f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_hex(16)}")

    def end_session(self, cookie: str) -> None:
        if not self._of_session(cookie):
            return
        self._ended.mkdir(parents=True, exist_ok=True)
        (self._ended / _claim_in(cookie)).touch()
        for path in self._ended.glob("[0-9]*.*"):
            if not _is_unexpired(path.name):
                path.unlink(missing_ok=True)

    def _signed(self, role: Role, claim: str) -> str:
        """With the role's token, so that it holds no token and ends when that is changed."""
        text = f"{role}.{claim}"
        return f"{text}.{hmac.new(self._tokens[role], text.encode(), 'sha256').hexdigest()}"

    def _of_session(self, cookie: str) -> Caller | None:
        claim = _claim_in(cookie)
        if not (cookie.isascii() and _is_unexpired(claim)):
            return None
        roles = [role for role in self._tokens if hmac.compare_digest(self._signed(role, claim), cookie)]
        return Caller(f"{roles[0]} token", roles[0]) if roles and not (self._ended / claim).exists() else None

    def _vouched_for(self, connection: HTTPConnection) -> Caller | None:
        name = next(filter(None, (connection.headers.get(header, "").strip() for header in _FORWARDED)), "")
        if not 0 < len(name) <= _LONGEST_NAME or not (self._is_app or self._is_from_proxy(connection)):
            return None
        listed: dict[Role, tuple[str, ...]] = {"admin": self._options.admins, "editor": self._options.editors}
        return Caller(
            name, next((r for r, names in listed.items() if {name.lower(), "*"} & {*names}), "viewer")
        )

    def _is_from_proxy(self, connection: HTTPConnection) -> bool:
        if not connection.client:
            return False
        peer = ip_address(connection.client.host)
        peer = getattr(peer, "ipv4_mapped", None) or peer
        return any(peer in network for network in self._options.trusted_proxies)


def _claim_in(cookie: str) -> str:
    """When the session expires, and what tells it from others."""
    return cookie.partition(".")[2].rpartition(".")[0]


def _is_unexpired(claim: str) -> bool:
    until = claim.partition(".")[0]
    return until.isdecimal() and len(until) < 12 and int(until) > time.time()
