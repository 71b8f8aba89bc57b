"""Listening on a port until a signal says to stop."""

import errno
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil
import uvicorn

from lakegraph.model.errors import BadInput
from lakegraph.profiles import is_loopback
from lakegraph.server.app import create_app
from lakegraph.server.routes.sparql import encoded_size
from lakegraph.server.state.service import Service

_SECONDS_TO_STOP = 3


def listen(host: str, port: int, *, has_login: bool = False) -> socket.socket:
    """Claim the port. Requests wait until the socket is served."""
    host = host.removeprefix("[").removesuffix("]")
    if not is_loopback(host) and not has_login:
        raise BadInput(
            f"{host} is not a loopback address, and no login is set: anyone who reached it could read the "
            "graph. Set LAKEGRAPH_ADMIN_TOKEN or LAKEGRAPH_TRUSTED_PROXIES, or use 127.0.0.1."
        )
    if not 0 <= port <= 65_535:
        raise BadInput(f"The port must be between 0 and 65535, not {port}.")
    # asyncio turns off Nagle's algorithm, and its 40 ms stalls, only if the protocol is named.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen()
    except OSError as error:
        listener.close()
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise BadInput(
            f"Cannot listen on port {port} of {host}: {cause}. Choose another with --port (0 picks any)."
        ) from None
    return listener


def serve(service: Service, listener: socket.socket, announce: Callable[[str], None]) -> None:
    """Call `announce` with the URL once requests are answered, and return after Ctrl-C or SIGTERM."""
    host, port = listener.getsockname()[:2]

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            announce(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            # Work that is under way would otherwise be waited for.
            service.queue.close()
            service.workers.close()
            await super().shutdown(sockets)
            _leave_behind_what_cannot_stop()

    server = Server(
        uvicorn.Config(
            create_app(service),
            # Its own log is tracebacks; `problems` reports failures in one line.
            log_level="critical",
            access_log=False,
            proxy_headers=False,
            http="h11",
            h11_max_incomplete_event_size=encoded_size(service.settings().query_max_bytes),
            timeout_graceful_shutdown=2,
        )
    )
    # After a clean stop, uvicorn raises the signal again for the handler that it found in place.
    previous = {
        number: signal.signal(number, server.handle_exit) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        server.run([listener])
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _leave_behind_what_cannot_stop() -> None:
    """Such as the rebuilding of an earlier scan, which Python would wait for. Only a cache is lost."""

    def leave() -> None:
        for worker in psutil.Process().children():
            with suppress(psutil.Error):
                worker.kill()
        os._exit(0)

    timer = threading.Timer(_SECONDS_TO_STOP, leave)
    timer.daemon = True
    timer.start()
