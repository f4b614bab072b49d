"""Write a tiny project of the default method, with pins, that proves that later releases open this one's projects.

    PYTHONPATH=tests python tests/project/make_stored_project.py PATH/TO/tubegraph tests/project/NAME

Run it once for each new format, with that release's command, and keep the older projects.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from clips import moving_figure, write_clip

PINS = {
    "Run/b.mp4": {"tubes": [{"keyframes": [[0, 30, 20, 66, 110], [11, 56, 20, 92, 110]]}]},
    "Run/c.mp4": {"tubes": []},
    "Walk/e.mp4": {"tubes": [{"span": [2, 9]}]},
}

command, archive = sys.argv[1:]
with tempfile.TemporaryDirectory() as scratch:
    folder, corrections = Path(scratch, "project"), Path(scratch, "corrections.json")
    for seed, video in enumerate(["Run/a.mp4", "Run/b.mp4", "Run/c.mp4", "Walk/d.mp4", "Walk/e.mp4"]):
        write_clip(folder / "videos" / video, moving_figure(12, seed=seed))
    corrections.write_text(json.dumps(PINS))
    for arguments in (["add", folder / "videos", "--margin=0.1", "--workers=1"], ["pin", corrections], ["solve"]):
        subprocess.run([command, *arguments, "--project", folder], check=True)

    # What is left holds no path of this machine.
    manifest = folder / "tubegraph.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"home": "", "inode": 0}, indent=2))
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
        catalog.executescript("DELETE FROM notes WHERE name = 'refused'; VACUUM")
    for path in [*folder.glob("*.lock"), *folder.glob("catalog-backup.json")]:
        path.unlink()
    shutil.make_archive(archive, "zip", folder)
