"""How the costs of one class grow from 100 videos to 1,000: starting afresh, adding a video, and taking in a pin.

    python benchmarks/graph.py [--like PROJECT --class NAME] [--store neo4j] [--clock wall]

The videos get noisy copies of the records of one class of PROJECT, or else synthetic ones. Nothing is decoded, and all
that follows is timed, up to the new annotations.json. A call runs in a process that has solved before, as the review
page's does. A command starts a new one; those are timed only with --like. The small steps are medians of three.
"""

import argparse
import json
import os
import tempfile
from functools import cache, partial
from pathlib import Path
from statistics import median

import neo4j
from stand_ins import StandIns, add_options, discard
from timing import CLOCKS, command, graph_address, print_table, timed

from tubegraph import Project
from tubegraph.cli.common import print_rows
from tubegraph.graphstore.edges import compare_pairs
from tubegraph.graphstore.rows import PLACES, Comparison
from tubegraph.graphstore.store import open_store
from tubegraph.methods.registry import method_for
from tubegraph.review.desk import Desk
from tubegraph.review.views import PAGE
from tubegraph.reviewing import open_desk
from tubegraph.storage.manifest import Manifest

SIZES, TURNS, MERGES = (100, 1000), 3, 2000
LABEL = "Act"
MERGE = """MATCH (a:Proposal {tubegraph: $project, node: $a}), (b:Proposal {tubegraph: $project, node: $b})
    MERGE (a)-[s:SIMILAR]->(b) SET s.weight = $weight, s.motion = $motion"""


def costs(stand_ins: StandIns, folder: Path, address: str | None, size: int, way: str, clock: str) -> dict[str, float]:
    project, videos = stand_ins.collection(folder, LABEL, size, address)
    annotate = partial(project.annotate, videos) if way == "call" else partial(command, project, "annotate", videos)
    afresh, adding, pinning = timed(annotate, clock), [], []
    for number in range(size, size + TURNS):
        stand_ins.write(project, videos / LABEL / f"{number}.avi", number)
        adding.append(timed(annotate, clock))
    desk = open_desk(project)
    for _ in range(TURNS):
        # The user accepts the surest tube that is not pinned yet.
        video = desk.views.order(LABEL, "open", "")["order"][-1]
        entry = {"tubes": [{"boxes": tube.rows()} for tube in desk.views.tubes(video, LABEL)]}
        job = partial(pin_on_page, desk) if way == "call" else partial(pin_by_command, project)
        pinning.append(timed(partial(job, video, entry), clock))
    assert len(project.pins()) == TURNS and not project.status().out_of_date
    discard(project)
    return {
        "Starting afresh": afresh,
        "Adding one video and solving": median(adding),
        "That, over starting afresh": median(adding) / afresh,
        "From a pin to the updated class": median(pinning),
    }


def pin_on_page(desk: Desk, video: str, entry: object) -> None:
    """What the server does for the page: save, solve, and list the class again."""
    desk.pin(video, LABEL, entry, desk.views.card(video, LABEL)["revision"])
    desk.solve([LABEL])
    desk.views.overview("")
    for other in desk.views.order(LABEL, "all", "")["order"][:PAGE]:
        desk.views.card(other, LABEL)


def pin_by_command(project: Project, video: str, entry: object) -> None:
    file = project.folder.parent / "corrections.json"
    file.write_text(json.dumps({video: entry}))
    command(project, "pin", file)
    command(project, "solve")


def edge_rates(project: Project) -> dict[str, float]:
    """Edges a second between the same nodes of Neo4j, as Tubegraph writes them and with a MERGE each."""
    owner = Manifest.read(project.folder).id
    with open_store(project.settings.graph, project.folder, owner, ()) as store:
        members = {member.number: member for member in store.members(LABEL).values()}
        pairs = [(members[a], members[b]) for a, b in store.comparisons(LABEL)]
        matcher, load = method_for(project.settings, project.folder).matcher, cache(project.record)
        found = compare_pairs(load, matcher, None, [(a.video, b.video) for a, b in pairs])
        comparisons = [Comparison(*pair, edges, "rule") for pair, edges in zip(pairs, found, strict=True)]
        rows = [
            {"a": c.first.number * PLACES + int(a), "b": c.second.number * PLACES + int(b)}
            | {name: float(values[n]) for name, values in c.similar.values.items()}
            for c in comparisons
            for n, (a, b) in enumerate(zip(c.similar.sources, c.similar.targets, strict=True))
        ]
        store.remove_comparisons(LABEL, pairs)
        batched = len(rows) / timed(lambda: store.add_comparisons(comparisons))
        store.remove_comparisons(LABEL, pairs)
    auth = ("neo4j", os.environ["NEO4J_PASSWORD"])
    with neo4j.GraphDatabase.driver(str(project.settings.graph), auth=auth) as driver, driver.session() as session:

        def merge(start: int) -> None:
            for row in rows[start : start + MERGES]:
                session.run(MERGE, row, project=owner).consume()

        single = MERGES / min(timed(partial(merge, turn * MERGES)) for turn in range(3))
    return {"batched edges/s": round(batched), "MERGE edges/s": round(single), "ratio": round(batched / single, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_options(parser)
    parser.add_argument("--store", choices=["embedded", "neo4j"], default="embedded")
    parser.add_argument("--clock", choices=CLOCKS, default="cpu")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, graph_address(options.store, folder := Path(scratch)) as address:
        stand_ins = StandIns.chosen(options, folder)
        costs(stand_ins, folder / "warm-up", address, 40, "call", options.clock)
        for way in ("call", "command") if options.like else ("call",):
            small, large = (costs(stand_ins, folder / f"{way}{n}", address, n, way, options.clock) for n in SIZES)
            table = {
                name: [f"{it:.3g}" for it in (small[name], large[name], large[name] / small[name])] for name in small
            }
            print_table([f"{way.title()}, {options.store}", *(f"{size:,} videos" for size in SIZES), "Ratio"], table)
        if address:
            project, videos = stand_ins.collection(folder / "writes", LABEL, 32, address)
            project.add(videos)
            print_rows([edge_rates(project)], "table")


if __name__ == "__main__":
    main()
