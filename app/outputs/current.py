"""The annotations that outputs are made of: those of the last solve, brought in line with the saved pins."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from tubegraph.core import geometry
from tubegraph.core.errors import TubegraphError
from tubegraph.core.names import known_classes
from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.results import Annotation, Instance
from tubegraph.core.tube import Tube
from tubegraph.outputs.source import Project

SAME_PERSON = 0.3  # the IoU from which a solved tube is taken to pass through a pinned box
_NO_PIN = Pin((), labels=())


@dataclass(frozen=True)
class Current:
    """
    Attributes:
        annotations: `reviewed` says that pins gave all of a video's tubes in the classes that were asked for. So one
            that is reviewed and has no tube there is the user's own "no action here".
        pinned: The videos that have a pin.
        unsolved: The pairs of class and video whose pin, or its removal, no solve has seen.
        notes: What the user should know, a line each.
    """

    annotations: dict[str, Annotation]
    pinned: Collection[str]
    unsolved: Collection[tuple[str, str]]
    notes: Sequence[str]


def current(project: Project, classes: Sequence[str] = ()) -> Current:
    """Solves first those of the classes, or of all, whose pins have changed. If it cannot, the pins still prevail."""
    state = _State(project, classes)
    notes = []
    if behind := sorted({label for label, _ in state.behind()}):
        try:
            notes += project.solve(*behind).warnings
            notes.append(f"Solved first, to take in the pins: {', '.join(behind)}.")
        except (TubegraphError, OSError) as error:
            notes.append(
                f"Could not solve {', '.join(behind)} first ({error}). Pinned boxes are given as saved, "
                "but have not guided the other videos."
            )
        state = _State(project, classes)

    unsolved = state.behind()
    annotations = {}
    for video, labels in sorted(state.labels.items()):
        solved = state.annotations.get(video)
        if laid_over := [label for label in labels if (label, video) in unsolved]:
            solved = _with_pin(solved or Annotation((), project.info(video), ()), state.pin(video), laid_over)
        if solved:
            asked = [label for label in labels if label in state.wanted]
            reviewed = bool(asked) and all(_is_complete(solved, state.pin(video), label) for label in asked)
            annotations[video] = replace(solved, reviewed=reviewed)
    if waiting := {video for label, video in unsolved if not _is_complete(annotations[video], state.pin(video), label)}:
        notes.append(f"Videos that lack a tube until `tubegraph solve`, as their pins have changed: {len(waiting)}.")
    return Current(annotations, state.pins.keys(), unsolved, [*notes, *state.caveats()])


class _State:
    """A project at one moment."""

    def __init__(self, project: Project, classes: Sequence[str]) -> None:
        # The status comes last, so that a pin that is saved meanwhile shows as a class out of date.
        self.annotations, self.pins, members = project.annotations(), project.pins(), project.classes()
        self.status = project.status()
        self.labels: dict[str, list[str]] = defaultdict(list)
        for label, videos in members.items():
            for video in videos:
                self.labels[video].append(label)
        for video in self.annotations.keys() - self.labels.keys():
            self.labels[video] = list(self.annotations[video].labels)
        known = {label for labels in self.labels.values() for label in labels}
        self.wanted = set(known_classes(classes, known) or known)

    def pin(self, video: str) -> Pin:
        return self.pins.get(video, _NO_PIN)

    def behind(self) -> set[tuple[str, str]]:
        """The pairs of class and video whose tubes may not be what the pins say."""
        stale = set(self.status.out_of_date)
        return {
            (label, video)
            for video, labels in self.labels.items()
            for label in self.wanted.intersection(labels)
            if _is_behind(self.annotations.get(video), self.pin(video), label, label in stale)
        }

    def caveats(self) -> Iterator[str]:
        if stale := self.status.out_of_date:
            yield f"These classes are out of date, until `tubegraph solve`: {', '.join(stale)}."
        if kept := sum(annotation.out_of_date for annotation in self.annotations.values()):
            yield f"Videos with their last tubes, as they cannot be computed again (see `tubegraph status`): {kept}."
        if self.status.skipped:
            yield f"Files that could not be added (see `tubegraph status`): {len(self.status.skipped)}."


def _is_behind(solved: Annotation | None, pin: Pin, label: str, stale: bool) -> bool:
    if solved is None or label not in solved.labels:
        return pin.speaks_for(label)
    own = _instances(solved, label)
    if not pin.speaks_for(label):
        return any(instance.pinned for instance in own) or (stale and solved.reviewed and not own)
    given = [each.tube for each in pin.tubes_of(label)]
    if None in given:
        # What the solver made of a person or a span cannot be told from the tubes.
        return stale or solved.out_of_date
    tubes = [instance.tube for instance in own]
    return not (_is_complete(solved, pin, label) and all(tube in tubes for tube in given))


def _with_pin(solved: Annotation, pin: Pin, labels: Sequence[str]) -> Annotation:
    """With only the tubes that the pin vouches for, in these classes."""
    instances = [instance for instance in solved.instances if instance.label not in labels]
    for label in labels:
        earlier = [instance.tube for instance in _instances(solved, label) if instance.pinned]
        for given in pin.tubes_of(label):
            if tube := given.tube or next((tube for tube in earlier if _fits(tube, given)), None):
                earlier = [other for other in earlier if other != tube]
                instances.append(Instance(label, tube, 1.0, pinned=True))
    instances.sort(key=lambda instance: -instance.confidence)
    flagged = solved.flagged and not set(solved.labels).issubset(labels)
    all_labels = tuple(sorted({*solved.labels, *labels}))
    suggested = solved.suggested if flagged else None
    return replace(solved, labels=all_labels, instances=tuple(instances), flagged=flagged, suggested=suggested)


def _fits(tube: Tube, given: PinnedTube) -> bool:
    """Whether a solved tube has the span and the person that the user gave."""
    if given.span and given.span != (tube.first, tube.last):
        return False
    person = given.person
    return not person or (
        tube.first <= person.first <= tube.last and geometry.iou(tube.at(person.frames), person.boxes)[0] >= SAME_PERSON
    )


def _is_complete(solved: Annotation, pin: Pin, label: str) -> bool:
    own = _instances(solved, label)
    return pin.speaks_for(label) and len(own) == len(pin.tubes_of(label)) and all(each.pinned for each in own)


def _instances(solved: Annotation, label: str) -> list[Instance]:
    return [instance for instance in solved.instances if instance.label == label]
