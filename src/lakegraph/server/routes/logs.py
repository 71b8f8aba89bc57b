"""The server's log on standard error: lines for people, or JSON for a collector."""

import json
import logging
from datetime import UTC, datetime


class _AsJson(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        return json.dumps(
            line | ({"trace": self.formatException(record.exc_info)} if record.exc_info else {})
        )


def start_logging(format: str) -> None:
    """Requests are logged only as JSON, since they would bury the rest in a terminal."""
    handler = logging.StreamHandler()
    ours = logging.getLogger("lakegraph")
    ours.addHandler(handler)
    ours.setLevel(logging.INFO)
    ours.propagate = False
    if format == "json":
        handler.setFormatter(_AsJson())
    else:
        logging.getLogger("lakegraph.requests").setLevel(logging.WARNING)
