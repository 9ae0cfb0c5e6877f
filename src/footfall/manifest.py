"""`_manifest.json`: what a result folder holds, and how it was made."""

import difflib
import json
import re
from contextlib import suppress
from typing import Any

import xxhash

from footfall.errors import DataError, as_utf8
from footfall.filesystems import Location
from footfall.version import __version__

MANIFEST = "_manifest.json"
LEDGER = "_store.json"
"""The manifest of a store of views."""
SUCCESS = "_SUCCESS"
REJECTED_FOLDER = "_rejected"
RUNS = "_runs"
"""Where a result on an object store keeps its files, in a folder for each run."""
RUN_KEY = "footfall.run"
"""Where a result that is one Parquet file keeps a part of the manifest, in its metadata."""
FORMAT_VERSION = 1
_CHECKSUM = "checksum"
_START = b'{\n  "format_version"'
_OWN_FILE = re.compile(r"(?:.*/)?part-(?:r-\d{5,}|\d{5,}\.[a-z]+)")


class DamagedManifest(DataError):
    """It is cut, or has changed since it was written."""


def manifest_bytes(content: dict[str, Any]) -> bytes:
    versions = {"format_version": FORMAT_VERSION, "footfall_version": __version__}
    # Parsed again, so that the checksum is of what a reader will get.
    whole = json.loads(as_utf8(json.dumps(versions | content, ensure_ascii=False)))
    whole[_CHECKSUM] = _checksum(whole)
    return json.dumps(whole, ensure_ascii=False, indent=2).encode() + b"\n"


def current_files(manifest: dict[str, Any]) -> list[str]:
    """The paths of the result's files, from its folder."""
    return [file["path"] for file in manifest["files"]]


def read_manifest(folder: Location, name: str = MANIFEST) -> dict[str, Any] | None:
    """None unless Footfall wrote the folder."""
    if not folder.child(name).find():
        return None
    with folder.child(name).open() as file:
        data = file.read()
    # One that was cut before it says whose it is, is known by the files beside it.
    is_unsigned = name == MANIFEST and b"footfall_" not in data and _starts_as_ours(data)
    if is_unsigned and not any(map(_OWN_FILE.fullmatch, folder.files_below())):
        return None
    return parse_manifest(data, folder.child(name).address)


def find_manifest(location: Location) -> dict[str, Any] | None:
    """For a path that may also be a file, or absent."""
    entry = location.find()
    return read_manifest(location) if entry and entry.is_folder else None


def parse_manifest(data: bytes, name: str) -> dict[str, Any] | None:
    """None for another program's file of the same name."""
    damaged = DamagedManifest(
        f"{name} is damaged.",
        "Run footfall store repair on the store."
        if name.endswith(LEDGER)
        else "Copy the result again, or make it again with --overwrite.",
    )
    try:
        content = json.loads(data)
    except ValueError:
        if _starts_as_ours(data) or b"footfall_" in data or name.endswith(LEDGER):
            raise damaged from None
        return None
    # The key that tells whose it is may be what is damaged.
    keys = content if isinstance(content, dict) else ()
    if not difflib.get_close_matches("footfall_version", keys, cutoff=0.9):
        return None
    if isinstance(version := content.get("format_version"), int) and version > FORMAT_VERSION:
        raise DataError(
            f"{name} was written by Footfall {content.get('footfall_version')}, in a newer format.",
            "Upgrade Footfall, or choose another path.",
        )
    # Those of release 0.1.0 have no checksum.
    if version != FORMAT_VERSION or content.pop(_CHECKSUM, None) not in (None, _checksum(content)):
        raise damaged
    return content


def is_version_damaged(data: bytes) -> bool:
    """A manifest is of no newer format if its checksum is that of this one."""
    with suppress(ValueError, TypeError, KeyError):
        content = json.loads(data)
        mended = content | {"format_version": FORMAT_VERSION}
        return content != mended and content[_CHECKSUM] == _checksum(mended)
    return False


def _starts_as_ours(data: bytes) -> bool:
    return _START.startswith(data[: len(_START)].rstrip(b"\0"))


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that indenting the file anew does no harm."""
    values = {key: value for key, value in content.items() if key != _CHECKSUM}
    return xxhash.xxh3_64_hexdigest(json.dumps(values, sort_keys=True).encode())
