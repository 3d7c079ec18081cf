"""JSON values and arrays in one zip file. Reading one runs no code, and its checksums expose damage."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from .private import private_file

MANIFEST = "manifest.json"
ARRAY = "__array__"


class Damaged(ValueError):
    """Not an archive, or not all of one."""


def write_archive(path: Path, content: dict[str, Any], *, compress: bool) -> None:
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
    with private_file(path) as scratch, zipfile.ZipFile(scratch, "w", method, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest)
        for number, array in enumerate(arrays, 1):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: Path) -> dict[str, Any]:
    def decode(value: dict[str, Any]) -> Any:
        if ARRAY not in value:
            return value
        with archive.open(value[ARRAY]) as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # the checksum is compared at the end of the member
            return array

    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return dict(json.loads(archive.read(MANIFEST), object_hook=decode))
        except Exception as error:  # zipfile, zlib and NumPy each have several ways to say it
            raise Damaged(str(error)) from error
