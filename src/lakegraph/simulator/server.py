"""One loopback HTTP server that answers as a workspace and as its SQL warehouses."""

import contextlib
import json
import re
import socket
import sys
import threading
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qs, unquote

from lakegraph.simulator import files, governance, oauth, rest_catalog, rest_workspace
from lakegraph.simulator.address import Address
from lakegraph.simulator.chat import ChatModel
from lakegraph.simulator.estate import Estate
from lakegraph.simulator.faults import Faults, raise_http_failure
from lakegraph.simulator.routing import Call
from lakegraph.simulator.thrift_service import ThriftService
from lakegraph.simulator.warehouse import RowsRead, Warehouse
from lakegraph.simulator.wire import Hangup, HttpError

_THRIFT_PATH = re.compile(r"/sql/1\.0/(?:warehouses|endpoints)/([^/]+)")
_INVOCATION_PATH = re.compile(r"/serving-endpoints/([^/]+)/invocations")
_JSON = "application/json"


class Simulator(Address):
    """Serves an estate for as long as the `with` block lasts.

    The warehouse is the estate's first; an estate that has none is given one.
    """

    def __init__(
        self, estate: Estate, latency: float = 0.0, page_size: int = 50, awkward_paging: bool = True
    ) -> None:
        self.estate = estate
        self.latency = latency
        self.page_size = page_size
        self.awkward_paging = awkward_paging
        self.is_shared_host = False
        """Whether the host serves several workspaces, so that each request must name this one."""
        self.faults = Faults()
        self.chat = ChatModel()
        self.oauth = oauth.OAuth()
        self.requests: list[str] = []
        """`GET /path?query`, percent-decoded, for every HTTP request."""
        self.statements: list[str] = []
        if not estate.assets["warehouse"]:
            estate.warehouse(estate.warehouse_id, "Starter Warehouse")
        self.warehouse_id = estate.warehouse_id
        self._warehouse = Warehouse(estate, self.faults)
        self._thrift = ThriftService(self._warehouse, self.faults, self.statements)
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        self._stopping.clear()
        self._server = _Server(self)
        self.host = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._thrift.cancel_all()
        self._server.stop()

    def count_rows_read(self) -> list[RowsRead]:
        """A new list that fills from now on. Counting slows each statement."""
        self._warehouse.rows_read = []
        return self._warehouse.rows_read

    def restart_warehouse(self) -> None:
        """As its auto-stop does, which ends every session."""
        self._thrift.end_sessions()

    def respond(self, method: str, target: str, headers: Message, body: bytes) -> tuple[str, bytes]:
        """The content type and body of a successful reply."""
        self.requests.append(f"{method} {unquote(target)}")
        path, _, query = target.partition("?")
        due = self.faults.due(unquote(target))
        delay = self.latency + (due["stall"].amount if "stall" in due else 0)
        if delay and self._stopping.wait(delay):
            raise Hangup
        raise_http_failure(due)
        authorization = headers.get("Authorization", "")
        if path in oauth.PATHS:
            return _JSON, json.dumps(self.oauth.answer(self.host, path, authorization, body)).encode()
        is_known = authorization == f"Bearer {self.token}" or self.oauth.accepts(authorization)
        if not path.startswith("/.well-known/") and not is_known:
            message = "Credential was not sent or was of an unsupported type for this API."
            raise HttpError(401, "UNAUTHENTICATED", "Invalid access token." if authorization else message)
        if self.is_shared_host and not path.startswith("/.well-known/"):
            self._check_routing(path, query, headers)
        if method == "POST" and (thrift := _THRIFT_PATH.fullmatch(path)):
            if thrift[1] not in self.estate.assets["warehouse"]:
                raise HttpError(404, "RESOURCE_DOES_NOT_EXIST", f"SQL warehouse {thrift[1]} does not exist.")
            return "application/x-thrift", self._thrift.answer(body, thrift[1])
        if method == "POST" and (invocation := _INVOCATION_PATH.fullmatch(path)):
            completion = self.chat.invoke(self.estate, unquote(invocation[1]), body)
            return _JSON, json.dumps(completion).encode()
        if in_volume := files.PATH.fullmatch(path):
            return "application/octet-stream", files.answer(self.estate, method, in_volume, query, body)
        if method == "GET":
            call = Call(
                self.estate,
                path,
                parse_qs(query),
                self.page_size,
                self.awkward_paging,
                "repeat_token" in due,
                self.faults,
            )
            for routes in (rest_catalog.routes, governance.routes, rest_workspace.routes):
                if (reply := routes.answer(call)) is not None:
                    return _JSON, json.dumps(reply, separators=(",", ":")).encode()
        raise HttpError(404, "ENDPOINT_NOT_FOUND", f"No API found for '{method} {path}'")

    def _check_routing(self, path: str, query: str, headers: Message) -> None:
        is_sql = _THRIFT_PATH.fullmatch(path)
        named = parse_qs(query).get("o") if is_sql else headers.get_all("X-Databricks-Workspace-Id")
        if named != [self.estate.workspace_id]:
            raise HttpError(400, "BAD_REQUEST", "The request names no workspace of this host.")


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self.connections: set[socket.socket] = set()
        super().__init__(("127.0.0.1", 0), _Handler)

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):  # Kept-alive ones would go on being answered.
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A client may hang up at any time.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    server: _Server

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_GET(self) -> None:
        simulator = self.server.simulator
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {"X-Databricks-Org-Id": simulator.estate.workspace_id}
        try:
            status, (content_type, body) = (
                200,
                simulator.respond(self.command, self.path, self.headers, request),
            )
        except Hangup:
            self.close_connection = True
            return
        except HttpError as error:
            status, content_type, body = error.status, _JSON, json.dumps(error.body).encode()
            if status in (429, 503):
                headers["Retry-After"] = "1"
        self.send_response(status if body or self.command == "GET" else 204)
        for name, value in (
            headers | {"Content-Type": content_type, "Content-Length": str(len(body))}
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: `Simulator.requests` is the log."""
