"""Addresses that other tools give, which may be whole connection strings."""

import re

from lakegraph.model.storage_paths import without_credentials

_OPTIONS = re.compile(r"[;?&]\s*[\w .-]{1,64}=.*|\b(?:password|pwd)\s*=.*", re.IGNORECASE | re.DOTALL)
# A password may hold any sign. Oracle's form has no slashes before it.
_LOGIN = re.compile(r"^([^/]*://)(?:[^/:]*:.*|[^/]*)@|^((?:jdbc:)?oracle:\w+:).*@", re.IGNORECASE | re.DOTALL)
_AZURE = re.compile(r"(abfs|wasb)s?://[^/:]*@", re.IGNORECASE)


def without_secrets(address: str) -> str:
    """Anything that is no address stays as it is."""
    if not re.search(r"://|^jdbc:|^oracle:|\b(password|pwd)\s*=", address, re.IGNORECASE):
        return address
    address = _OPTIONS.sub("", address)
    # On Azure, what stands before the @ is the container.
    return without_credentials(address if _AZURE.match(address) else _LOGIN.sub(r"\1\2", address))
