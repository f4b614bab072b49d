"""How far a stored pin still holds: for the footage and the classes that it was made for, and no further."""

from dataclasses import replace

from tubegraph.core.errors import UsageError
from tubegraph.core.pins import Pin
from tubegraph.storage.catalog import Entry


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
