"""Runs the detector: with OpenVINO on a processor core, or with torch on a GPU."""

import json
import logging
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from tubegraph.core.arrays import Floats, Pixels
from tubegraph.core.errors import TubegraphError
from tubegraph.methods.people import devices, models

_log = logging.getLogger(__name__)


class Detections(NamedTuple):
    """What the detector makes of one picture, with a row for each of its guesses.

    Attributes:
        boxes: In 0..1 of the picture.
        chances: That the box holds each of the detector's classes.
        states: The detector's own features for the box.
        parts: A grid of features over the picture, from the middle of the network, which tell a body's pose.
        gist: A coarser grid from its end, which tells what kind of thing is there.
    """

    boxes: Floats
    chances: Floats
    states: Floats
    parts: Floats
    gist: Floats


class Detector(Protocol):
    batch: int
    """How many pictures it likes to get at once."""
    size: tuple[int, int]
    """Their width and height."""
    classes: Sequence[str]

    def __call__(self, pictures: Sequence[Pixels]) -> list[Detections]: ...


class CoreDetector:
    """On one core."""

    batch = 1

    def __init__(self, name: str, precision: str) -> None:
        from tubegraph.methods.people.runtime import openvino

        # With pinning, every worker would be tied to the same first core.
        options: dict[str, object] = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        if precision == "f32":
            options["INFERENCE_PRECISION_HINT"] = "f32"
        file = _model_file(name, precision)
        self.classes: Sequence[str] = json.loads(file.with_name(models.CLASSES).read_bytes())
        try:
            self._model = openvino.Core().compile_model(file, "CPU", options)
        except RuntimeError as error:
            raise TubegraphError(f"The converted detector does not load. Delete {file.parent} and run again") from error
        _, height, width, _ = self._model.input().shape
        self.size: tuple[int, int] = width, height

    def __call__(self, pictures: Sequence[Pixels]) -> list[Detections]:
        results = (self._model(picture[None].astype(np.float32)) for picture in pictures)
        return [Detections(*(output[0] for output in result.to_tuple())) for result in results]


class TorchDetector:
    """In batches on a torch device. Several workers share a GPU, so it is fed while each of them decodes."""

    batch = 16

    def __init__(self, name: str, precision: str, device: str) -> None:
        from tubegraph.methods.people.network import Network

        self._network = Network(name)
        self.classes: Sequence[str] = self._network.classes
        self.size: tuple[int, int] = self._network.size
        self._device = device
        self._half = precision != "f32"

    def __call__(self, pictures: Sequence[Pixels]) -> list[Detections]:
        import torch

        try:
            network = self._network.to(self._device)
            with torch.inference_mode(), torch.autocast(self._device, torch.float16, enabled=self._half):
                outputs = network(torch.from_numpy(np.stack(pictures)).to(self._device).float())
                # A GPU reports its errors late, when the results are fetched.
                fields = [output.float().cpu().numpy() for output in outputs]
        except RuntimeError as error:
            # Not this video's fault, so it must stop the run rather than skip the file.
            raise devices.failure(error) from error
        return [Detections(*found) for found in zip(*fields, strict=True)]


class Copies:
    """A detector that several threads can call at once. Each call gets a copy that no other is using."""

    def __init__(self, make: Callable[[], Detector]) -> None:
        self._make, self._idle = make, [first := make()]
        self.batch, self.size, self.classes = first.batch, first.size, first.classes

    def __call__(self, pictures: Sequence[Pixels]) -> list[Detections]:
        try:
            detector = self._idle.pop()
        except IndexError:
            detector = self._make()
        found = detector(pictures)
        self._idle.append(detector)
        return found


def fetch(name: str, precision: str, device: str | None = None) -> Sequence[str]:
    """Download and convert the detector now, so that a failure comes once, before long work. Returns its classes."""
    choice = devices.choose(device)
    if choice.notice:
        _log.warning(choice.notice)
    if choice.device == "cuda":
        return TorchDetector(name, precision, choice.device).classes
    return json.loads(_model_file(name, precision).with_name(models.CLASSES).read_bytes())


def load(name: str, precision: str, device: str | None = None) -> Detector:
    """The same one throughout a process. `device` is one of `devices.DEVICES`; by default the environment names it."""
    return _loaded(name, precision, devices.choose(device).device)


@cache
def _loaded(name: str, precision: str, device: str) -> Detector:
    return Copies(lambda: CoreDetector(name, precision) if device == "cpu" else TorchDetector(name, precision, device))


def _model_file(name: str, precision: str) -> Path:
    """Convolutions are fastest in eight bits. OpenVINO runs the rest in 16 where the processor can."""
    return models.converted(name, "float" if precision == "f32" else "int8")
