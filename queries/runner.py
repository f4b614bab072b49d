"""Finding and running the `.cypher` files of this folder.

A file's first comment line is its help. A line such as `// $limit = 20: how many rows` gives a whole-number
parameter its default; all other parameters are text.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tubegraph.core.errors import UsageError

if TYPE_CHECKING:
    from tubegraph.graphstore.rows import Row
    from tubegraph.graphstore.store import GraphStore

_FOLDER = Path(__file__).parent
_PARAMETER = re.compile(r"^// \$(\w+)(?: = (\d+))?:", re.MULTILINE)


def names() -> dict[str, str]:
    """Each named query with a line of help, which ends with its parameters."""
    found = {}
    for path in sorted(_FOLDER.glob("*.cypher")):
        cypher = text(path.stem)
        listed = ", ".join(f"{name}={default}" if default else name for name, default in _PARAMETER.findall(cypher))
        found[path.stem] = cypher.splitlines()[0].removeprefix("// ") + (f" ({listed})" if listed else "")
    return found


def text(name: str) -> str:
    return (_FOLDER / f"{name}.cypher").read_text(encoding="utf-8")


def run(store: GraphStore, cypher_or_name: str, parameters: Mapping[str, Any], write: bool = False) -> list[Row]:
    """The rows of a named query, or of Cypher, which may change the graph only if `write` is set."""
    if not re.fullmatch(r"[\w-]+", cypher_or_name):
        return store.query(cypher_or_name, parameters, write, limited=True)
    if cypher_or_name not in names():
        raise UsageError(f"No query is named {cypher_or_name!r}; there are {', '.join(names())}")
    cypher = text(cypher_or_name)
    typed = {name: str(value) for name, value in parameters.items()}
    numbers = {name: typed.get(name, default) for name, default in _PARAMETER.findall(cypher) if default}
    for name, number in numbers.items():
        if not re.fullmatch(r"[0-9]{1,9}", number):
            raise UsageError(f"The parameter {name} must be a whole number of up to nine digits, not {number!r}")
    return store.query(cypher, {**typed, **{name: int(number) for name, number in numbers.items()}})
