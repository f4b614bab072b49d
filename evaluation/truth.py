"""Files of true tubes in Tubegraph's own two shapes: truth.json, and annotations.json."""

from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed, quoted
from tubegraph.core.pinfile import read_entries
from tubegraph.core.tube import Tube
from tubegraph.core.tube_checks import ROW, checked_tube
from tubegraph.core.user_files import naming


def read_truth(path: Path) -> dict[str, list[Tube]]:
    """The true tubes by video id. A video without any shows no action."""
    return {video: [tube for _, tube in tubes] for video, tubes in read_labelled_truth(path).items()}


def read_labelled_truth(path: Path) -> dict[str, list[tuple[str | None, Tube]]]:
    """The same, with each tube's class where the file names it."""
    truth = {}
    for video, entry in read_entries(path, limited=True).items():
        with naming(f"{path}: {video}"):
            tubes = entry.get("tubes") if isinstance(entry, dict) else None
            if not isinstance(tubes, list):
                raise UsageError(f'it needs "tubes", each a list of {ROW}')
            if composed(video) in truth:
                raise UsageError("it stands twice; keep one")
            truth[composed(video)] = [_labelled(tube) for tube in tubes]
    return truth


def _labelled(tube: object) -> tuple[str | None, Tube]:
    label, rows = (tube.get("label"), tube.get("boxes")) if isinstance(tube, dict) else (None, tube)
    if not isinstance(label, str | None):
        raise UsageError(f'"label" must be text in quotes, not {quoted(label)}')
    # Further columns, such as a score, say nothing here.
    if isinstance(rows, list):
        rows = [row[:5] if isinstance(row, list) and len(row) > 5 else row for row in rows]
    return label and composed(label), checked_tube(rows)
