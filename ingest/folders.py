"""Which files and folders below a folder are videos."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from natsort import natsort_keygen, ns

from tubegraph.core.files import MANIFEST

_VIDEO = "3g2 3gp 264 265 asf avi dav divx dv f4v flv gif h264 h265 hevc ivf m2t m2ts m2v m4v mjpeg mjpg mkv mod mov"
_MORE_VIDEO = "mp4 mpe mpeg mpg mts mxf nut ogg ogm ogv qt rm rmvb tod ts vob webm wmv wtv xvid y4m"
# Sound and playlists are what a failed download leaves in place of a video, so they get a reason, not silence.
_MISTAKEN = "aac flac m3u8 m4a mp3 opus wav"
VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{_VIDEO} {_MORE_VIDEO} {_MISTAKEN}".split())
IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})

# A folder that holds one of these is a project, or output, or was set aside by its owner.
IGNORE_MARK = ".tubegraph-ignore"
_MARKS = (MANIFEST, IGNORE_MARK)
_LITTER = frozenset({"__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"})
_natural = natsort_keygen(alg=ns.IGNORECASE)


def is_video_name(name: str) -> bool:
    return name[name.rfind(".") :].lower() in VIDEO_SUFFIXES


def images_in(folder: Path) -> list[Path]:
    """A folder's images, with numbers in the order of their values: 2 before 10."""
    return sorted((path for path in _entries(folder) if path.suffix.lower() in IMAGE_SUFFIXES), key=_by_number)


def after_gaps(images: Iterable[Path]) -> list[str]:
    """The names of the images whose number is further from the one before than is usual among them."""
    numbers = [(int(found[-1]), path.name) for path in images if (found := re.findall(r"\d+", path.stem))]
    steps = [(b - a, name) for (a, _), (b, name) in pairwise(numbers) if b > a]
    usual = min((step for step, _ in steps), default=1)
    return [name for step, name in steps if step > usual]


def videos_below(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Video files and folders of images at any depth, through links. Also folders that cannot be listed.

    Images beside or above a video are its thumbnails, not another video.
    """
    real = folder.resolve()
    if real in above:
        return
    try:
        if above and any((folder / mark).exists() for mark in _MARKS):
            return
        entries = [(path, path.is_dir()) for path in sorted(_entries(folder))]
    except OSError:
        yield folder
        return
    found: list[Path] = []
    has_images = False
    for path, is_folder in entries:
        if is_folder:
            found += videos_below(path, above | {real})
        elif path.suffix.lower() in IMAGE_SUFFIXES:
            has_images = True
        elif path.suffix.lower() in VIDEO_SUFFIXES or not path.exists():  # a broken link may have been a folder
            found.append(path)
    yield from found or [folder] * has_images


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith(".") and path.name.lower() not in _LITTER]


def _by_number(path: Path) -> tuple[object, str]:
    return _natural(path.stem), path.name
