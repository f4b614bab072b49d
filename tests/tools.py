"""Other projects' tools, which only some tests need and a plain `uv run` does not install."""

import importlib
import os

import pytest

REQUIRED = "TUBEGRAPH_REQUIRE_TOOLS"


def tool(module, install="--group tools"):
    """The module. If it is missing the test skips, or fails where every test must run."""
    __tracebackhide__ = True
    if os.environ.get(REQUIRED):
        return importlib.import_module(module)
    return pytest.importorskip(module, reason=f"{module} is not installed; use `uv run {install} pytest`")
