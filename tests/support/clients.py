"""Clients of a server that an HTTP library does not make."""

import json
import socket
from contextlib import contextmanager

MCP_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def tool_call(name, /, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }


@contextmanager
def waiting_for(http, path, body=None):
    """A client that has sent its request, and hangs up at the end of the block."""
    text = "" if body is None else json.dumps(body)
    headers = {"Host": "127.0.0.1", "Content-Length": len(text), **(MCP_HEADERS if body else {})}
    lines = [
        f"{'POST' if body else 'GET'} {path} HTTP/1.1",
        *(f"{k}: {v}" for k, v in headers.items()),
        "",
        text,
    ]
    with socket.create_connection((http.base_url.host, http.base_url.port), timeout=120) as client:
        client.sendall("\r\n".join(lines).encode())
        yield client
