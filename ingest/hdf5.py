"""One video's record as an HDF5 file.

The attribute `header` is JSON: the format, the source's fingerprint, the video's shape and the settings.
All tubes lie end to end in `frames` and `boxes`, cut by `lengths`, because opening a dataset costs more than
reading it.
"""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from tubegraph.core.annotations import info_from_json, info_to_json
from tubegraph.core.errors import TubegraphError
from tubegraph.core.files import replacing
from tubegraph.core.records import Proposals, Record
from tubegraph.core.tube import Tube

FORMAT = 1


class DamagedRecord(TubegraphError):
    """The file is missing or unreadable, and can be made again from its video."""


def write_record(path: Path, record: Record, settings: Mapping[str, object]) -> None:
    """Write the file whole, or not at all."""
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
        descriptors = file.create_group("descriptors")
        for name, values in record.proposals.descriptors.items():
            descriptors[name] = values
    with replacing(path) as temporary:
        temporary.write_bytes(image.getbuffer())


def read_record(path: Path) -> Record:
    try:
        with h5py.File(io.BytesIO(path.read_bytes()), "r") as file:
            header = json.loads(file.attrs["header"])
            if header["format"] > FORMAT:
                raise TubegraphError(f"{path} was written by a newer Tubegraph; upgrade to read it")
            look, scores, lengths, frames, boxes = (
                _array(file.id, name) for name in (b"look", b"scores", b"lengths", b"frames", b"boxes")
            )
            group = file["descriptors"].id
            descriptors = {name.decode(): _array(group, name) for name in group}
    except PermissionError:
        raise
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise DamagedRecord(f"{path} is missing or damaged; `tubegraph rebuild` makes it again") from error
    frames = frames.astype(np.int64)
    ends = np.cumsum(lengths).tolist()
    tubes = [Tube(frames[start:end], boxes[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    return Record(header["fingerprint"], info_from_json(header["info"]), look, Proposals(tubes, scores, descriptors))


def _array(group: Any, name: bytes) -> NDArray[Any]:
    """Through h5py's low-level interface, which halves the time for small datasets."""
    dataset = h5py.h5d.open(group, name)
    values = np.empty(dataset.shape, dataset.dtype)
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return values
