"""How much a user's own Cypher may ask."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from tubegraph.core.errors import UsageError
from tubegraph.graphstore.cypher import unconnected_patterns
from tubegraph.graphstore.rows import Row

SECONDS = 600
MOST_VALUES = 5_000_000
# So many patterns without a shared variable are nearly always a slip, whose rows multiply beyond any wait.
PRODUCT, PRODUCT_SECONDS = 3, 1.5


@dataclass(frozen=True)
class Limit:
    """
    Attributes:
        overdue: What to tell the user once `seconds` have passed.
    """

    seconds: float
    overdue: str

    @classmethod
    def of(cls, cypher: str) -> Self:
        if (count := unconnected_patterns(cypher)) >= PRODUCT:
            cause = f"The query asks for every combination of {count} unconnected patterns"
            return cls(PRODUCT_SECONDS, f"{cause}, which may take {PRODUCT_SECONDS} s at most; connect or narrow them")
        return cls(SECONDS, f"The query took more than the limit of {SECONDS} s; narrow it")

    def collect(self, rows: Iterable[Row], start: float) -> list[Row]:
        """The rows, unless they are too many or come too late. `start` is by `time.monotonic`."""
        kept, values = [], 0
        for row in rows:
            kept.append(row)
            values += _values(row)
            if values > MOST_VALUES:
                raise UsageError(f"The query gives more than the limit of {MOST_VALUES:,} values; add a LIMIT")
            if len(kept) % 1000 == 0 and time.monotonic() - start > self.seconds:
                raise UsageError(self.overdue)
        return kept


def _values(value: Any) -> int:
    if isinstance(value, dict | list):
        return sum(map(_values, value.values() if isinstance(value, dict) else value)) or 1
    return 1
