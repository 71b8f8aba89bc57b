"""Workspaces that were added in lakegraph, in a file that only its owner can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock

from lakegraph.store.files import Damaged, read_versioned, write_versioned

_FIX = "Restore it, or delete it and add its workspaces again."


@dataclass(frozen=True)
class StoredProfile:
    """The token belongs to this host, and is sent to no other."""

    host: str
    token: str = field(repr=False)
    warehouse_id: str | None = None


def stored_profiles(data_dir: Path) -> dict[str, StoredProfile]:
    if not (path := data_dir / "profiles.json").exists():
        return {}
    try:
        return {name: StoredProfile(**each) for name, each in read_versioned(path, _FIX)["profiles"].items()}
    except (KeyError, TypeError, AttributeError):
        raise Damaged(f"{path} is damaged. {_FIX}") from None


@contextmanager
def editing_profiles(data_dir: Path) -> Iterator[dict[str, StoredProfile]]:
    data_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(data_dir / "profiles.lock"):
        yield (profiles := stored_profiles(data_dir))
        content = {"profiles": {name: asdict(profile) for name, profile in profiles.items()}}
        write_versioned(data_dir / "profiles.json", content, is_secret=True)
