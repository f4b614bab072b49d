"""How the graph's costs grow from a class of 100 synthetic videos to one of 1,000, on both stores.

python benchmarks/graph.py [embedded] [neo4j]

Times are CPU seconds, of this process and of the Neo4j that it starts. They are those of a project's own stages after
decoding: linking from HDF5 files, and solving up to the new annotations.json.
"""

import argparse
import json
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import neo4j
import psutil

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "scripts")]

import start_neo4j
import synthetic
from neo4j_fixtures import free_port

from tubegraph import queries
from tubegraph.cli.common import print_rows
from tubegraph.core.annotations import info_to_json
from tubegraph.core.keys import key_of
from tubegraph.graphstore.edges import compare_pairs
from tubegraph.graphstore.rows import PLACES, Comparison, proposal_id
from tubegraph.graphstore.store import GraphStore
from tubegraph.ingest.hdf5 import write_record
from tubegraph.pipeline import graphing, solving
from tubegraph.pipeline.run import Run, start_run
from tubegraph.storage.catalog import Entry
from tubegraph.storage.manifest import Manifest, record_path

SIZES, PROPOSALS, ADDED, QUERIES, MERGES = (100, 1000), 20, 3, 200, 2000
LABEL = "Act"
MERGE = """MATCH (a:Proposal {tubegraph: $project, node: $a}), (b:Proposal {tubegraph: $project, node: $b})
    MERGE (a)-[s:SIMILAR]->(b) SET s.weight = $weight, s.motion = $motion"""


class Bench:
    def __init__(self, folder: Path, address: str | None, server: psutil.Process | None) -> None:
        self.folder, self.address, self.server = folder, address, server

    def seconds(self, job: Callable[[], object]) -> float:
        def clock() -> float:
            return time.process_time() + (sum(self.server.cpu_times()[:2]) if self.server else 0)

        began = clock()
        job()
        return clock() - began

    def start(self, project: str) -> AbstractContextManager[Run]:
        return start_run(self.folder / project, {"graph": self.address}, 1, None, False)

    def stage(self, project: str, stage: Callable[[Run], None]) -> float:
        with self.start(project) as run:
            return self.seconds(partial(stage, run))

    def link(self, project: str, size: int) -> float:
        """Bring the class to this size, as decoding leaves it, and time the linking."""
        with self.start(project) as run:
            entries = []
            for video in synthetic.video_ids(size)[len(run.catalog.ids()) :]:
                record = synthetic.record(video, PROPOSALS)
                info = json.dumps(info_to_json(record.info))
                entries.append(Entry(video, Path(video), (LABEL,), fingerprint=key_of(video), info=info))
                write_record(record_path(run.folder, entries[-1].record), record, {})
            run.catalog.save(entries)
        return self.stage(project, graphing.link)

    @contextmanager
    def open(self, project: str) -> Iterator[GraphStore]:
        with self.start(project) as run, graphing.writing(run) as store:
            yield store

    def costs(self, project: str, size: int) -> dict[str, float]:
        found = {"build": self.link(project, size), "solve": self.stage(project, solving.solve)}
        with self.open(project) as store:
            found["edges"] = store.counts()["edges"]
        turns = [(self.link(project, size + n + 1), self.stage(project, solving.solve)) for n in range(ADDED)]
        found["add one"], found["solve again"] = map(median, zip(*turns, strict=True))
        found["add one / build"] = found["add one"] / found["build"]
        found["the same, with solving"] = (found["add one"] + found["solve again"]) / (found["build"] + found["solve"])
        return found

    def neighbours(self, project: str, size: int) -> float:
        """Milliseconds for one query."""
        videos = synthetic.video_ids(size)
        asked = [{"proposal": proposal_id(LABEL, videos[n * 37 % size], n % PROPOSALS)} for n in range(QUERIES)]
        with self.open(project) as store:
            return self.seconds(lambda: [queries.run(store, "neighbors", each) for each in asked]) * 1000 / QUERIES

    def edge_rates(self) -> dict[str, float]:
        """Edges a second between the same nodes, as Tubegraph writes them and with a MERGE each."""
        self.link("writes", 32)
        with self.open("writes") as store:
            members = {member.number: member for member in store.members(LABEL).values()}
            pairs = [(members[a], members[b]) for a, b in store.comparisons(LABEL)]
            load = partial(synthetic.record, proposals=PROPOSALS)
            found = compare_pairs(load, synthetic.Matcher(), None, [(a.video, b.video) for a, b in pairs])
            comparisons = [Comparison(*pair, edges) for pair, edges in zip(pairs, found, strict=True)]
            rows = [
                {"a": c.first.number * PLACES + int(a), "b": c.second.number * PLACES + int(b)}
                | {name: float(values[n]) for name, values in c.similar.values.items()}
                for c in comparisons
                for n, (a, b) in enumerate(zip(c.similar.sources, c.similar.targets, strict=True))
            ]
            store.remove_comparisons(LABEL, pairs)
            batched = len(rows) / self.seconds(lambda: store.add_comparisons(LABEL, "rule", comparisons))
            store.remove_comparisons(LABEL, pairs)
        owner = Manifest.read(self.folder / "writes").id
        auth = ("neo4j", os.environ["NEO4J_PASSWORD"])
        with neo4j.GraphDatabase.driver(str(self.address), auth=auth) as driver, driver.session() as session:

            def merge(start: int) -> None:
                for row in rows[start : start + MERGES]:
                    session.run(MERGE, row, project=owner).consume()

            single = MERGES / min(self.seconds(partial(merge, turn * MERGES)) for turn in range(3))
        return {"batched edges/s": round(batched), "MERGE edges/s": round(single), "ratio": round(batched / single, 1)}

    def report(self) -> None:
        self.costs("warm-up", SIZES[0])
        small, large = (self.costs(str(size), size) for size in SIZES)
        turns = [[self.neighbours(str(size), size) for size in SIZES] for _ in range(5)]
        small["neighbours, ms"], large["neighbours, ms"] = map(median, zip(*turns, strict=True))
        rows = [
            {"neo4j" if self.address else "embedded": name}
            | {f"{size} videos": round(costs[name], 3) for size, costs in zip(SIZES, (small, large), strict=True)}
            | {"ratio": round(large[name] / small[name], 2)}
            for name in small
        ]
        print_rows(rows, "table")
        if self.address:
            print_rows([self.edge_rates()], "table")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", nargs="*", default=["embedded", "neo4j"])
    stores = parser.parse_args().stores
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(patch("tubegraph.methods.paper.method.PaperMethod.matcher", synthetic.Matcher()))
        if "embedded" in stores:
            Bench(folder / "embedded", None, None).report()
        if "neo4j" in stores:
            port, password = free_port(), secrets.token_hex(12)
            os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=password)
            server = stack.enter_context(start_neo4j.running(folder / "neo4j", port, password, memory=768))
            Bench(folder / "server", f"bolt://127.0.0.1:{port}", psutil.Process(server.pid)).report()


if __name__ == "__main__":
    main()
