"""From a folder of videos, one subfolder for each action, to a YOLO training set.

python examples/training_set.py VIDEOS OUT
"""

import sys

from tubegraph import Project
from tubegraph.exchange.options import ExportOptions

videos, out = sys.argv[1:]

project = Project(progress=True)
project.annotate(videos)

boxes = project.to_dataframe()
print(boxes.groupby("label").agg(videos=("video", "nunique"), boxes=("frame", "size")))

# Leave out the least confident tenth of the tubes, and keep a fifth of the videos for testing.
least = boxes.groupby(["video", "tube"]).confidence.first().quantile(0.1)
report = project.export("yolo", out, ExportOptions(min_confidence=least, test_share=0.2, every=5))
print(report.summary, *report.remarks(), sep="\n")
