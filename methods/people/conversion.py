"""Converts a detector for OpenVINO. It runs as a process of its own, which gives torch's memory back."""

import json
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import TubegraphError
from tubegraph.methods.people.models import CLASSES, HEIGHT, MODEL, WIDTH
from tubegraph.methods.people.runtime import openvino

CALIBRATION_PICTURES = 16


def convert(name: str, folder: Path, integers: bool) -> None:
    from tubegraph.methods.people.network import Network

    network = Network(name)
    model = _export(network)
    (folder / CLASSES).write_text(json.dumps(network.classes), encoding="utf-8")
    openvino.save_model(_quantise(model) if integers else model, folder / MODEL, compress_to_fp16=False)


def _export(network: Any) -> Any:
    import torch

    model = openvino.convert_model(torch.export.export(network, (torch.zeros(1, HEIGHT, WIDTH, 3),)))
    model.reshape([1, HEIGHT, WIDTH, 3])
    return model


def _quantise(model: Any) -> Any:
    """Eight bits for the inner convolutions. Attention in eight bits is no faster, and moves the boxes."""
    import nncf
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    nncf.set_log_level(logging.ERROR)
    first, *_, last = (op for op in model.get_ordered_ops() if op.get_type_name() == "Convolution")
    inner = (_before(last) - _before(first)) - {first.get_friendly_name()}
    others = [op.get_friendly_name() for op in model.get_ordered_ops() if op.get_friendly_name() not in inner]
    rng = np.random.default_rng(0)
    return nncf.quantize(
        model,
        nncf.Dataset([_collage(rng) for _ in range(CALIBRATION_PICTURES)]),
        subset_size=CALIBRATION_PICTURES,
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.IgnoredScope(names=others, validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.ENABLE,
            activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX,
        ),
    )


def _before(last: Any) -> set[str]:
    """The names of all operations that feed this one."""
    names, waiting = set(), [last]
    while waiting:
        for value in waiting.pop().input_values():
            if (name := value.get_node().get_friendly_name()) not in names:
                names.add(name)
                waiting.append(value.get_node())
    return names


def _collage(rng: np.random.Generator) -> Floats:
    """Cuttings of scikit-learn's sample photographs. The user's videos would tie results to which came first."""
    from sklearn.datasets import load_sample_images

    photographs = load_sample_images().images
    collage = np.empty((HEIGHT, WIDTH, 3), np.float32)
    mask = np.ones((HEIGHT, WIDTH), np.uint8)
    for _ in range(6):
        photograph = photographs[rng.integers(len(photographs))]
        side = rng.integers(90, min(photograph.shape[:2]))
        top, left = rng.integers(np.array(photograph.shape[:2]) - side)
        cutting = cv2.resize(photograph[top : top + side, left : left + side], (WIDTH, HEIGHT))
        collage[mask > 0] = cutting[mask > 0][:, rng.permutation(3)]
        mask[:] = 0
        centre, radii = rng.integers([WIDTH, HEIGHT]).tolist(), rng.integers([10, 30], [50, 100]).tolist()
        cv2.ellipse(mask, centre, radii, rng.uniform(-40, 40), 0, 360, (1,), cv2.FILLED)
    return collage[None]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    target = Path(sys.argv[2])
    try:
        convert(sys.argv[1], target, sys.argv[3] == "int8")
    except TubegraphError as error:
        (target / "failure").write_text(str(error), encoding="utf-8")
        sys.exit(1)
