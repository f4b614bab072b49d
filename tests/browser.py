"""The review page in a real Chromium."""

import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from projects import TUBEGRAPH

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
