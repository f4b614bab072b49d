"""Known proposals for the clips of `clips.moving_figure`: the figure, and two boxes that stand still."""

import numpy as np
from clips import figure_boxes

from tubegraph.core.tube import Tube


def propose(video):
    count = sum(1 for _ in video)
    tracks = [figure_boxes(count), np.tile([2.0, 10, 26, 70], (count, 1)), np.tile([134.0, 30, 158, 110], (20, 1))]
    return [Tube(np.arange(len(boxes)), boxes) for boxes in tracks]
