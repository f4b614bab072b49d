"""The cache of converted detectors, which all of a user's projects share."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from tubegraph.core.errors import TubegraphError
from tubegraph.ingest.sources import stamp

MODEL, CLASSES = "model.xml", "classes.json"
VERSION = 4


def identity(name: str) -> str:
    """The detector's name; for a folder, also something that changes with its files."""
    if not Path(name).is_dir():
        return name
    return " ".join([name, *(stamp(file) for file in sorted(Path(name).iterdir()) if file.is_file())])


def converted(name: str, precision: str) -> Path:
    """The detector's OpenVINO file, in `int8` or `float`. The first call downloads and converts it."""
    digest = hashlib.sha256(f"{VERSION} {identity(name)}".encode()).hexdigest()[:16]
    folder = user_cache_path("tubegraph") / "detectors" / f"{digest}-{precision}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                _convert(name, precision, folder)
    return folder / MODEL


def _convert(name: str, precision: str, folder: Path) -> None:
    print(f"Fetching and converting {name}. This happens once, and takes about a minute.", file=sys.stderr)
    work = folder.with_suffix(".partial")
    shutil.rmtree(work, ignore_errors=True)  # what a killed conversion left
    work.mkdir()
    command = [sys.executable, "-P", "-m", "tubegraph.methods.people.conversion", name, str(work), precision]
    try:
        # Its progress bars belong on standard error, with ours.
        status = subprocess.run(command, stdout=2, check=False).returncode
        if (work / "failure").exists():
            raise TubegraphError((work / "failure").read_text(encoding="utf-8"))
        if status:
            raise TubegraphError(f"The detector {name} could not be converted for this processor")
        work.rename(folder)
    finally:
        shutil.rmtree(work, ignore_errors=True)
