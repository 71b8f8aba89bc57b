"""REST calls through the SDK's client, as raw JSON: its typed models drop values that they do not know."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from io import BytesIO
from typing import Any
from urllib.parse import quote

from databricks.sdk.core import ApiClient, Config

from lakegraph.sources.databricks.client.failures import rest_failure
from lakegraph.sources.failure import Failure

Json = dict[str, Any]
# Told the path of each GET, and what came of it.
Watcher = Callable[[str, Json | Failure], None]

UC = "/api/2.1/unity-catalog"
SCIM = "/api/2.0/preview/scim/v2"
_FILES = "/api/2.0/fs"
_SCIM_PAGE = 1000


def segment(*name: str) -> str:
    """A name as part of a URL path. The SDK would send `a#b` as `a`."""
    return quote(".".join(name), safe="")


class Counter:
    def __init__(self) -> None:
        self.value = 0
        self._lock = threading.Lock()

    def add(self) -> None:
        with self._lock:
            self.value += 1


class Rest:
    """Every method raises `Failure` and nothing else."""

    def __init__(self, config: Config, secrets: list[str], watcher: Watcher | None = None) -> None:
        self._watcher = watcher or (lambda path, reply: None)
        self._client = ApiClient(config)
        self._secrets = secrets
        self._headers = {"Accept": "application/json"}
        if config.workspace_id:
            self._headers["X-Databricks-Workspace-Id"] = str(config.workspace_id)
        self._turn: Callable[[], AbstractContextManager[None]] = nullcontext
        self.calls = Counter()

    def taking_turns(self, turn: Callable[[], AbstractContextManager[None]]) -> "Rest":
        """The same client, with each call made inside `turn()`."""
        view = copy(self)
        view._turn = turn
        return view

    def get(self, path: str, *, reply_headers: list[str] | None = None, **query: Any) -> Json:
        try:
            reply = self._do("GET", path, query=query, response_headers=reply_headers)
        except Failure as failure:
            self._watcher(path, failure)
            raise
        self._watcher(path, reply)
        return reply

    def post(self, path: str, body: Json) -> Json:
        return self._do("POST", path, body=body)

    def make_directory(self, path: str) -> None:
        self._do("PUT", f"{_FILES}/directories{quote(path)}")

    def upload(self, path: str, content: bytes) -> None:
        self._do("PUT", f"{_FILES}/files{quote(path)}", query={"overwrite": True}, data=BytesIO(content))

    def download(self, path: str) -> bytes:
        reply = self._do("GET", f"{_FILES}/files{quote(path)}", raw=True)
        try:
            with reply["contents"] as stream:
                return bytes(stream.read())
        except OSError as error:
            raise rest_failure(error, self._secrets) from None

    def delete_file(self, path: str) -> None:
        self._do("DELETE", f"{_FILES}/files{quote(path)}")

    def _do(self, method: str, path: str, **request: Any) -> Json:
        headers = dict(self._headers)
        if "data" in request or "raw" in request:
            headers["Content-Type" if "data" in request else "Accept"] = "application/octet-stream"
        with self._turn():
            self.calls.add()
            try:
                reply = self._client.do(method, path, headers=headers, **request)
            except Exception as error:
                raise rest_failure(error, self._secrets) from None
        if not isinstance(reply, dict):
            raise Failure("failed", "the reply was not a JSON object")
        return reply

    def pages(self, path: str, **query: Any) -> Iterator[Json]:
        """Follow tokens to the end. An empty page does not end a listing; only a missing token does."""
        seen_tokens = set()
        while True:
            page = self.get(path, **query)
            yield page
            if not (token := page.get("next_page_token")):
                return
            if token in seen_tokens:
                raise Failure("failed", "the listing repeated a page token, so its end was never reached")
            seen_tokens.add(token)
            query["page_token"] = token

    def items(self, path: str, list_key: str, **query: Any) -> Iterator[Json]:
        for page in self.pages(path, **query):
            yield from page.get(list_key) or ()

    def directory(self, resource: str, attributes: str) -> Iterator[Json]:
        """A SCIM listing, which pages by index."""
        seen: set[str] = set()
        start = 1
        while True:
            page = self.get(f"{SCIM}/{resource}", attributes=attributes, startIndex=start, count=_SCIM_PAGE)
            entries = page.get("Resources") or []
            ids = {str(entry.get("id")) for entry in entries}
            if entries and ids <= seen:
                raise Failure("failed", "the directory repeated a page, so its end was never reached")
            seen |= ids
            yield from entries
            start += len(entries)
            if not entries or start > int(page.get("totalResults") or start):
                return
