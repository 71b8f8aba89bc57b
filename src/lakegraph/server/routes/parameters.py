"""A misspelt filter must not give the answer for everything."""

from urllib.parse import unquote_to_bytes

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params

from lakegraph.model.errors import BadInput
from lakegraph.model.names import did_you_mean


async def check_encoding(request: Request) -> None:
    """The framework would put a replacement character in, and so answer about another name."""
    try:
        unquote_to_bytes(request.scope["raw_path"] + b"?" + request.scope["query_string"]).decode()
    except UnicodeDecodeError:
        raise BadInput("The address is not valid UTF-8. Encode whole characters, as UTF-8.") from None


async def check_names(request: Request) -> None:
    """Named queries check their own, and the predecessors' routes ignore what they do not know."""
    route = request.scope["route"]
    if not route.path.startswith("/api/v1/") or route.path.startswith("/api/v1/queries/"):
        return
    if not request.query_params:
        return
    known = [each.alias for each in get_flat_params(route.dependant) if each.alias not in request.path_params]
    for name in request.query_params:
        if name not in known:
            raise BadInput(
                f"There is no parameter {name[:60]!r}.{did_you_mean(name[:60], known)} "
                f"This route takes {', '.join(known) or 'none'}."
            )
