"""The files of a project's folder, and the one that makes it a project: its format, its identity and its settings."""

import json
import uuid
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from tubegraph.core.errors import DamagedProject, TubegraphError, UsageError
from tubegraph.core.files import MANIFEST, write_whole
from tubegraph.core.settings import Settings

FORMAT = 2
ANNOTATIONS = "annotations.json"
BACKUP = "catalog-backup.json"
GRAPH = "graph.lbug"
PINS = "pins.json"
RECORDS = "records"
SHOTS = "shots.npz"


@dataclass(frozen=True)
class Manifest:
    """
    Attributes:
        id: Marks the project's nodes in a shared Neo4j.
        home: The path of the folder that `id` belongs to. With `inode` it tells a moved folder from a copy.
    """

    id: str = ""
    home: str = ""
    inode: int = 0
    settings: Settings = field(default_factory=Settings)
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if not is_project(folder):
            raise UsageError(f"There is no project at {folder}; start one with `tubegraph annotate VIDEOS`")
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise TubegraphError(
                    f"{folder} was written by a newer Tubegraph (format {stored['format']}, and this one reads "
                    f"{FORMAT}); upgrade to open it"
                )
            return cls.from_json(stored)
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            remedy = "`tubegraph solve` restores it" if (folder / BACKUP).exists() else f"mend it by hand ({error!r})"
            raise DamagedProject(f"{path} is missing or damaged; {remedy}") from error

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        return cls(stored["id"], stored["home"], stored["inode"], Settings(**stored["settings"]), stored["format"])

    def write(self, folder: Path) -> None:
        write_whole(folder / MANIFEST, json.dumps(asdict(self), indent=2) + "\n")

    def belongs_to(self, folder: Path) -> bool:
        """False in a copy. In doubt it is false too, which costs a new graph and never the original's."""
        if self.inode != folder.stat().st_ino:
            return False
        return self.home == str(folder.resolve()) or not is_project(Path(self.home))

    def settled_in(self, folder: Path) -> Self:
        """The manifest of this folder, in today's format: a new or copied project gets an id of its own."""
        identity = self.id if self.belongs_to(folder) else uuid.uuid4().hex
        return replace(self, id=identity, home=str(folder.resolve()), inode=folder.stat().st_ino, format=FORMAT)


def is_project(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or (folder / BACKUP).is_file()


def settings_of(folder: Path) -> Settings:
    """The remembered settings, or the defaults where there is no project yet."""
    return Manifest.read(folder).settings if is_project(folder) else Settings()


def record_path(folder: Path, name: str) -> Path:
    return folder.joinpath(RECORDS, name[:2], f"{name}.h5")
