"""One video's record as an HDF5 file.

The attribute `header` is JSON: the format, the source's fingerprint, the video's shape and the settings.
All tubes lie end to end in `frames` and `boxes`, cut by `lengths`.

Opening a dataset costs far more than reading it. So the file's user block, which HDF5 ignores, holds a line of JSON
that says where each array lies. Its checksum ties it to the rest, and without a match HDF5 is asked.
"""

import io
import json
import math
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tubegraph.core.annotations import info_from_json, info_to_json
from tubegraph.core.errors import TubegraphError
from tubegraph.core.files import replacing
from tubegraph.core.records import Proposals, Record
from tubegraph.core.tube import Tube

FORMAT = 1
_DESCRIPTORS = "descriptors/"


class DamagedRecord(TubegraphError):
    """The file is missing or unreadable, and can be made again from its video."""


def write_record(path: Path, record: Record, settings: Mapping[str, object]) -> None:
    """Write the file whole, or not at all."""
    import h5py

    tubes = record.proposals.tubes
    header = {
        "format": FORMAT,
        "fingerprint": record.fingerprint,
        "info": info_to_json(record.info),
        "settings": dict(settings),
    }
    # Built in memory: HDF5 cannot close a file cleanly once the disk is full.
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs["header"] = json.dumps(header)
        file["look"] = record.look
        file["scores"] = record.proposals.scores
        file["lengths"] = np.array([len(tube) for tube in tubes], np.int32)
        file["frames"] = np.concatenate([tube.frames for tube in tubes] or [np.empty(0, np.int32)]).astype(np.int32)
        file["boxes"] = np.concatenate([tube.boxes for tube in tubes] or [np.empty((0, 4))])
        descriptors = file.create_group(_DESCRIPTORS)
        for name, values in record.proposals.descriptors.items():
            descriptors[name] = values
    body = image.getvalue()
    line = json.dumps(_layout(body)).encode() + b"\n"
    # A user block's size is a power of two, from 512.
    checked = line.ljust(max(512, 1 << (len(line) + 8).bit_length()) - 8) + body
    with replacing(path) as temporary:
        temporary.write_bytes(_checksum(checked) + checked)


def read_record(path: Path) -> Record:
    try:
        content = path.read_bytes()
        intact = content[:8] == _checksum(memoryview(content)[8:])
        layout = json.loads(content[8 : content.index(b"\n")]) if intact else _layout(content)
        header = layout["header"]
        if header["format"] > FORMAT:
            raise TubegraphError(f"{path} was written by a newer Tubegraph; upgrade to read it")
        arrays = {
            name: np.frombuffer(content, dtype, math.prod(shape), len(content) - back).reshape(shape).copy()
            for name, (dtype, shape, back) in layout["arrays"].items()
        }
        look, scores, lengths, frames, boxes = map(arrays.__getitem__, ("look", "scores", "lengths", "frames", "boxes"))
    except PermissionError:
        raise
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise DamagedRecord(f"{path} is missing or damaged; `tubegraph rebuild` makes it again") from error
    descriptors = {name.removeprefix(_DESCRIPTORS): arrays[name] for name in arrays if name.startswith(_DESCRIPTORS)}
    frames = frames.astype(np.int64)
    ends = lengths.cumsum().tolist()
    tubes = [Tube(frames[start:end], boxes[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    return Record(header["fingerprint"], info_from_json(header["info"]), look, Proposals(tubes, scores, descriptors))


def _layout(content: bytes) -> dict[str, Any]:
    """The header, and each array's type, shape and distance from the end of the file."""
    import h5py

    arrays = {}

    def note(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            offset = item.id.get_offset() if item.size else len(content)
            if offset is None:
                raise ValueError(f"{name} is not stored in one piece")
            arrays[name] = item.dtype.str, item.shape, len(content) - offset

    with h5py.File(io.BytesIO(content), "r") as file:
        file.visititems(note)
        return {"header": json.loads(file.attrs["header"]), "arrays": arrays}


def _checksum(content: bytes | memoryview) -> bytes:
    return b"%08x" % zlib.crc32(content)
