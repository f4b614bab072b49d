"""Building and comparing graphs of synthetic records."""

import numpy as np
import synthetic

from tubegraph.core.graph import Pick
from tubegraph.core.results import Instance, Verdict
from tubegraph.graphstore.answers import Answers
from tubegraph.graphstore.linking import update_classes
from tubegraph.graphstore.parameters import Budget
from tubegraph.graphstore.store import open_store

TIGHT = Budget(videos=4, cells=150, rings=2, reach=1, best=1)
"""Bounds that a handful of videos already exceed."""


def opened(address, folder, read_only=False):
    """The store of the project in `folder`, which also names it."""
    return open_store(address, folder, str(folder), synthetic.Matcher.terms, read_only)


def link(store, records, label="Act", matcher=None, **options):
    update_classes(
        store, {label: synthetic.keys(records)}, records.__getitem__, matcher or synthetic.Matcher(), **options
    )


def select_actors(store, records, label="Act"):
    """Mark each video's actor as selected, and the proposal after it as the runner-up."""
    verdicts = {}
    for video, record in records.items():
        tubes = record.proposals.tubes
        places = [(synthetic.actor(video, len(tubes)) + step) % len(tubes) for step in (0, 1) if tubes]
        found = [Instance(label, tubes[place], 0.9 - 0.5 * rank, proposal=place) for rank, place in enumerate(places)]
        verdicts[video] = Verdict(tuple(found[:1]), tuple(found[1:]))
    write_verdicts(store, label, verdicts, records)


def write_verdicts(store, label, verdicts, records):
    answers = Answers(store, [label])
    answers.clear()
    picks = [
        Pick(video, rank, 0 if one.pinned else rank, one.proposal, one.tube.first, one.tube.last)
        for video, verdict in verdicts.items()
        for rank, one in enumerate(verdict.instances, 1)
    ]
    answers.add({label: picks})
    answers.conclude({label: verdicts}, {label: picks}, (), {video: records[video].info for video in verdicts})


def counts(store):
    patterns = {
        "classes": "(:Action)",
        "videos": "(:Video)",
        "proposals": "(:Proposal)",
        "edges": "(:Proposal)-[:SIMILAR]->(:Proposal)",
    }
    return {name: store.query(f"MATCH {it} RETURN count(*) AS n", {})[0]["n"] for name, it in patterns.items()}


def contents(graph):
    """A ClassGraph as values that compare exactly, down to the layout of its matrices."""
    arrays = [graph.starts, graph.score, graph.first_frame, graph.last_frame]
    arrays += [part for m in (graph.similar, graph.overlaps) for part in (m.indptr, m.indices, m.data)]
    return graph.videos, [np.asarray(array).tolist() for array in arrays]


def block(graph, a, b):
    """The weights between the videos at places `a` and `b`."""
    return graph.similar[slice(*graph.starts[a : a + 2]), slice(*graph.starts[b : b + 2])].toarray()
