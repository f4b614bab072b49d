"""What a user gives as pins, checked against the project's videos."""

import logging
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tubegraph.core.errors import UsageError
from tubegraph.core.pinfile import MOST_PARTS, read_entries
from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.user_files import check_limit, naming
from tubegraph.core.video_ids import VideoIds
from tubegraph.exchange import importing
from tubegraph.storage.catalog import Entry
from tubegraph.storage.followed_pins import Project, followed_pins
from tubegraph.storage.pin_scope import checked_pin, classes_of
from tubegraph.storage.pins import pinnable, store_pins


def pin_file(project: Project, path: Path) -> list[str]:
    """Pin the videos in a file of corrections or an editor's export, or none if it has a fault. Returns their ids."""
    videos = pinnable(project.folder)
    pins = followed_pins(project, _given_pins(project, path, videos), videos)
    store_pins(project.folder, pins, videos)
    return sorted(pins)


def _given_pins(project: Project, path: Path, videos: Mapping[str, Entry]) -> dict[str, Pin]:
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
        entries, classes = dict(zip(ids, given.values(), strict=True)), classes_of(videos)
        pins = {video: checked_pin(video, entry, videos, classes) for video, entry in entries.items()}
        boxes = sum(_length(tube) for pin in pins.values() for tube in pin.tubes)
        check_limit(boxes, MOST_PARTS, "boxes, with those between keyframes")
        copied = [video for video, entry in entries.items() if from_editor or _is_from_solver(entry, videos[video])]
        return _stated(project, pins, copied, from_editor)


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
