"""Addresses that other tools give, which may be whole connection strings."""

import re

from lakegraph.model.storage_paths import without_credentials

_SECRET = r"(?:password|passwd|pwd|secret|token|(?:account|access|api|private)[_-]?key|signature|\bsig)\s*="
_OPTIONS = re.compile(rf"[;?&]\s*[\w .-]{{1,64}}=.*|\w{{0,64}}{_SECRET}.*", re.IGNORECASE | re.DOTALL)
_SECRET_VALUE = re.compile(
    rf"""({_SECRET})(?:\s*"[^"]*"|\s*'[^']*'|\{{[^}}]{{0,500}}\}}|[^\s;&]+)""", re.IGNORECASE
)
_ADDRESS = re.compile(r"\b(?:jdbc:|[a-z][a-z0-9+.-]{0,30}://)[^\s)>]+", re.IGNORECASE)
# A password may hold any sign. Oracle's form has no slashes before it.
_LOGIN = re.compile(r"^([^/]*://)(?:[^/:]*:.*|[^/]*)@|^((?:jdbc:)?oracle:\w+:).*@", re.IGNORECASE | re.DOTALL)
_PASSWORD = re.compile(r"(?<=://)[^\s/:]*:[^\s/]*@|(?<=oracle:thin:)[^\s/@:]+/\S{0,200}@", re.IGNORECASE)
_AZURE = re.compile(r"(abfs|wasb)s?://[^/:]*@", re.IGNORECASE)


def without_secrets(address: str) -> str:
    """Anything that is no address stays as it is."""
    if not re.search(rf"://|^jdbc:|^oracle:|{_SECRET}", address, re.IGNORECASE):
        return address
    address = _OPTIONS.sub("", address)
    # On Azure, what stands before the @ is the container.
    return without_credentials(address if _AZURE.match(address) else _LOGIN.sub(r"\1\2", address))


def scrubbed(prose: str | None) -> str:
    """Text in which an address or a connection string may stand."""
    return without_passwords(_ADDRESS.sub(lambda found: without_secrets(found[0]), prose or ""))


def without_passwords(value: str) -> str:
    """For people's own data, which stays as it is but for these."""
    return _SECRET_VALUE.sub(r"\1", _PASSWORD.sub("", value))
