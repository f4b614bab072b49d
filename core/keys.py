"""Keys that tell whether a stored result still matches what it was made from."""

import hashlib
import json


def key_of(*parts: object) -> str:
    """A short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]
