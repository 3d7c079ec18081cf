"""JSON values and arrays in one zip file. Reading one runs no code, and its checksums expose damage."""

import json
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..core.errors import BadInput

MANIFEST = "manifest.json"
ARRAY = "__array__"
MOST_BYTES = 4 * 10**9  # unpacked
MOST_MANIFEST_BYTES = 10**9  # JSON takes many times its size once it is parsed


class Damaged(ValueError):
    """Not an archive, or not all of one."""


def write_archive(file: Path | IO[bytes], content: dict[str, Any], *, compress: bool) -> None:
    """Raises TypeError for anything but JSON values and NumPy arrays of numbers or text."""
    arrays: list[np.ndarray] = []

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"a {type(value).__name__} is neither a JSON value nor an array of numbers")
        arrays.append(value)
        return {ARRAY: f"{len(arrays)}.npy"}

    manifest = json.dumps(content, default=encode)
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest)
        for number, array in enumerate(arrays, 1):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        _check_size(archive)


def read_archive(file: Path | IO[bytes]) -> dict[str, Any]:
    def decode(value: dict[str, Any]) -> Any:
        if ARRAY not in value:
            return value
        unread.remove(value[ARRAY])  # each is read once, or a small file could fill the memory
        with archive.open(value[ARRAY]) as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # the checksum is compared at the end of the member
            return array

    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(archive)
            unread = set(archive.namelist())
            return dict(json.loads(archive.read(MANIFEST), object_hook=decode))
    except (BadInput, FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except Exception as error:  # zipfile, zlib and NumPy each have several ways to say it
        raise Damaged(str(error)) from error


def _check_size(archive: zipfile.ZipFile) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MOST_BYTES or archive.getinfo(MANIFEST).file_size > MOST_MANIFEST_BYTES:
        raise BadInput(
            f"A model may hold {MOST_BYTES / 1e9:g} GB, of which {MOST_MANIFEST_BYTES / 1e9:g} GB is not arrays. "
            f"This one holds {size / 1e9:.1f} GB."
        )
