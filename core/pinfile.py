"""The JSON file of corrections. Its entries stay as written, so that what a user adds by hand survives."""

import json
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from tubegraph.core.errors import UsageError
from tubegraph.core.files import write_whole
from tubegraph.core.names import quoted
from tubegraph.core.user_files import check_limit, naming, read_bytes, without_repeats

FORMAT = 1

# The limits of a file that a user gives. Most are checked on its bytes, before it takes time and memory.
LARGEST_MB = 128
MOST_PARTS = 3_000_000  # lists, objects and keys; a box is one list
MOST_VALUES = 15_000_000
DEEPEST = 32
MOST_TUBES = 200_000

_CONTAINERS = frozenset({list, dict})


def read_entries(path: Path, limited: bool = False) -> dict[str, Any]:
    """Each video's entry, from under "videos" or, as in a file of true tubes, from the top.

    `limited` refuses a file that is too large. A project's own pins are read however many they have become.
    """
    with naming(path):
        document = _parsed(_read_limited(path) if limited else read_bytes(path, None))
        if isinstance(document, dict) and ("videos" in document or "format" in document):
            if document.get("format", FORMAT) != FORMAT:
                raise UsageError(f"its format is {quoted(document['format'])}, and this version reads {FORMAT}")
            document = document.get("videos")
        if not isinstance(document, dict):
            raise UsageError('expected {"videos": {"Class/clip.mp4": {"tubes": [...]}}}')
        if limited:
            lists = (entry.get("tubes") for entry in document.values() if isinstance(entry, dict))
            check_limit(sum(len(tubes) for tubes in lists if isinstance(tubes, list)), MOST_TUBES, "tubes")
        return document


def write_entries(path: Path, entries: Mapping[str, Any]) -> None:
    """Replace the file, with videos in order and one box a line."""
    write_whole(path, _layout({"format": FORMAT, "videos": dict(sorted(entries.items()))}, "\n") + "\n")


def _read_limited(path: Path) -> bytes:
    content = read_bytes(path, LARGEST_MB)
    check_limit(sum(map(content.count, b"[{:")), MOST_PARTS, "boxes, other lists, objects and keys")
    check_limit(content.count(b","), MOST_VALUES, "values")
    # Each list of boxes starts so. Tubes without one are counted after parsing.
    check_limit(content.translate(None, b" \t\r\n").count(b"[["), MOST_TUBES, "tubes")
    return content


def _parsed(content: bytes) -> Any:
    too_deep = UsageError(f"it is nested deeper than the limit of {DEEPEST} levels")
    try:
        document = json.loads(content, object_pairs_hook=without_repeats)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise UsageError(f"not valid JSON: {error}") from None
    level = [[document]]
    for _ in range(DEEPEST + 1):
        values = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in level)
        level = [value for value in values if type(value) in _CONTAINERS]
    if level:
        raise too_deep
    return document


def _encode(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _layout(value: Any, newline: str) -> str:
    inner = newline + "  "
    if value and isinstance(value, dict):
        lines = [f"{_encode(key)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{" + inner + f",{inner}".join(lines) + newline + "}"
    if value and isinstance(value, list) and isinstance(value[0], dict):
        return "[" + inner + f",{inner}".join(_layout(item, inner) for item in value) + newline + "]"
    text = _encode(value)
    if text.startswith("[[") and '"' not in text:
        return "[" + inner + text[1:-1].replace("], ", f"],{inner}") + newline + "]"
    return text
