"""Small JSON files that carry a format version and are replaced whole or not at all."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lakegraph.model.errors import BadInput

# Format 2 has months, daily counts and imports, which a release that reads 1 would drop at its next scan.
FORMAT = 2
_NO_ROOM = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)))


class Damaged(BadInput):
    """A stored file is missing or unreadable."""


@contextmanager
def drafting(path: Path, draft: Path) -> Iterator[Path]:
    """The draft takes the place of `path` if the block ends well."""
    draft.unlink(missing_ok=True)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_versioned(path: Path, content: dict[str, Any], *, is_secret: bool = False) -> None:
    with drafting(path, path.with_name(f"{path.name}.{os.getpid()}.draft")) as draft:
        draft.touch(0o600 if is_secret else 0o666)
        with draft.open("w", encoding="ascii") as stream:
            json.dump({"format": FORMAT, **content}, stream, indent=1)
            stream.flush()
            os.fsync(stream.fileno())


@contextmanager
def explaining_a_full_disk(directory: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        # Oxigraph gives the cause only in its text.
        if cause := next((words for words in _NO_ROOM if words in str(error)), None):
            raise BadInput(
                f"There is no room left in {directory} ({cause}). Nothing was lost. "
                "Free some space, or choose another --data-dir."
            ) from None
        raise


def whole_json(text: str) -> Any:
    """Half of an emoji, which JSON can spell and no answer can carry, becomes the replacement character."""
    value = json.loads(text)
    if "\\ud" not in text.lower():
        return value
    units = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
    return json.loads(units.decode("utf-16", "replace"))


def read_versioned(path: Path, fix: str = "Run `lakegraph scan` again.") -> dict[str, Any]:
    try:
        content: dict[str, Any] = whole_json(path.read_text(encoding="utf-8-sig"))
        version = int(content.pop("format"))
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        raise Damaged(f"{path} is missing or damaged. {fix}") from None
    if version > FORMAT:
        raise BadInput(
            f"{path} has format {version}, and this lakegraph reads up to {FORMAT}. "
            "Upgrade lakegraph, or choose another --data-dir."
        )
    return content
