"""HTTP to a SPARQL 1.1 store: where it is, how to sign in, and what its refusals mean."""

import re
import threading
from typing import Any
from urllib.parse import urlsplit

import requests
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from lakegraph.model.errors import BadInput
from lakegraph.profiles import check_encrypted, is_loopback
from lakegraph.sparql.answers import Unavailable

_CONNECT_SECONDS = 5
_SHAPES = {
    "PUBLICATION": "Give it up to 64 letters, digits, - and _",
    "ENDPOINT_TOKEN": "It must be printable ASCII without spaces",
}


class StoreFailed(Unavailable):
    """The store could not be reached, refused a request, or gave less than a whole answer."""

    exit_status = 3

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Endpoint(BaseSettings):
    """Each setting is described in docs/guides/publishing.md."""

    model_config = SettingsConfigDict(env_prefix="LAKEGRAPH_", env_ignore_empty=True, frozen=True)

    endpoint: str = ""
    graph_store: str = ""
    publication: str = Field(default="default", pattern=r"^[A-Za-z0-9_-]{1,64}$")
    endpoint_user: str | None = None
    endpoint_password: SecretStr | None = None
    endpoint_token: SecretStr | None = None
    endpoint_timeout: float = Field(default=300, gt=0, le=86_400)

    @property
    def secrets(self) -> list[str]:
        return [each.get_secret_value() for each in (self.endpoint_password, self.endpoint_token) if each]


def load_endpoint(endpoint: str | None = None, graph_store: str | None = None) -> Endpoint:
    """Read the environment; the command line's options win over it."""
    given: dict[str, Any] = {"endpoint": endpoint, "graph_store": graph_store}
    try:
        found = Endpoint(**{name: url for name, url in given.items() if url is not None})
    except ValidationError as error:
        name = str((problem := error.errors()[0])["loc"][0]).upper()
        raise BadInput(f"LAKEGRAPH_{name} is not valid. {_SHAPES.get(name, problem['msg'])}.") from None
    if not (urls := [url for url in (found.endpoint, found.graph_store) if url]):
        return found
    if found.endpoint_token and not re.fullmatch("[!-~]+", found.endpoint_token.get_secret_value()):
        raise BadInput(f"LAKEGRAPH_ENDPOINT_TOKEN is not valid. {_SHAPES['ENDPOINT_TOKEN']}.")
    if bool(found.endpoint_user) != bool(found.endpoint_password) or len(found.secrets) > 1:
        raise BadInput(
            "Set either LAKEGRAPH_ENDPOINT_USER and LAKEGRAPH_ENDPOINT_PASSWORD, or LAKEGRAPH_ENDPOINT_TOKEN."
        )
    for url in urls:
        origin = _origin(url)
        if found.secrets:
            check_encrypted(origin)
    return found


def _origin(url: str) -> str:
    """The URL is not quoted in an error, as it may hold a password."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s\\]", url):
        raise BadInput("The store's URL must look like https://store.example/sparql.")
    if "@" in parts.netloc:
        raise BadInput(
            "The store's URL must not hold credentials. "
            "Set LAKEGRAPH_ENDPOINT_USER and LAKEGRAPH_ENDPOINT_PASSWORD."
        )
    return f"{parts.scheme}://{parts.netloc}"


def shown(url: str) -> str:
    """Without its query string, where some stores take a key."""
    return url.partition("?")[0]


class StoreConnection:
    """Any thread may use it."""

    def __init__(self, settings: Endpoint) -> None:
        self.settings = settings
        # Learnt from the first reply.
        self.is_virtuoso = False
        self._of_thread = threading.local()

    def send(self, method: str, url: str, seconds: float | None = None, **request: Any) -> requests.Response:
        """A reply with a status of 2xx, or `StoreFailed`."""
        seconds = seconds or self.settings.endpoint_timeout
        session, settings = self._session(), self.settings
        session.trust_env = not is_loopback(urlsplit(url).hostname or "")
        request |= {"timeout": (_CONNECT_SECONDS, seconds), "allow_redirects": False}
        try:
            reply = session.request(method, url, **request)
            wants_basic = "basic" in reply.headers.get("WWW-Authenticate", "").lower()
            if reply.status_code == 401 and wants_basic and isinstance(session.auth, HTTPDigestAuth):
                session.auth = HTTPBasicAuth(
                    str(settings.endpoint_user).encode(), settings.secrets[0].encode()
                )
                reply = session.request(method, url, **request)
        except requests.ReadTimeout:
            raise StoreFailed(f"The store at {shown(url)} did not answer within {seconds:g} s.") from None
        except requests.exceptions.SSLError:
            raise StoreFailed(
                f"No TLS connection to {shown(url)} could be made. "
                "For a private certificate authority, set REQUESTS_CA_BUNDLE."
            ) from None
        except requests.RequestException:
            raise StoreFailed(
                f"The store at {shown(url)} cannot be reached, or hung up. Check that it is running."
            ) from None
        self.is_virtuoso |= reply.headers.get("Server", "").startswith("Virtuoso")
        if reply.status_code >= 300:
            raise StoreFailed(f"The store at {shown(url)} {self._refusal(reply)}", reply.status_code)
        return reply

    def _session(self) -> requests.Session:
        if not (session := getattr(self._of_thread, "session", None)):
            session = self._of_thread.session = requests.Session()
            settings = self.settings
            # Without an `auth`, requests would look for credentials in ~/.netrc.
            session.auth = lambda request: request
            if settings.endpoint_user:
                session.auth = HTTPDigestAuth(settings.endpoint_user, settings.secrets[0])
            elif settings.endpoint_token:
                session.headers["Authorization"] = f"Bearer {settings.secrets[0]}"
        return session

    def _refusal(self, reply: requests.Response) -> str:
        if reply.status_code < 400:
            return "redirects, and no redirect is followed. Give the final URL."
        if reply.status_code in (401, 403):
            return (
                f"refused access ({reply.status_code}). Check LAKEGRAPH_ENDPOINT_USER and "
                "LAKEGRAPH_ENDPOINT_PASSWORD, or LAKEGRAPH_ENDPOINT_TOKEN, and that account's rights."
            )
        text = reply.content[:20_000].decode(errors="replace")
        sent = str(reply.request.headers.get("Authorization", "")).partition(" ")[2]
        for secret in filter(None, (sent, *self.settings.secrets, urlsplit(reply.url).query)):
            text = text.replace(secret, "***")
        first = text.strip().partition("\n")[0]
        said = reply.reason if first.startswith("<") or not first else first[:300]
        return f"answered {reply.status_code}: {''.join(filter(str.isprintable, said)).rstrip('.')}."
