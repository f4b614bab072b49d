"""One video's record as an HDF5 file.

The attribute `header` is JSON: the format, the source's fingerprint, the video's shape, the settings and a checksum.
All tubes lie end to end in `frames` and `boxes`, cut by `lengths`.

The checksum covers the values, not the way they are stored, so it still holds in a file that was compressed later.
"""

import io
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from tubegraph.core.annotations import info_from_json, info_to_json
from tubegraph.core.errors import TubegraphError
from tubegraph.core.files import RECORD_FORMAT, replacing
from tubegraph.core.records import Proposals, Record
from tubegraph.core.tube import Tube

_DESCRIPTORS = "descriptors/"


class DamagedRecord(TubegraphError):
    """The file is missing or unreadable, and can be made again from its video."""


def write_record(path: Path, record: Record, settings: Mapping[str, object]) -> None:
    """Write the file whole, or not at all."""
    tubes = record.proposals.tubes
    header = {
        "format": RECORD_FORMAT,
        "fingerprint": record.fingerprint,
        "info": info_to_json(record.info),
        "settings": dict(settings),
    }
    arrays = {
        "look": record.look,
        "scores": record.proposals.scores,
        "lengths": np.array([len(tube) for tube in tubes], np.int32),
        "frames": np.concatenate([tube.frames for tube in tubes] or [np.empty(0, np.int32)]).astype(np.int32),
        "boxes": np.concatenate([tube.boxes for tube in tubes] or [np.empty((0, 4))]),
        **{_DESCRIPTORS + name: np.asarray(values) for name, values in record.proposals.descriptors.items()},
    }
    # Built in memory: HDF5 cannot close a file cleanly once the disk is full.
    image = io.BytesIO()
    # From version 1.8, HDF5 checks its own structures. Those hold a text of fixed length too.
    with h5py.File(image, "w", libver="v108") as file:
        file.attrs["header"] = np.bytes_(json.dumps(header | {"checksum": _checksum(header, arrays)}))
        file.create_group(_DESCRIPTORS)
        file.update(arrays)
    with replacing(path) as temporary:
        temporary.write_bytes(image.getbuffer())


def read_record(path: Path) -> Record:
    """Raises DamagedRecord only for a fault of the file, and not for one of the disk or its permissions."""
    content = path.read_bytes() if path.exists() else b""
    try:
        with h5py.File(h5py.h5f.open_file_image(content)) as file:
            if file.userblock_size and not _older_file_is_whole(content, file):
                raise ValueError("wrong checksum")
            header = json.loads(file.attrs["header"])
            if header["format"] > RECORD_FORMAT:
                raise TubegraphError(f"{path} was written by a newer Tubegraph; upgrade to read it")
            arrays = _arrays(file)
        if "checksum" in header and header.pop("checksum") != _checksum(header, arrays):
            raise ValueError("wrong checksum")
        look, scores, lengths, frames, boxes = map(arrays.pop, ("look", "scores", "lengths", "frames", "boxes"))
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise DamagedRecord(f"{path} is missing or damaged; `tubegraph rebuild` makes it again") from error
    descriptors = {name.removeprefix(_DESCRIPTORS): values for name, values in arrays.items()}
    frames = frames.astype(np.int64)
    ends = lengths.cumsum().tolist()
    tubes = [Tube(frames[start:end], boxes[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    return Record(header["fingerprint"], info_from_json(header["info"]), look, Proposals(tubes, scores, descriptors))


def _arrays(file: h5py.File) -> dict[str, Any]:
    """Every dataset by its path. h5py's low-level calls take a third of the time."""
    names: list[bytes] = []
    h5py.h5o.visit(file.id, names.append)
    arrays = {}
    for name in names:
        if isinstance(item := h5py.h5o.open(file.id, name), h5py.h5d.DatasetID):
            arrays[name.decode()] = values = np.empty(item.shape, item.dtype)
            item.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return arrays


def _checksum(header: Mapping[str, object], arrays: Mapping[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps(header).encode())
    for name, values in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {values.dtype.str} {values.shape}".encode() + values.tobytes(), checksum)
    return checksum


def _older_file_is_whole(content: bytes, file: h5py.File) -> bool:
    """The first release began a file with a checksum of all its bytes. h5repack keeps that, and changes the bytes."""
    return content[:8] == b"%08x" % zlib.crc32(content[8:]) or file["look"].chunks is not None
