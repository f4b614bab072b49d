"""Parameter objects in the keys of stored results."""

from dataclasses import asdict
from typing import Any

from tubegraph.core.keys import key_of


def keyed(name: str, usual: str, *parameters: Any) -> str:
    """A key that changes with any value of these dataclasses.

    Args:
        usual: The hash of the values that projects know by `name` alone. It stays when a default changes.
    """
    values = key_of(*map(asdict, parameters))
    return name if values == usual else f"{name}-{values}"
