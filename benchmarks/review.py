"""How the review page's waits grow from a class of 100 videos to one of 1,000, in headless Chromium.

python benchmarks/review.py [--like PROJECT --class NAME]

The videos are real files. Their records are noisy copies of those of one class of PROJECT, or else synthetic. Each
round starts a server with empty caches, and the two sizes take turns. The first screen runs from the server's start
until every preview in view has arrived.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from browser import chromium, site
from stand_ins import StandIns, add_options

from tubegraph import Project
from tubegraph.cli.common import print_rows

SIZES = (100, 1000)
CARDS_IN = "document.querySelector('#grid .card')"
PREVIEWS_IN = """[...document.querySelectorAll("#grid img")]
    .every((image) => image.naturalWidth || image.getBoundingClientRect().top >= innerHeight)"""


def build(stand_ins: StandIns, folder: Path, size: int) -> Project:
    project, videos = stand_ins.collection(folder, "Act", size, playable=True)
    project.annotate(videos)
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
    add_options(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        stand_ins = StandIns.chosen(options, Path(scratch))
        projects = [build(stand_ins, Path(scratch, str(size)), size) for size in SIZES]
        with chromium() as browser:
            one_round(browser, projects[0])
            results = [[one_round(browser, project) for project in projects] for _ in range(options.rounds)]
    rows = []
    for wait in results[0][0]:
        small, large = (median(pair[side][wait] for pair in results) for side in (0, 1))
        figures = {f"{SIZES[0]} videos": small, f"{SIZES[1]} videos": large, "ratio": large / small}
        rows.append({"median seconds": wait} | {name: round(value, 2) for name, value in figures.items()})
    print_rows(rows)


if __name__ == "__main__":
    main()
