"""Time and peak memory of a command with all its processes."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil


def measure(command: Sequence[str | Path]) -> tuple[float, float]:
    """Seconds, and the peak of the summed proportional set sizes in megabytes, so that shared pages count once."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                members = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in members))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.5)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed with status {process.returncode}")
    return time.perf_counter() - start, peak / 1e6
