"""Small JSON files that carry a format version and are replaced whole or not at all."""

import json
import os
from pathlib import Path
from typing import Any

from lakegraph.errors import BadInput

FORMAT = 1


class Damaged(BadInput):
    """A stored file is missing or unreadable."""


def write_versioned(path: Path, content: dict[str, Any], *, is_secret: bool = False) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    draft.unlink(missing_ok=True)
    draft.touch(0o600 if is_secret else 0o666)
    with draft.open("w", encoding="ascii") as stream:
        json.dump({"format": FORMAT, **content}, stream, indent=1)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(path)


def read_versioned(path: Path, fix: str = "Run `lakegraph scan` again.") -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        version = int(content.pop("format"))
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        raise Damaged(f"{path} is missing or damaged. {fix}") from None
    if version > FORMAT:
        raise BadInput(
            f"{path} has format {version}, and this lakegraph reads up to {FORMAT}. "
            "Upgrade lakegraph, or choose another --data-dir."
        )
    return content
