"""Write the tiny project that proves that later releases open this format.

    PYTHONPATH=tests python tests/project/make_stored_project.py

Run it once for each new format, and keep the older projects.
"""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from projects import write_videos

from tubegraph import Project
from tubegraph.core.records import Proposals
from tubegraph.ingest.hdf5 import read_record, write_record
from tubegraph.storage.catalog import open_catalog
from tubegraph.storage.manifest import FORMAT, Manifest

folder = Path(tempfile.mkdtemp())
project = Project(folder, workers=1)
project.add(write_videos(folder / "videos", ["Walk/a.mp4", "Walk/b.mp4"]), method="paper", margin=0.1)
for path in folder.glob("records/*/*.h5"):
    record = read_record(path)
    found = record.proposals
    few = Proposals(found.tubes[:3], found.scores[:3], {name: rows[:3] for name, rows in found.descriptors.items()})
    write_record(path, replace(record, proposals=few), {"method": "paper"})
corrections = folder / "corrections.json"
corrections.write_text(json.dumps({"Walk/b.mp4": {"tubes": [{"boxes": [[0, 19, 14, 39, 65], [1, 20, 14, 40, 65]]}]}}))
project.pin(corrections)
project.rebuild()

# What is left holds no path of this machine, and nothing that a project can make again.
replace(Manifest.read(folder), home="", inode=0).write(folder)
with open_catalog(folder) as catalog:
    catalog.sql.execute("VACUUM")
for pattern in ("corrections.json", "graph.*", "codebook*", ".*.lock"):
    for path in folder.glob(pattern):
        path.unlink()
shutil.make_archive(Path(__file__).with_name(f"format-{FORMAT}"), "zip", folder)
shutil.rmtree(folder)
