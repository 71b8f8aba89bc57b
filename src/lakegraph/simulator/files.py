"""The Files API, on volumes."""

import re
from urllib.parse import parse_qs, unquote

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.privileges import lacking
from lakegraph.simulator.routing import invalid
from lakegraph.simulator.wire import HttpError

PATH = re.compile(r"/api/2\.0/fs/(files|directories)(/.*)")
_IN_VOLUME = re.compile(r"/Volumes/([^/]+)/([^/]+)/([^/]+)((?:/[^/]+)*)/?")


def answer(estate: Estate, method: str, target: re.Match[str], query: str, body: bytes) -> bytes:
    if not (parts := _IN_VOLUME.fullmatch(unquote(target[2]))) or ".." in parts[4].split("/"):
        raise invalid(f"Invalid path: {target[2]}")
    volume = ".".join(parts.groups()[:3]).lower()
    if volume not in estate.volumes or estate.is_hidden(volume):
        raise HttpError(404, "NOT_FOUND", f"Volume '{volume}' does not exist.")
    for privilege in ("READ_VOLUME", *(() if method == "GET" else ("WRITE_VOLUME",))):
        if message := lacking(estate, volume, privilege):
            raise HttpError(403, "PERMISSION_DENIED", message)
    path = f"/Volumes/{volume.replace('.', '/')}{parts[4]}"
    match target[1], method:
        case "directories", "PUT":
            return b""
        case "files", "PUT":
            if path in estate.files and parse_qs(query).get("overwrite") != ["true"]:
                raise HttpError(409, "ALREADY_EXISTS", "The file being created already exists.")
            estate.files[path] = body
            return b""
        case "files", "GET" | "DELETE":
            if (content := estate.files.get(path)) is None:
                raise HttpError(404, "NOT_FOUND", "The file being accessed is not found.")
            if method == "GET":
                return content
            del estate.files[path]
            return b""
    raise HttpError(404, "ENDPOINT_NOT_FOUND", f"No API found for '{method} {target[0]}'")
