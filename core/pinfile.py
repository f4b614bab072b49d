"""The JSON file of corrections. Its entries stay as written, so that what a user adds by hand survives."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tubegraph.core.errors import UsageError
from tubegraph.core.files import write_whole

FORMAT = 1


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put the file or video at fault in front of a refusal."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None


def read_entries(path: Path) -> dict[str, Any]:
    """Each video's entry, from under "videos" or, as in a file of true tubes, from the top."""
    with naming(path):
        try:
            document = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        except OSError as error:
            raise UsageError(error.strerror) from None
        except ValueError as error:
            raise UsageError(f"not valid JSON: {error}") from None
        if isinstance(document, dict) and ("videos" in document or "format" in document):
            if document.get("format", FORMAT) != FORMAT:
                raise UsageError(f"its format is {document['format']!r}, and this version reads {FORMAT}")
            document = document.get("videos")
        if not isinstance(document, dict):
            raise UsageError('expected {"videos": {"Class/clip.mp4": {"tubes": [...]}}}')
        return document


def write_entries(path: Path, entries: Mapping[str, Any]) -> None:
    """Replace the file, with videos in order and one box a line."""
    write_whole(path, _layout({"format": FORMAT, "videos": dict(sorted(entries.items()))}, "\n") + "\n")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise UsageError(f'"{key}" stands twice; keep one')
    return fields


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
