"""What a worker does with one video: from the file to its HDF5 record."""

from dataclasses import dataclass, replace
from pathlib import Path

from tubegraph import plugins
from tubegraph.core.errors import TubegraphError, UnreadableVideo
from tubegraph.core.records import Record, VideoInfo
from tubegraph.core.settings import Settings
from tubegraph.ingest.footage import Footage
from tubegraph.ingest.hdf5 import write_record
from tubegraph.ingest.sources import Source, fingerprint, stamp
from tubegraph.ingest.video import Video
from tubegraph.methods.interface import Method
from tubegraph.storage.catalog import Entry
from tubegraph.storage.manifest import record_path
from tubegraph.storage.restoring import PATH_LOST, path_is_lost

_INGEST_SETTINGS = ("method", "actor", "detector", "fast", "precision", "frame_rate", "proposals", "descriptor")


@dataclass(frozen=True)
class Failure:
    """Why a video has no record. If it is `final`, the same file would fail again."""

    reason: str
    final: bool = False


def decode(folder: Path, settings: Settings, method: Method, entry: Entry, threads: int) -> VideoInfo | Failure:
    """Write the entry's record. What is not this video's fault, like a full disk or a missing model, is raised."""
    try:
        record = _record(settings, method, entry, threads)
        if stamp(entry.path) != entry.stamp:
            return Failure("the file changed while it was being read")
    except UnreadableVideo as error:
        return Failure(str(error), final=not isinstance(error.__cause__, OSError))
    except TubegraphError:
        raise
    except Exception as error:
        return Failure(f"{type(error).__name__}: {' '.join(str(error).split())}")
    write_record(record_path(folder, entry.record), record, ingest_settings(settings) | {"key": method.key})
    return record.info


def ingest_settings(settings: Settings) -> dict[str, object]:
    """Those that a record may depend on."""
    return {name: getattr(settings, name) for name in _INGEST_SETTINGS}


def reopen(entry: Entry, frame_rate: float) -> Video:
    """The entry's video, if it is still the footage of its record."""
    if path_is_lost(entry):
        raise TubegraphError(f"{entry.id}: {PATH_LOST}")
    video = Video(entry.path, frame_rate, entry.video_info() if entry.info else None)
    if stamp(entry.path) != entry.stamp and fingerprint(entry.path) != entry.fingerprint:
        raise TubegraphError(f"{entry.id} has changed since it was annotated. Run `tubegraph annotate` again.")
    return video


def _record(settings: Settings, method: Method, entry: Entry, threads: int) -> Record:
    video = Video(entry.path, settings.frame_rate)
    source = Source(entry.id, entry.path, entry.labels)
    footage = Footage(video, threads)
    proposals = method.propose(footage, plugins.given_tubes(settings, source, video) if settings.proposals else None)
    if settings.descriptor:
        custom = plugins.describe(settings, video, proposals.tubes)
        proposals = replace(proposals, descriptors={**proposals.descriptors, "custom": custom})
    return Record(entry.fingerprint, video.info, footage.look, proposals)
