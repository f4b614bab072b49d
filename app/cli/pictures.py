"""Where a command puts the picture that comes with its table."""

import os
import sys
from pathlib import Path


def default_picture(project: Path, name: str, option: str) -> Path | None:
    """A file in the project's folder. If that cannot be written, say so and give None: the table is the result."""
    if os.access(project, os.W_OK) or not project.exists():
        return project / name
    print(f"No picture, as the project cannot be written; name another place with {option} FILE.", file=sys.stderr)
    return None
