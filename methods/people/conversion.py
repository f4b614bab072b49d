"""Converts a detector for OpenVINO. It runs as a process of its own, which gives its memory back."""

import json
import logging
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import TubegraphError
from tubegraph.methods.people import devices
from tubegraph.methods.people.detr import FEED_FORWARD, Detr
from tubegraph.methods.people.models import CLASSES, MODEL
from tubegraph.methods.people.runtime import openvino

CALIBRATION_PICTURES = 16
LEAST_LIKENESS = 0.9  # the correlation that a backbone's features in eight bits must keep with the exact ones
ATTENTION = frozenset(("MatMul", "ScaledDotProductAttention"))


def convert(name: str, folder: Path, integers: bool) -> None:
    model, classes = _built(name) or _exported(name)
    (folder / CLASSES).write_text(json.dumps(classes), encoding="utf-8")
    openvino.save_model(_quantised(model) if integers else model, folder / MODEL, compress_to_fp16=False)


def _built(name: str) -> tuple[Any, Sequence[str]] | None:
    detr = Detr.read(name)
    return (detr.model(), detr.classes) if detr else None


def _exported(name: str) -> tuple[Any, Sequence[str]]:
    if not devices.has_torch():
        raise TubegraphError(f"To use the detector {name}, {devices.TORCH_HINT}")
    import torch

    from tubegraph.methods.people.network import Network

    network = Network(name)
    shape = [1, *network.size[::-1], 3]
    model = openvino.convert_model(torch.export.export(network, (torch.zeros(shape),)))
    model.reshape(shape)
    return model, network.classes


def _quantised(model: Any) -> Any:
    """Eight bits for the backbone and DETR's feed-forward layers, if they bear that. In attention, they move boxes."""
    if not (inner := _inner_backbone(model)):
        return model
    import nncf
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    logging.getLogger("nncf").setLevel(logging.ERROR)
    names = (op.get_friendly_name() for op in model.get_ordered_ops())
    others = [name for name in names if name not in inner and not name.endswith(FEED_FORWARD)]
    rng, (_, height, width, _) = np.random.default_rng(0), model.input().shape
    quantised = nncf.quantize(
        model.clone(),
        nncf.Dataset([_collage(rng, width, height) for _ in range(CALIBRATION_PICTURES)]),
        subset_size=CALIBRATION_PICTURES,
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.Scope(names=others, validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.ENABLE,
            activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX,
        ),
    )
    unseen = _collage(rng, width, height)
    gists = [openvino.compile_model(each, "CPU")(unseen).to_tuple()[-1].ravel() for each in (model, quantised)]
    return quantised if np.corrcoef(gists)[0, 1] > LEAST_LIKENESS else model


def _inner_backbone(model: Any) -> set[str]:
    """The names of the operations after the first convolution that feed another, up to the first attention."""
    first, *others = (op for op in model.get_ordered_ops() if op.get_type_name() == "Convolution")
    inner = set().union(*(before for before in map(_before, others) if ATTENTION.isdisjoint(before.values())))
    return inner - {first.get_friendly_name(), *_before(first)}


def _before(last: Any) -> dict[str, str]:
    """The type of each operation that feeds this one, by its name."""
    types, waiting = {}, [last]
    while waiting:
        for value in waiting.pop().input_values():
            if (op := value.get_node()).get_friendly_name() not in types:
                types[op.get_friendly_name()] = op.get_type_name()
                waiting.append(op)
    return types


def _collage(rng: np.random.Generator, width: int, height: int) -> Floats:
    """Cuttings of scikit-learn's sample photographs. The user's videos would tie results to which came first."""
    from sklearn.datasets import load_sample_images

    photographs = load_sample_images().images
    collage = np.empty((height, width, 3), np.float32)
    mask = np.ones((height, width), np.uint8)
    for _ in range(6):
        photograph = photographs[rng.integers(len(photographs))]
        side = rng.integers(90, min(photograph.shape[:2]))
        top, left = rng.integers(np.array(photograph.shape[:2]) - side)
        cutting = cv2.resize(photograph[top : top + side, left : left + side], (width, height))
        collage[mask > 0] = cutting[mask > 0][:, rng.permutation(3)]
        mask[:] = 0
        centre, radii = rng.integers([width, height]).tolist(), rng.integers([10, 30], [50, 100]).tolist()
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
