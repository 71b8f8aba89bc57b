"""The server's own settings. Each is described in docs/reference/service.md or docs/reference/access.md."""

from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Literal

from pydantic import AliasChoices, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from lakegraph.model.errors import BadInput
from lakegraph.server.state.schedule import parse_schedule

Role = Literal["viewer", "editor", "admin"]
_SHORTEST_TOKEN = 16
_Names = Annotated[tuple[str, ...], NoDecode]


class Options(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LAKEGRAPH_", env_ignore_empty=True, frozen=True)

    refresh_on_start: bool = True
    schedule: str | None = None
    refresh_cooldown: float = Field(default=10, ge=0)

    admin_token: SecretStr | None = Field(default=None, min_length=_SHORTEST_TOKEN)
    editor_token: SecretStr | None = Field(default=None, min_length=_SHORTEST_TOKEN)
    viewer_token: SecretStr | None = Field(default=None, min_length=_SHORTEST_TOKEN)
    trusted_proxies: Annotated[tuple[IPv4Network | IPv6Network, ...], NoDecode] = ()
    admins: _Names = ()
    editors: _Names = ()
    allowed_origins: _Names = Field(
        default=(), validation_alias=AliasChoices("LAKEGRAPH_ALLOWED_ORIGINS", "LATTICE_ALLOWED_ORIGINS")
    )
    max_request_bytes: int = Field(default=4 * 2**20, ge=1024)
    log_format: Literal["text", "json"] = "text"

    @field_validator("admins", "editors", "allowed_origins", mode="before")
    @classmethod
    def _names(cls, value: object) -> object:
        return [name.lower().rstrip("/") for name in _split(value)] if isinstance(value, str) else value

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def _networks(cls, value: object) -> object:
        return [ip_network(each, strict=False) for each in _split(value)] if isinstance(value, str) else value

    @field_validator("schedule")
    @classmethod
    def _schedule(cls, value: str | None) -> str | None:
        return value and parse_schedule(value).text


def load_options() -> Options:
    try:
        return Options()
    except ValidationError as error:
        # The value is not quoted, as it may be a token.
        problem = error.errors()[0]
        name = str(problem["loc"][0]).upper().removeprefix("LAKEGRAPH_")
        why = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if name.endswith("_TOKEN"):
            why = f"Give it {_SHORTEST_TOKEN} characters or more; `openssl rand -hex 24` makes one"
        raise BadInput(f"LAKEGRAPH_{name} is not valid. {why}.") from None


def _split(text: str) -> list[str]:
    return text.replace(";", ",").replace(",", " ").split()
