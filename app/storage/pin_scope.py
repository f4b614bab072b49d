"""Whether a given pin fits its video, and how far a stored one holds: for its footage and classes, and no further."""

from collections.abc import Mapping
from dataclasses import replace

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed, quoted
from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.user_files import naming
from tubegraph.storage.catalog import Entry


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


def classes_of(videos: Mapping[str, Entry]) -> set[str]:
    return {label for entry in videos.values() for label in entry.labels}


def other_footage(pin: Pin, now: Entry, strict: bool = True) -> str | None:
    """Why the video is not the one that was pinned, if it is not. With `strict`, a pin that never fitted is refused."""
    info = now.video_info()
    if pin.size not in (None, (info.width, info.height)):
        return f"the picture's size has changed to {info.width}×{info.height}"
    # A catalog that was restored may not know the footage yet.
    if now.fingerprint and pin.fingerprint not in (None, now.fingerprint):
        return "it was made on other footage"
    changed = pin.frames not in (None, info.frames)
    if changed and pin.fingerprint is None:
        return f"it was made on footage of {pin.frames:g} frames, and this has {info.frames}"
    try:
        for tube in pin.tubes:
            tube.check(info)
    except UsageError as error:
        if changed:
            return str(error)
        if strict:
            raise
    return None


def with_classes(pin: Pin, now: Entry, classes: set[str]) -> Pin:
    """A stored pin with the classes that it was made for, under their present names."""
    if pin.labels is None:
        # Written by hand.
        named = {tube.label for tube in pin.tubes}
        labels = now.labels if None in named or not named else sorted(filter(None, named))
        return replace(pin, labels=tuple(labels))
    renamed = len(pin.labels) == len(now.labels) == 1 and pin.labels[0] not in classes
    # A class also vanishes when its last video leaves, and "no action" is often the very reason for that move.
    return relabelled(pin, now.labels[0]) if renamed and (pin.tubes or pin.fingerprint is None) else pin


def in_force(pin: Pin, now: Entry, classes: set[str]) -> Pin | None:
    """What a stored pin says of the video's present classes. Tubes are labelled only if there are several."""
    pin = with_classes(pin, now, classes)
    if strange := {tube.label for tube in pin.tubes} - {None, *(pin.labels or ())}:
        raise UsageError(f'a tube is labelled {strange.pop()}, which is not among its "labels"')
    own = pin.only(now.labels)
    if not own.labels:
        return None
    return relabelled(own, now.labels[0]) if len(now.labels) == 1 else own


def relabelled(pin: Pin, label: str) -> Pin:
    return replace(pin, labels=(label,), tubes=tuple(replace(tube, label=None) for tube in pin.tubes))
