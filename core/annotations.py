"""annotations.json, and the JSON form of its parts."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from tubegraph.core.errors import TubegraphError
from tubegraph.core.files import replacing
from tubegraph.core.records import VideoInfo
from tubegraph.core.results import Annotation, Instance
from tubegraph.core.tube import Tube

FORMAT = 1


def write_annotations(path: Path, annotations: Iterable[tuple[str, Annotation]]) -> None:
    """Replace the file, with one video a line. Only one of them need be in memory."""
    write_packed(path, ((video, annotation, packed(annotation.instances)) for video, annotation in annotations))


def write_packed(path: Path, annotations: Iterable[tuple[str, Annotation, bytes]]) -> None:
    """The same, with each video's instances given beside it as `packed` makes them."""
    with replacing(Path(path)) as temporary, temporary.open("wb") as file:
        file.write(b'{"format": %d, "videos": {' % FORMAT)
        for place, (video, annotation, tubes) in enumerate(annotations):
            facts = to_json(_facts_to_json(annotation))[:-1]
            file.write(b'%s\n%s: %s,"tubes":%s}' % (b"," if place else b"", to_json(video), facts, tubes))
        file.write(b"\n}}\n")


def read_annotations(path: Path) -> dict[str, Annotation]:
    try:
        document = from_json(Path(path).read_text(encoding="utf-8-sig"))
        if document["format"] != FORMAT:
            raise TubegraphError(f"{path} has format {document['format']!r}, and this version reads {FORMAT}")
        return {video: _annotation_from_json(entry) for video, entry in document["videos"].items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise TubegraphError(f"{path} is not a file of annotations: {error!r}") from error


def info_to_json(info: VideoInfo) -> dict[str, Any]:
    return asdict(info) | {"rate": str(info.rate), "pixel_aspect": str(info.pixel_aspect)}


def info_from_json(entry: Mapping[str, Any]) -> VideoInfo:
    kinds = {"rate": Fraction, "pixel_aspect": Fraction, "variable_rate": bool, "warnings": tuple}
    optional = {name: kind(entry[name]) for name, kind in kinds.items() if name in entry}
    return VideoInfo(entry["frames"], entry["width"], entry["height"], **optional)


def packed(instances: Iterable[Instance]) -> bytes:
    return to_json([_instance_to_json(instance) for instance in instances])


def unpacked(instances: bytes) -> tuple[Instance, ...]:
    return tuple(_instance_from_json(entry) for entry in from_json(instances))


def _instance_to_json(instance: Instance) -> dict[str, Any]:
    return {
        "label": instance.label,
        "confidence": float(instance.confidence),
        "pinned": bool(instance.pinned),
        "proposal": None if instance.proposal is None else int(instance.proposal),
        "evidence": {name: float(value) for name, value in instance.evidence.items()},
        "boxes": instance.tube.rows(),
    }


def _instance_from_json(entry: Mapping[str, Any]) -> Instance:
    return Instance(
        entry["label"],
        Tube.from_rows(entry["boxes"]),
        entry["confidence"],
        entry.get("pinned", False),
        entry.get("proposal"),
        entry.get("evidence", {}),
    )


def _facts_to_json(annotation: Annotation) -> dict[str, Any]:
    return {
        "label": next(iter(annotation.labels), None),
        "labels": annotation.labels,
        **info_to_json(annotation.info),
        "flagged": bool(annotation.flagged),
        "reviewed": bool(annotation.reviewed),
        **({"out_of_date": True} if annotation.out_of_date else {}),
        **({"suggested": annotation.suggested} if annotation.suggested else {}),
    }


def _annotation_from_json(entry: Mapping[str, Any]) -> Annotation:
    return Annotation(
        tuple(entry.get("labels", [entry["label"]])),
        info_from_json(entry),
        tuple(_instance_from_json({"label": entry["label"], **tube}) for tube in entry["tubes"]),
        entry.get("flagged", False),
        entry.get("reviewed", False),
        entry.get("out_of_date", False),
        entry.get("suggested"),
    )
