"""OAuth client credentials, for the service principal that the caller then is."""

import base64
import json
import secrets
import time
from urllib.parse import parse_qs

from lakegraph.simulator.wire import HttpError, Json

_METADATA, _TOKEN = "/oidc/.well-known/oauth-authorization-server", "/oidc/v1/token"
_HOST_METADATA = "/.well-known/databricks-config"
PATHS = (_HOST_METADATA, _METADATA, _TOKEN)


class OAuth:
    def __init__(self) -> None:
        self.client_id = "5a1f0c52-7d0e-4b8e-9c53-0d6f3a1b2c4d"
        self.client_secret = "simulator-client-secret"
        self.lifetime = 3600
        self.issued: dict[str, float] = {}
        """Each access token, and when it expires."""

    def accepts(self, authorization: str) -> bool:
        return self.issued.get(authorization.removeprefix("Bearer "), 0) > time.time()

    def answer(self, host: str, path: str, authorization: str, body: bytes) -> Json:
        issuer = f"{host}/oidc"
        if path == _HOST_METADATA:
            return {"oidc_endpoint": issuer}
        if path == _METADATA:
            endpoints = {"authorization_endpoint": f"{issuer}/v1/authorize", "token_endpoint": host + _TOKEN}
            return {"issuer": issuer, **endpoints}
        form, pair = parse_qs(body.decode()), f"{self.client_id}:{self.client_secret}".encode()
        if authorization != f"Basic {base64.b64encode(pair).decode()}":
            raise _refusal(401, "invalid_client", "Client authentication failed")
        if form.get("grant_type") != ["client_credentials"] or "scope" not in form:
            raise _refusal(
                400, "invalid_request", "A grant type of client_credentials and a scope are needed"
            )
        expiry = time.time() + self.lifetime
        claims = {"iss": issuer, "sub": self.client_id, "exp": int(expiry)}
        token = f"{_encoded({'alg': 'RS256'})}.{_encoded(claims)}.{secrets.token_urlsafe(24)}"
        self.issued[token] = expiry
        return {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}


def _encoded(part: Json) -> str:
    return base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")


def _refusal(status: int, code: str, description: str) -> HttpError:
    error = HttpError(status, code, description)
    error.body = {"error": code, "error_description": description}
    return error
