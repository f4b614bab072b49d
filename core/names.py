"""Users' text as names of classes and of files."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Collection, Iterable

from pathvalidate import sanitize_filename

from tubegraph.core.errors import UsageError

LONGEST_BYTES = 150  # of the 255 that file systems allow; the rest is for suffixes

# Valid in a file name, yet harmful: what a shell expands inside quotes, and a start that hides a file or reads as
# an option or a spreadsheet formula.
_HARMFUL = re.compile(r"['`$]|^[-.=+@~ ]|[. ]$")


def composed(text: str) -> str:
    """The one spelling of text that macOS and other systems store differently."""
    return unicodedata.normalize("NFC", text)


def quoted(value: object) -> str:
    """A value of a user's file for a message: on one line, and short."""
    text = ""
    for part in json.JSONEncoder(ensure_ascii=False, skipkeys=True, default=str).iterencode(value):
        if len(text := text + part) > 60:
            return f"{text[:60]}…"
    return text


def known_classes(typed: Iterable[str], classes: Collection[str]) -> list[str]:
    """The classes of these names, as a user types them or a shell completes their folders."""
    found = [name if name in classes else composed(name).rstrip("/") for name in typed]
    if unknown := [name for name in found if name not in classes]:
        raise UsageError(f"The project has no class {', '.join(map(repr, unknown))}; `tubegraph status` lists them")
    return found


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """A harmless file name for each name, unique even ignoring case, and unchanged where possible.

    The result does not depend on the order of the names.
    """
    plain = {name: _harmless(name) for name in names}
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(plain, key=lambda name: (plain[name] != name, name)):
        candidate = plain[name]
        while candidate.casefold() in taken:
            candidate += "-" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
        taken.add(candidate.casefold())
        chosen[name] = candidate
    return {name: chosen[name] for name in plain}


def _harmless(name: str) -> str:
    printable = "".join(letter if letter.isprintable() else "_" for letter in composed(name))
    return sanitize_filename(_HARMFUL.sub("_", printable), "_", max_len=LONGEST_BYTES, fs_encoding="utf-8") or "_"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"
