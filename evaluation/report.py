"""A project's annotations scored against true tubes, class by class."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import UsageError
from tubegraph.core.files import replacing
from tubegraph.core.results import Annotation
from tubegraph.core.tube import Tube
from tubegraph.evaluation.metrics import Case, best_overlaps, class_mean, figures, top_overlaps

THRESHOLDS = np.arange(1, 100) / 100
OWN_MEAN = "mean of the project's videos"


@dataclass(frozen=True)
class Evaluation:
    """Figures in percent.

    Attributes:
        classes: Each class's figures by name.
        mean: Their means over the classes.
        videos: How many videos of each class were scored.
        curves: Each class's localisation at each of `THRESHOLDS`.
        notes: What was missing or passed over, a line each.
        own: If the truth has videos that the project lacks, the same without those.
    """

    classes: Mapping[str, Mapping[str, float]]
    mean: Mapping[str, float]
    videos: Mapping[str, int]
    curves: Mapping[str, Floats]
    notes: Sequence[str]
    own: "Evaluation | None" = None

    def rows(self) -> list[dict[str, object]]:
        """A row for each class and last one for the mean, rounded to one decimal. Before it comes the mean of `own`."""
        table = [(label, self.videos[label], values) for label, values in self.classes.items()]
        if self.own:
            table.append((OWN_MEAN, sum(self.own.videos.values()), self.own.mean))
        return [
            {"class": label, "videos": videos} | {name: round(value, 1) for name, value in values.items()}
            for label, videos, values in [*table, ("mean", sum(self.videos.values()), self.mean)]
        ]

    def plot(self, path: Path) -> None:
        """Draw localisation against the threshold, in the format that the suffix names."""
        from matplotlib.figure import Figure

        format = path.suffix.lower().lstrip(".")
        if format not in ("png", "svg", "pdf", "jpg"):
            raise UsageError(f"{path}: a plot's name must end in .png, .svg, .pdf or .jpg.")
        figure = Figure(figsize=(8, 4.8), layout="constrained")
        axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 101), xlabel="Overlap threshold", ylabel="Localisation, %")
        axes.grid(alpha=0.3)
        lines = axes.plot(THRESHOLDS, np.mean(list(self.curves.values()), axis=0), color="black", lw=2.5, zorder=3)
        named = len(self.curves) <= 20
        for place, curve in enumerate(self.curves.values()):
            lines += axes.plot(THRESHOLDS, curve, "-" if place < 10 else "--", lw=1, color=None if named else "silver")
        labels = ["mean", *self.curves] if named else ["mean", "each class"]
        for text in figure.legend(lines[: len(labels)], labels, loc="outside right upper", frameon=False).texts:
            text.set_parse_math(False)
        with replacing(path) as temporary:
            figure.savefig(temporary, format=format, dpi=130)


def evaluate(
    annotations: Mapping[str, Annotation],
    truth: Mapping[str, Sequence[tuple[str | None, Tube]]],
    proposals: Callable[[str], Sequence[Tube]],
) -> Evaluation:
    """Score the videos of `truth`. One that the annotations lack counts as wrong, in the class of its folder."""
    if truth.keys().isdisjoint(annotations):
        example = f" Its ids look like {min(truth)}, the project's like {min(annotations)}." if truth else ""
        raise UsageError(f"The truth has none of the project's videos.{example}")
    known = {label for annotation in annotations.values() for label in annotation.labels}
    # An editor's own label, such as "person", says nothing. Where labels are the project's classes, they count.
    labelled = any(label in known for tubes in truth.values() for label, _ in tubes)
    cases: dict[str, list[_Scored]] = defaultdict(list)
    for video, tubes in sorted(truth.items()):
        annotation = annotations.get(video)
        own = annotation.labels if annotation else (video.split("/")[0],)
        candidates = proposals(video) if annotation else []
        for label in {*own, *(name for name, _ in tubes if name in known and name)}:
            true = [tube for name, tube in tubes if name == label or (label in own and not (name and labelled))]
            found = [instance for instance in (annotation.instances if annotation else ()) if instance.label == label]
            case = Case([(instance.confidence, instance.tube) for instance in found], true)
            cases[label].append(_Scored(case, best_overlaps(candidates, true), annotation is not None))
    whole = _summary(cases)
    if whole is None:
        raise UsageError("The truth has no tube to score against.")
    lacking = truth.keys() - annotations.keys()
    counts = {
        "Videos of the truth that the project lacks, counted as wrong": len(lacking),
        "Videos that the truth lacks, not scored": len(annotations.keys() - truth.keys()),
        "Scored videos that are pinned (see --without-pinned)": sum(
            annotation.reviewed or any(instance.pinned for instance in annotation.instances)
            for video, annotation in annotations.items()
            if video in truth
        ),
        "True tubes of classes that the project lacks, ignored": sum(
            labelled and name is not None and name not in cases for tubes in truth.values() for name, _ in tubes
        ),
        "Classes without a true tube, not scored": len(cases) - len(whole.classes),
    }
    present = {label: [each for each in scored if each.in_project] for label, scored in cases.items()}
    notes = [f"{what}: {count}." for what, count in counts.items() if count]
    return replace(whole, notes=notes, own=_summary(present) if lacking else None)


class _Scored(NamedTuple):
    """One video in one class. `best` has each true tube's best overlap with a proposal."""

    case: Case
    best: list[float]
    in_project: bool


def _summary(classes: Mapping[str, Sequence[_Scored]]) -> Evaluation | None:
    """The figures of the classes that have a true tube; None if none has."""
    best = {label: [value for each in own for value in each.best] for label, own in classes.items()}
    scored = {label: [each.case for each in classes[label]] for label in sorted(classes) if best[label]}
    if not scored:
        return None
    shares = {label: figures(own) | {"mabo": float(np.mean(best[label]))} for label, own in scored.items()}
    return Evaluation(
        {label: _percent(own) for label, own in shares.items()},
        _percent(class_mean(shares.values())),
        {label: len(own) for label, own in scored.items()},
        {label: 100 * (top_overlaps(own) >= THRESHOLDS[:, None]).mean(axis=1) for label, own in scored.items()},
        [],
    )


def _percent(shares: Mapping[str, float]) -> dict[str, float]:
    return {name: 100 * share for name, share in shares.items()}
