"""Which host the Databricks conventions point at, worked out with no network and no SDK."""

import configparser
import os
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from lakegraph.model.errors import BadInput
from lakegraph.model.text import decoded

# What the Databricks conventions point at when no profile is named.
PRIMARY = "primary"
_SETTINGS_SECTION = "__settings__"


def config_path() -> Path:
    return Path(os.environ.get("DATABRICKS_CONFIG_FILE") or "~/.databrickscfg").expanduser()


def read_profiles() -> tuple[dict[str, dict[str, str]], str]:
    """The profiles of the Databricks config file, and the name of the one used by default."""
    path = config_path()
    if not path.is_file():
        return {}, "DEFAULT"
    # Databricks tools treat DEFAULT as one more profile: its token must not leak into the others.
    parser = configparser.ConfigParser(
        default_section="\0", interpolation=None, inline_comment_prefixes=("#", ";")
    )
    try:
        parser.read_file(decoded(path.read_bytes(), path).splitlines())
    except (configparser.Error, BadInput) as error:
        # The parser's own message quotes the line, which may hold a token.
        line = getattr(error, "lineno", None) or next(iter(getattr(error, "errors", ())), [None])[0]
        where = f", line {line}," if line else ""
        raise BadInput(
            f"{path}{where} cannot be read. It must be UTF-8 text with each [profile] once, "
            "followed by its `key = value` lines."
        ) from None
    profiles = {
        name: {key: value.strip("\"'") for key, value in parser[name].items()} for name in parser.sections()
    }
    return profiles, profiles.pop(_SETTINGS_SECTION, {}).get("default_profile") or "DEFAULT"


def origin_of(host: str) -> str:
    """`scheme://host[:port]`, from a host as people paste it."""
    host = host.strip()
    try:
        parts = urlsplit(host if "://" in host else f"https://{host}")
        port = parts.port
    except ValueError:
        parts = None
    if not parts or parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
        raise BadInput("The Databricks host must look like https://name.cloud.databricks.com.")
    name = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    is_usual_port = port is None or (parts.scheme, port) == ("https", 443)
    return f"{parts.scheme}://{name}" if is_usual_port else f"{parts.scheme}://{name}:{port}"


def workspace_in(host: str) -> str | None:
    """The id in `?o=`, which picks the workspace on a host that serves several."""
    [named, *_] = parse_qs(host.strip().partition("#")[0].partition("?")[2]).get("o", [""])
    return named if named.isascii() and named.isdecimal() else None


def configured_host(profile: str | None) -> str | None:
    if not profile and (host := os.environ.get("DATABRICKS_HOST")):
        return origin_of(host)
    profiles, default = read_profiles()
    host = profiles.get(profile or default, {}).get("host")
    return origin_of(host) if host else None


def is_loopback(host: str) -> bool:
    """No name but localhost is trusted: DNS can be made to point any other one here."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_encrypted(origin: str) -> None:
    if origin.startswith("http://") and not is_loopback(urlsplit(origin).hostname or ""):
        raise BadInput(
            f"{origin} would get your credentials unencrypted. Use https://, or a loopback address."
        )


def is_combination(profile: str) -> bool:
    """Whether it lists several profiles, as `eu,us` does."""
    return "," in profile and profile not in read_profiles()[0]
