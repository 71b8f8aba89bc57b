"""Writing a file so that nobody ever reads half of it."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from lakegraph.model.errors import BadInput
from lakegraph.store.files import drafting


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose contents take the place of `path` if the block ends well."""
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Name a file to write.")
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device such as /dev/null must be written to, never replaced.
            with path.open("wb") as stream:
                yield stream
        else:
            yield from _through_draft(path.resolve())
    except BrokenPipeError:
        raise
    except FileNotFoundError:
        raise BadInput(f"Cannot write {path}: the folder {path.parent} does not exist.") from None
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror or error}.") from None


def _through_draft(target: Path) -> Iterator[IO[bytes]]:
    draft = target.with_name(f".lakegraph-{secrets.token_hex(6)}.part")
    with drafting(target, draft), draft.open("xb") as stream:
        if target.exists():
            shutil.copymode(target, draft)
        yield stream
