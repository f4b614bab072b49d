"""One pass of the paper's method over a video, keeping what `paper_tables.py` needs beside the usual record."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from tubegraph.core.arrays import Floats
from tubegraph.core.files import replacing
from tubegraph.core.overlap import overlaps
from tubegraph.core.records import Record
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.ingest.sources import fingerprint
from tubegraph.ingest.video import Video
from tubegraph.methods.paper import subset
from tubegraph.methods.paper.describing import describe
from tubegraph.methods.paper.method import PaperMethod
from tubegraph.methods.paper.proposing import conclude, in_pixels, in_working_size, survey


@dataclass(frozen=True)
class Study:
    """
    Attributes:
        best_overlaps: For each true tube, its best overlap among all candidates, the top 100 and the top one.
        true_descriptors: The true tubes, described as proposals are.
    """

    path: Path
    true: list[Tube]
    record: Record
    candidates: int
    best_overlaps: Floats
    true_descriptors: dict[str, Floats]


def study(method: PaperMethod, margin: float, path: Path, true: list[Tube]) -> Study:
    """Studies are kept in the method's folder, so that a later or an interrupted run reuses them."""
    identity = fingerprint(path)
    kept = method.folder / f"{method.key}-{margin}-{identity}.pickle"
    if kept.exists():
        return Study(path, true, *pickle.loads(kept.read_bytes()))
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        footage = Footage(Video(path))
        found = survey(footage)
        info = footage.video.info
        record = Record(identity, info, footage.look, conclude(footage, found, method.codebook_path))
        grown = [tube.grown(margin, info.width, info.height) for tube in in_pixels(footage, found.tubes)]
        table, top = overlaps(true, grown), subset.select(found.tubes, found.omega, 100)
        best = np.column_stack([part.max(axis=1, initial=0) for part in (table, table[:, top], table[:, top[:1]])])
        described = describe(in_working_size(footage, true), found.tracks, np.load(method.codebook_path))
        results = record, len(grown), best, described
    with replacing(kept) as temporary:
        temporary.write_bytes(pickle.dumps(results))
    return Study(path, true, *results)
