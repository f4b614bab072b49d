"""What a user gives as pins, checked against the project's videos."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed, quoted
from tubegraph.core.pinfile import MOST_PARTS, check_limit, naming, read_entries
from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.records import Record
from tubegraph.core.results import Annotation, Verdict
from tubegraph.core.settings import Settings
from tubegraph.core.video_ids import VideoIds
from tubegraph.exchange import importing
from tubegraph.storage.catalog import Entry

if TYPE_CHECKING:
    from tubegraph.ingest.video import Video


class Project(Protocol):
    folder: Path

    @property
    def settings(self) -> Settings: ...

    def verdicts(self, label: str, /) -> Mapping[str, Verdict]: ...

    def record(self, video: str, /) -> Record: ...

    def open_video(self, video: str, /) -> "Video": ...

    def resolve(self, name: str, /) -> str: ...

    def annotations(self) -> Mapping[str, Annotation]: ...

    def pins(self) -> Mapping[str, Pin]: ...


def given_pins(project: Project, path: Path, videos: Mapping[str, Entry], classes: set[str]) -> dict[str, Pin]:
    """The pins that a file of corrections or an editor's export states, by video."""
    given: dict[str, Any]
    if from_editor := importing.is_foreign(path):
        infos = {video: entry.video_info() for video, entry in videos.items()}
        labels = {video: entry.labels for video, entry in videos.items()}
        exported = importing.read_tubes(path, infos, labels, own_classes=True)
        given = {
            video: {"tubes": [PinnedTube(exact=tube, label=label) for label, tube in tubes]}
            for video, tubes in exported.items()
        }
    else:
        given = read_entries(path, limited=True)
    with naming(path):
        if not given:
            raise UsageError("it names no video")
        known = VideoIds(videos)
        ids = [found[0] if len(found := known.matches(name)) == 1 else project.resolve(name) for name in given]
        [(video, count)] = Counter(ids).most_common(1)
        if count > 1:
            raise UsageError(f"it has {count} entries for {video}; keep one")
        entries = dict(zip(ids, given.values(), strict=True))
        pins = {video: checked_pin(video, entry, videos, classes) for video, entry in entries.items()}
        boxes = sum(_length(tube) for pin in pins.values() for tube in pin.tubes)
        check_limit(boxes, MOST_PARTS, "boxes, with those between keyframes")
        copied = [video for video, entry in entries.items() if from_editor or _is_from_solver(entry, videos[video])]
        return _stated(project, pins, copied, from_editor)


def checked_pin(
    video: str, entry: object, videos: Mapping[str, Entry], classes: set[str], label: str | None = None
) -> Pin:
    """A given entry, with the classes that it speaks for and the class of each tube."""
    with naming(video):
        now = usable(video, videos)
        info = now.video_info()
        pin = Pin.from_json(entry, single_frame=info.frames == 1)
        if now.fingerprint and pin.fingerprint not in (None, now.fingerprint):
            raise UsageError('it was pinned on other footage; if that shows the same, delete its "fingerprint"')
        if pin.tubes and pin.size and pin.size != (info.width, info.height):
            width, height = pin.size
            raise UsageError(
                f"its boxes are for a picture of {width:g}×{height:g}, and the video is {info.width}×{info.height}"
            )
        for tube in pin.tubes:
            tube.check(info)
        named = set(map(composed, pin.labels or ()))
        # Tubes under a name that is no class here are from before a renaming. "No action" never changes its class.
        renamed = bool(pin.tubes) and len(named) == len(now.labels) == 1 and named.isdisjoint(classes)
        own = [label] if label else [each for each in now.labels if each in named or pin.labels is None or renamed]
        if not own:
            raise UsageError(f'its "labels" are {quoted(pin.labels)}, but its class is {" and ".join(now.labels)}')
        known = classes if renamed else classes | named
        tubes = tuple(replace(tube, label=_class_of(tube, own, known)) for tube in pin.tubes)
        # Silence on a class is not "no action".
        spoken = own if named or not tubes else {tube.label for tube in tubes}
        return Pin(tubes, tuple(each for each in own if each in spoken))


def _class_of(tube: PinnedTube, own: list[str], classes: set[str]) -> str:
    """A label that is no class, like an editor's "person", says nothing."""
    label = composed(tube.label or "")
    if label in own:
        return label
    if label in classes:
        raise UsageError(f"a tube is labelled {label}, but the pin's class is {' and '.join(own)}")
    if len(own) > 1:
        raise UsageError(f'the video has several classes, so each tube needs a "label": {" or ".join(own)}')
    return own[0]


def usable(video: str, videos: Mapping[str, Entry]) -> Entry:
    if video not in videos:
        raise UsageError("it was skipped, so it has no frames to pin")
    return videos[video]


def _length(tube: PinnedTube) -> int:
    if tube.span:
        return tube.span[1] - tube.span[0] + 1
    return tube.keyframes.last - tube.keyframes.first + 1 if tube.keyframes else len(tube.exact or ())


def _is_from_solver(entry: Mapping[str, Any], video: Entry) -> bool:
    """Whether it is an entry of annotations.json, in some class of which no pin may have been at work."""
    return "reviewed" in entry and (not entry["reviewed"] or len(video.labels) > 1)


def _stated(project: Project, pins: Mapping[str, Pin], copied: list[str], from_editor: bool) -> dict[str, Pin]:
    """In videos `copied` from the project's own output, only a tube that the user has deleted says "no action"."""
    lacking = [video for video in copied if any(map(pins[video].rejects, pins[video].labels or ()))]
    solved, standing = (project.annotations(), project.pins()) if lacking else ({}, {})
    stated = dict(pins)
    for video in lacking:
        pin, labels = pins[video], pins[video].labels or ()
        deleted = {instance.label for instance in solved[video].instances} if video in solved else set()
        if from_editor and len(labels) > 1:
            deleted = set()  # The file does not tell which of the classes the editor was shown.
        if video in standing:
            deleted.update(filter(standing[video].rejects, labels))
        stated[video] = pin.only([label for label in labels if label in deleted or not pin.rejects(label)])
    if silent := [video for video in lacking if stated[video].labels != pins[video].labels]:
        others = f" and {len(silent) - 1} more" if len(silent) > 1 else ""
        advice = (
            f'the lack of a tube in {silent[0]}{others} is not taken as "no action"; '
            'say that on the review page, or with {"tubes": []} in a file of your own'
        )
        if not any(pin.labels for pin in stated.values()):
            raise UsageError(advice)
        logging.getLogger(__name__).warning(advice[0].upper() + advice[1:])
    return {video: pin for video, pin in stated.items() if pin.labels}
