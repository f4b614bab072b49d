"""Files of true tubes in Tubegraph's own two shapes: truth.json, and annotations.json."""

from pathlib import Path
from typing import Any

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.core.pinfile import read_entries
from tubegraph.core.tube import Tube


def read_truth(path: Path) -> dict[str, list[Tube]]:
    """The true tubes by video id. A video without any shows no action."""
    return {video: [tube for _, tube in tubes] for video, tubes in read_labelled_truth(path).items()}


def read_labelled_truth(path: Path) -> dict[str, list[tuple[str | None, Tube]]]:
    """The same, with each tube's class where the file names it."""
    truth = {}
    for video, entry in read_entries(path).items():
        try:
            tubes = [_labelled(tube) for tube in entry["tubes"]]
        except (KeyError, TypeError, ValueError) as error:
            raise UsageError(
                f'{path}: {video} needs "tubes", each a list of [frame, x1, y1, x2, y2] with x1 ≤ x2, '
                "y1 ≤ y2 and no frame twice."
            ) from error
        truth[composed(video)] = tubes
    return truth


def _labelled(entry: Any) -> tuple[str | None, Tube]:
    label, rows = (entry.get("label"), entry["boxes"]) if isinstance(entry, dict) else (None, entry)
    table = np.array(rows, dtype=np.float64)
    if table.ndim != 2 or table.shape[1] < 5 or not np.isfinite(table).all():
        raise ValueError("not a table of boxes")
    tube = Tube.from_rows(table)
    if (geometry.extent(tube.boxes) < 0).any() or (table[:, 0] % 1).any() or tube.first < 0:
        raise ValueError("not corners on whole frames")
    if not np.diff(tube.frames).all():
        raise ValueError("a frame twice")
    return label, tube
