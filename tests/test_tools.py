import json

import pytest
from tools import REQUIRED, tool


def test_a_missing_tool_skips_with_advice_unless_all_are_required(monkeypatch):
    monkeypatch.delenv(REQUIRED, raising=False)
    assert tool("json") is json
    with pytest.raises(pytest.skip.Exception, match="no_such_tool is not installed; use `uv run --group tools pytest`"):
        tool("no_such_tool")
    monkeypatch.setenv(REQUIRED, "1")
    assert tool("json") is json
    # A skip that got past this block would skip this test too.
    with pytest.raises((ModuleNotFoundError, pytest.skip.Exception)) as raised:
        tool("no_such_tool")
    assert raised.type is ModuleNotFoundError
