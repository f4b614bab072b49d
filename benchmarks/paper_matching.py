"""What matching adds to the paper's method, and why it needs centred similarities and light edges.

    python benchmarks/paper_matching.py PROJECT TRUTH...

PROJECT has annotated the videos of the TRUTH files with `--method paper`, and stays as it is. Its classes are solved
again with other edges, all of which are held in memory, so they should have no more than a few dozen videos each.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from accuracy import show
from scipy.sparse import csr_array
from scipy.stats import spearmanr

from tubegraph import Project
from tubegraph.core import geometry
from tubegraph.core.arrays import Floats
from tubegraph.core.records import Record
from tubegraph.core.tube import Tube
from tubegraph.evaluation.metrics import Case, class_mean, figures
from tubegraph.evaluation.truth import read_truth
from tubegraph.methods.paper.matching import centred, length_prior
from tubegraph.methods.paper.method import PaperMethod
from tubegraph.methods.paper.parameters import PAPER
from tubegraph.methods.paper.similarities import similarities
from tubegraph.solver.classes import ClassSolver

TERMS = ("Θ", "Γ", "Π")
CONTRASTS = (1, 2, 4, 8)
CEILING = "The best of the kept proposals"


def all_pairs(records: Sequence[Record], starts: Sequence[int]) -> tuple[Floats, Floats, Floats]:
    """Θ, Γ and Π between all proposals of a class: as published, centred, and the mean for each pair of videos."""
    tables = np.zeros((3, len(TERMS), starts[-1], starts[-1]), np.float32)
    for a, b in combinations(range(len(records)), 2):
        measured = similarities(records[a].proposals.descriptors, records[b].proposals.descriptors)
        for term, values in enumerate(measured.values()):
            block = tables[:, term, starts[a] : starts[a + 1], starts[b] : starts[b + 1]]
            block[:] = values, centred(values, 1), centred(values, 0)
    published, centred_terms, means = tables + tables.swapaxes(2, 3)
    return published, centred_terms, means


def weightings(published: Floats, centred_terms: Floats, means: Floats) -> Iterator[tuple[str, Floats]]:
    """Edge weights before η."""
    light = PAPER.similarity.weight_scale
    yield "Ω alone", np.zeros_like(published[0])
    yield "Uncentred, at the published weight", published.sum(axis=0)
    for name, term in zip(TERMS, published, strict=True):
        yield f"The same with {name} alone", term
    yield "Uncentred, light", light * published.sum(axis=0)
    for contrast in CONTRASTS:
        terms = means + np.reshape([contrast, contrast, 1], (3, 1, 1)) * (centred_terms - means)
        yield f"Centred, light, contrast {contrast}", light * terms.sum(axis=0).clip(0)


def share_of_picture(tube: Tube, record: Record) -> float:
    return float(geometry.area(tube.boxes).mean() / (record.info.width * record.info.height))


def ceiling(record: Record, margin: float, true: list[Tube]) -> Case:
    tubes = [tube.grown(margin, record.info.width, record.info.height) for tube in record.proposals.tubes]
    return Case([(1.0, tube) for tube in sorted(tubes, key=lambda tube: max(map(tube.overlap, true)))[-1:]], true)


def size_correlations(records: Sequence[Record], starts: Sequence[int], terms: Floats) -> Iterator[list[float]]:
    """For each video, how the mean of each similarity over the other videos' tubes rises with a tube's size."""
    for record, means in zip(records, np.split(terms.mean(axis=2), starts[1:-1], axis=1), strict=True):
        if len(sizes := [share_of_picture(tube, record) for tube in record.proposals.tubes]) > 1:
            yield [spearmanr(sizes, mean).statistic for mean in means]


def left_out(rows: Mapping[str, Mapping[str, Mapping[str, float]]]) -> dict[str, Mapping[str, float]]:
    """Each class under the weighting that gives the other classes the highest iou."""
    labels, names = list(rows[CEILING]), [name for name in rows if name != CEILING]
    ious = np.array([[rows[name][label]["iou"] for label in labels] for name in names])
    chosen = (ious.sum(axis=1, keepdims=True) - ious).argmax(axis=0)
    return {label: rows[names[best]][label] for label, best in zip(labels, chosen, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("truth", type=Path, nargs="+")
    arguments = parser.parse_args()
    truth = {video: tubes for path in arguments.truth for video, tubes in read_truth(path).items()}
    project = Project(arguments.project)
    method = PaperMethod(project.settings, project.folder)

    rows, sizes, correlations = defaultdict(dict), defaultdict(list), []
    for label in project.classes():
        with project.open_graph() as store:
            graph = store.read_class(label)
        by_video = {video: project.record(video) for video in graph.videos}
        records, starts = list(by_video.values()), graph.starts.tolist()
        terms, eta = all_pairs(records, starts), np.hstack([length_prior(record) for record in records])
        correlations += size_correlations(records, starts, terms[0])
        cases = {CEILING: [ceiling(record, method.settings.margin, truth[video]) for video, record in by_video.items()]}
        for name, weights in weightings(*terms):
            edges = replace(graph, similar=csr_array((np.outer(eta, eta) * weights).astype(np.float32)))
            verdicts = ClassSolver(edges, by_video.__getitem__, {}, method.settings, method).solve().verdicts
            cases[name] = [Case([(i.confidence, i.tube) for i in verdicts[v].instances], truth[v]) for v in by_video]
        for name, own in cases.items():
            rows[name][label] = figures(own)
            picked = zip(own, records, strict=True)
            sizes[name] += [share_of_picture(tube, record) for case, record in picked for _, tube in case.ranked[:1]]

    means = {f"{name} ({np.mean(sizes[name]):.0%})": class_mean(rows[name].values()) for name in rows}
    show("Edges (the picture's share in a box)", means | {"Chosen by the others": class_mean(left_out(rows).values())})
    shipped = rows[f"Centred, light, contrast {PAPER.similarity.contrast:g}"]
    show("As shipped (Ω alone)", shipped, rows["Ω alone"])
    rising = zip(TERMS, np.nanmean(correlations, axis=0), strict=True)
    print("\nRank correlation with a tube's size, uncentred:", ", ".join(f"{name} {mean:.2f}" for name, mean in rising))


if __name__ == "__main__":
    main()
