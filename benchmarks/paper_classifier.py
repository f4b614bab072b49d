"""Do automatic tubes train as good an action classifier as true ones?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC

from tubegraph.core.arrays import Floats

_PENALTY = 100
_PANELS_ACROSS = 4


@dataclass(frozen=True)
class Curve:
    """A ROC curve."""

    false_positives: Floats
    true_positives: Floats

    @property
    def area(self) -> float:
        return float(auc(self.false_positives, self.true_positives))


def roc_curves(train: Sequence[tuple[str, Floats]], test: Sequence[tuple[str, Floats]]) -> dict[str, Curve]:
    """Train a χ² SVM for each class against the rest, and score each test video by its best proposal.

    Args:
        train: For each video its class, and a histogram in a row for each of its annotated tubes.
        test: For each video its class, and the same for each of its proposals.
    """
    examples = np.vstack([rows for _, rows in train])
    labels = np.array([label for label, rows in train for _ in rows])
    distances = -additive_chi2_kernel(examples)
    usual = distances.mean()
    kernels = [np.exp(additive_chi2_kernel(rows, examples) / usual) if len(rows) else None for _, rows in test]
    curves = {}
    for label in sorted(set(labels) & {label for label, _ in test}):
        svm = SVC(C=_PENALTY, kernel="precomputed", class_weight="balanced")
        svm.fit(np.exp(-distances / usual), labels == label)
        # A video without a proposal ranks last.
        scores = [np.finfo(np.float32).min if each is None else svm.decision_function(each).max() for each in kernels]
        curves[str(label)] = Curve(*roc_curve([shown == label for shown, _ in test], scores)[:2])
    return curves


def plot_curves(path: Path, trainings: Mapping[str, Mapping[str, Curve]]) -> None:
    """Draw a panel for each class, with a curve for each way of training."""
    labels = sorted({label for curves in trainings.values() for label in curves})
    rows = -(-len(labels) // _PANELS_ACROSS)
    figure = Figure(figsize=(2.8 * _PANELS_ACROSS, 2.8 * rows), layout="constrained")
    for number, label in enumerate(labels, 1):
        panel = figure.add_subplot(rows, _PANELS_ACROSS, number)
        panel.set_title(label, parse_math=False)
        for order, (name, curves) in enumerate(trainings.items()):
            if curve := curves.get(label):
                style = "--" if order else "-"
                panel.plot(curve.false_positives, curve.true_positives, style, label=f"{name} ({curve.area:.2f})")
        panel.legend(loc="lower right", fontsize="small")
    figure.supxlabel("False positive rate")
    figure.supylabel("True positive rate")
    figure.savefig(path, dpi=90)
