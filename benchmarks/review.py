"""How the review page's waits grow from a class of 100 videos to one of 1,000, in headless Chromium.

python benchmarks/review.py

The videos are real files, and their records synthetic. Each round starts a server with empty caches, and the two
sizes take turns. The first screen runs from the server's start until every preview in view has arrived.
"""

import argparse
import struct
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from unittest.mock import patch

from playwright.sync_api import Browser, Page

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import synthetic
from browser import chromium, site
from clips import moving_figure, write_clip

from tubegraph import Project
from tubegraph.cli.common import print_rows
from tubegraph.core.records import VideoInfo
from tubegraph.core.settings import Settings
from tubegraph.ingest.hdf5 import write_record
from tubegraph.methods.interface import Method
from tubegraph.storage.catalog import Entry
from tubegraph.storage.manifest import record_path

SIZES = (100, 1000)
CARDS_IN = "document.querySelector('#grid .card')"
PREVIEWS_IN = """[...document.querySelectorAll("#grid img")]
    .every((image) => image.naturalWidth || image.getBoundingClientRect().top >= innerHeight)"""


def write_synthetic_record(folder: Path, settings: Settings, method: Method, entry: Entry) -> VideoInfo:
    record = replace(synthetic.record(entry.id), fingerprint=entry.fingerprint)
    write_record(record_path(folder, entry.record), record, {})
    return record.info


def build(folder: Path, size: int) -> Project:
    frames = moving_figure(synthetic.FRAMES, synthetic.WIDTH, synthetic.HEIGHT)
    clip = write_clip(folder / "clip.mp4", frames, options={"crf": "26"}).read_bytes()
    for number, video in enumerate(synthetic.video_ids(size)):
        path = folder / "videos" / video
        path.parent.mkdir(parents=True, exist_ok=True)
        # An MP4 box that players skip, so that no two files are copies.
        path.write_bytes(clip + struct.pack(">I4sI", 12, b"free", number))
    project = Project(folder / "project", workers=1)
    with (
        patch("tubegraph.pipeline.ingesting.decode", write_synthetic_record),
        patch("tubegraph.methods.paper.codebook.ensure"),
    ):
        project.annotate(folder / "videos", method="paper")
    return project


@contextmanager
def serving(project: Project) -> Iterator[str]:
    with site() as served:
        served.show(project)
        yield served.address


def new_page(browser: Browser) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(120_000)
    return page


def one_round(browser: Browser, project: Project) -> dict[str, float]:
    seconds = {}
    with new_page(browser) as page:
        began = time.perf_counter()
        with serving(project) as address:
            page.goto(address)
            page.evaluate(until(CARDS_IN))
            seconds["cards, without previews"] = time.perf_counter() - began
            page.evaluate(until(PREVIEWS_IN))
            seconds["first screen"] = time.perf_counter() - began

            began = time.perf_counter()
            with page.expect_response("**/api/pin?"):
                page.keyboard.press("a")
            seconds["pin saved"] = time.perf_counter() - began
            page.keyboard.press("s")
            page.evaluate(until("document.querySelector('#message').textContent.startsWith('Solved')"))
            seconds["pin to updated class"] = time.perf_counter() - began
    return seconds


def until(condition: str) -> str:
    """Looks more often than Playwright's own waits, which back off to half a second."""
    return f"""async () => {{
        while (!({condition})) {{
            if (document.querySelector("#message.error")) throw new Error(document.querySelector("#message").innerText);
            await new Promise((resolve) => setTimeout(resolve, 10));
        }}
    }}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch("tubegraph.methods.paper.method.PaperMethod.matcher", synthetic.Matcher()),
    ):
        projects = [build(Path(scratch, str(size)), size) for size in SIZES]
        with chromium() as browser:
            one_round(browser, projects[0])
            results = [[one_round(browser, project) for project in projects] for _ in range(rounds)]
    rows = []
    for wait in results[0][0]:
        small, large = (median(pair[side][wait] for pair in results) for side in (0, 1))
        figures = {f"{SIZES[0]} videos": small, f"{SIZES[1]} videos": large, "ratio": large / small}
        rows.append({"median seconds": wait} | {name: round(value, 2) for name, value in figures.items()})
    print_rows(rows)


if __name__ == "__main__":
    main()
