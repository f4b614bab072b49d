"""The review page in a real Chromium."""

import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from playwright.sync_api import expect, sync_playwright
from projects import TUBEGRAPH

from tubegraph.review.server import listen, web_app
from tubegraph.reviewing import open_desk

# Commands run here, where they find the module that proposes tubes.
TESTS = Path(__file__).parent
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)


@contextmanager
def serving(folder):
    """Run `tubegraph review`, and yield its address."""
    command = [*TUBEGRAPH, "review", "--no-browser", "--project", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=TESTS) as server:
        try:
            yield server.stdout.readline().strip()
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()


class Site:
    """One server in this process, which shows one project after another."""

    def __init__(self, address):
        self.address = address

    def show(self, project):
        self._app = web_app(open_desk(project))

    async def __call__(self, scope, receive, send):
        await self._app(scope, receive, send)


@contextmanager
def site():
    with listen(0) as socket:
        served = Site(f"http://127.0.0.1:{socket.getsockname()[1]}/")
        server = uvicorn.Server(uvicorn.Config(served, log_level="warning", lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=[[socket]])
        thread.start()
        try:
            yield served
        finally:
            server.should_exit = True
            thread.join()


class User:
    """Works the page by keys and pointer. Each act returns once the page has done all that it was asked."""

    def __init__(self, page):
        self.page = page

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def settle(self):
        self.page.evaluate("""async () => {
            while (document.body.ariaBusy !== "false") await new Promise((resolve) => setTimeout(resolve, 5));
        }""")

    def press(self, *keys, wait=True):
        for key in keys:
            self.page.keyboard.press(key)
        if wait:
            self.settle()

    def solve(self, key="s"):
        self.press(key)
        expect(self["#message"]).to_contain_text("Solved")
        self.settle()

    def cards(self):
        return self["#grid .card"].evaluate_all("(cards) => cards.map((card) => card.dataset.video)")

    def open(self, video):
        self["#grid .card"].nth(self.cards().index(video)).click()
        self.settle()

    def drag(self, selector, start, end):
        """Between points given as shares of an element."""
        box = self[selector].bounding_box()
        points = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        self.page.mouse.move(*points[1], steps=3)
        self.page.mouse.up()
        self.settle()

    def go_to(self, frame, frames=30, wait=True):
        width = self["#ruler"].bounding_box()["width"]
        self["#ruler"].click(position={"x": (frame + 0.5) / frames * width, "y": 10})
        if wait:
            expect(self["#counter"]).to_contain_text(f"Frame {frame} /")

    @contextmanager
    def held_back(self, route):
        """Requests to this route of the server wait until the block ends."""
        held, released = [], []
        self.page.route(f"**/api/{route}?*", lambda request: request.continue_() if released else held.append(request))
        yield
        released.append(True)
        for request in held:
            request.continue_()

    @contextmanager
    def failing(self, route):
        """The page's requests to this route fail. Unlike Playwright's routes, this holds from the very next one."""
        restore = self.page.evaluate_handle(
            """(start) => {
                const real = window.fetch;
                const lost = () => Promise.reject(new TypeError("Failed to fetch"));
                window.fetch = (url, options) => (url.startsWith(start) ? lost() : real(url, options));
                return () => (window.fetch = real);
            }""",
            f"/api/{route}?",
        )
        yield
        restore.evaluate("(restore) => void restore()")
