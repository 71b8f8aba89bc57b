"""The workspace assets that a call may see."""

from lakegraph.simulator.routing import Call, invalid
from lakegraph.simulator.wire import HttpError, Json


def _is_hidden(call: Call, kind: str, key: str) -> bool:
    return f"{kind}:{key}".lower() in call.estate.hidden


def visible_assets(call: Call, kind: str) -> list[Json]:
    return [item for key, item in list(call.estate.assets[kind].items()) if not _is_hidden(call, kind, key)]


def find_asset(call: Call, kind: str, key: str) -> Json:
    item, label = call.estate.assets[kind].get(key), kind.replace("_", " ").capitalize()
    if item is None:
        message = f"{label} {key} does not exist."
        raise invalid(message) if kind in ("job", "cluster") else HttpError(404, "NOT_FOUND", message)
    if _is_hidden(call, kind, key):
        raise HttpError(403, "PERMISSION_DENIED", f"User does not have View permissions on {label} {key}.")
    return item
