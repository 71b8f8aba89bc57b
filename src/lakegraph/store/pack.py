"""A scan as one file: a ZIP archive of its manifest and of every record file that the manifest names.

A pack that is being read is other people's input, so nothing in it is used before it is checked.
"""

import gzip
import json
import re
import shutil
import stat
import zlib
from pathlib import Path
from typing import IO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import ValidationError

from lakegraph.model.errors import BadInput
from lakegraph.profiles import origin_of
from lakegraph.store.files import FORMAT, Damaged
from lakegraph.store.manifest import Manifest
from lakegraph.store.records import read_records

PACK_FORMAT = 1

_MANIFEST = "lakegraph-pack.json"
# The first digit leaves room for later scans to be numbered after this one.
_SCAN_ID = r"[0-8][0-9]{5}-[0-9]{8}T[0-9]{6}Z"
_RECORD_PATH = re.compile(rf"{_SCAN_ID}/[a-z0-9_]{{1,64}}-[0-9]{{1,9}}\.jsonl\.gz")
_WORKSPACE_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_LARGEST_MANIFEST = 64 << 20
_LONGEST_RECORD = 64 << 20
# Far more than records compress by, and far less than a bomb does.
_MOST_EXPANSION = 200
_ENCRYPTED = 1
_UNREADABLE = (BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, OverflowError)


class UnsoundPack(Exception):
    """Why a file is not taken as a pack, worded to follow its name."""


def write_pack(manifest: Manifest, scans_dir: Path, stream: IO[bytes]) -> None:
    """The profile is left out: it is this machine's name for its credentials."""
    content = manifest.model_dump(mode="json", exclude_defaults=True, exclude={"identity": {"profile"}})
    with ZipFile(stream, "w", strict_timestamps=False) as archive:
        archive.writestr(_MANIFEST, json.dumps({"pack_format": PACK_FORMAT, "format": FORMAT, **content}))
        for file in manifest.files:
            path = scans_dir / file.path
            # Damage should come to light here, where it can be mended.
            if not all(isinstance(record, dict) for record in read_records(path)):
                raise Damaged(f"The record file {path} is damaged. Run `lakegraph scan` again.")
            archive.write(path, file.path)


def read_pack(path: Path, scans_dir: Path) -> Manifest:
    """Copy the record files into `scans_dir`, which the caller discards if this raises."""
    try:
        with ZipFile(path) as archive:
            size = path.stat().st_size
            _check_members(archive, size)
            manifest = _manifest(archive)
            _check_manifest(manifest, archive.namelist())
            room = _LONGEST_RECORD + _MOST_EXPANSION * size
            for file in manifest.files:
                target = scans_dir / file.path
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(file.path) as source, target.open("xb") as copy:
                    shutil.copyfileobj(source, copy)
                room -= _expanded_size(target, room)
    except (*_UNREADABLE, ValueError, RecursionError):
        raise UnsoundPack("is cut short, damaged, or no lakegraph pack") from None
    return manifest


def _check_members(archive: ZipFile, size: int) -> None:
    members = archive.infolist()
    if _MANIFEST not in archive.namelist():
        raise UnsoundPack("is no lakegraph pack")
    if any(not _is_plain_file(member) for member in members):
        raise UnsoundPack("holds a link, a folder, or a file that was compressed or encrypted afterwards")
    if any(member.header_offset < 0 for member in members):
        raise BadZipFile
    if sum(m.file_size for m in members) > size or archive.getinfo(_MANIFEST).file_size > _LARGEST_MANIFEST:
        raise UnsoundPack("claims sizes that no scan has")


def _is_plain_file(member: ZipInfo) -> bool:
    return (
        stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
        and member.compress_type == ZIP_STORED
        and not member.flag_bits & _ENCRYPTED
    )


def _manifest(archive: ZipFile) -> Manifest:
    content = json.loads(archive.read(_MANIFEST))
    for name, known in (("pack_format", PACK_FORMAT), ("format", FORMAT)):
        version = content.get(name) if isinstance(content, dict) else None
        if not isinstance(version, int):
            raise UnsoundPack("has no format version")
        if version > known:
            raise BadInput(
                f"The pack has format {version}, and this lakegraph reads up to {known}. Upgrade lakegraph."
            )
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        raise UnsoundPack(f"has a manifest whose {error.errors()[0]['loc'][0]} is wrong") from None


def _check_manifest(manifest: Manifest, members: list[str]) -> None:
    paths = [file.path for file in manifest.files]
    times = [
        manifest.clock,
        manifest.made_at,
        *(f.read_at for f in manifest.files),
        *(c.read_at for c in manifest.coverage),
    ]
    faults = {
        "has a scan id that no scan has": not re.fullmatch(_SCAN_ID, manifest.scan_id),
        "has a workspace id that no workspace has": not _WORKSPACE_ID.fullmatch(
            manifest.identity.workspace_id
        ),
        "has a host that is no workspace's address": not _is_origin(manifest.identity.host),
        "has a time without a zone": any(time.tzinfo is None for time in times),
        "names a record file outside its scans": not all(
            _RECORD_PATH.fullmatch(path) and path.partition("/")[0] <= manifest.scan_id for path in paths
        ),
        "holds other files than its manifest names": sorted(members) != sorted([_MANIFEST, *paths])
        or len(set(paths)) < len(paths),
    }
    for fault, is_there in faults.items():
        if is_there:
            raise UnsoundPack(fault)


def _is_origin(host: str) -> bool:
    try:
        return origin_of(host) == host
    except BadInput:
        return False


def _expanded_size(path: Path, room: int) -> int:
    size = 0
    with gzip.open(path) as stream:
        while line := stream.readline(_LONGEST_RECORD):
            size += len(line)
            if size > room or len(line) == _LONGEST_RECORD:
                raise UnsoundPack("expands to a size that no scan has")
    return size
