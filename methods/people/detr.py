"""The default detector, DETR on a ResNet, built for OpenVINO straight from its weights.

It computes what `network.Network` does, so that only a GPU or another detector needs torch's six gigabytes.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file

from tubegraph.core.arrays import Floats
from tubegraph.methods.people import codes, hub
from tubegraph.methods.people.runtime import openvino, operations

Node = Any

DESIGN = {"model_type": "detr", "position_embedding_type": "sine", "activation_function": "relu", "dilation": False}
RESNETS = {"resnet50": (3, 4, 6, 3), "resnet101": (3, 4, 23, 3)}  # the blocks in each stage
RESNET = "model.backbone.conv_encoder.model"
FEED_FORWARD = (".fc1", ".fc2")  # how the names of those layers end
EPSILON = 1e-5


@dataclass(frozen=True)
class Detr:
    config: Mapping[str, Any]
    preprocessing: Mapping[str, Any]
    weights: Mapping[str, Floats]

    @classmethod
    def read(cls, name: str) -> Self | None:
        """None if the detector is of another design, or is stored in another way."""
        if not (config_file := hub.file(name, "config.json")):
            raise hub.unavailable(name)
        config = json.loads(config_file.read_bytes())
        if config.get("backbone") not in RESNETS or not DESIGN.items() <= config.items():
            return None
        preprocessing, weights = hub.file(name, "preprocessor_config.json"), hub.file(name, "model.safetensors")
        if not (preprocessing and weights):
            return None
        detr = cls(config, json.loads(preprocessing.read_bytes()), load_file(weights))
        first = detr.weights.get(f"{RESNET}.conv1.weight")
        return detr if first is not None and first.dtype == np.float32 and detr.preprocessing["do_normalize"] else None

    @property
    def classes(self) -> list[str]:
        names = self.config["id2label"]
        return [names[str(number)] for number in range(len(names))]

    def model(self) -> Any:
        """From an RGB picture as 1 × height × width × 3, in 0..255, to the fields of `detector.Detections`."""
        picture = operations.parameter([1, *codes.DETR_SIZE[::-1], 3], np.float32)
        mean, spread = (255 * _channels(self.preprocessing[key]) for key in ("image_mean", "image_std"))
        *_, middle, last = self._resnet((operations.transpose(picture, [0, 3, 1, 2]) - mean) / spread)
        states = self._transformer(last)
        chances = operations.softmax(self._linear(states, "class_labels_classifier"), 2)
        hidden = states
        for layer in range(2):
            hidden = operations.relu(self._linear(hidden, f"bbox_predictor.layers.{layer}"))
        places = operations.sigmoid(self._linear(hidden, "bbox_predictor.layers.2"))
        centres, extents = operations.split(places, 2, 2).outputs()
        reach = operations.multiply(extents, np.float32(0.5))
        outputs = [
            operations.concat([operations.subtract(centres, reach), operations.add(centres, reach)], 2),
            operations.slice(chances, [0], [len(self.classes)], [1], [2]),
            states,
            _grid(middle, codes.PART_FEATURES),
            _grid(last, codes.GIST_FEATURES),
        ]
        return openvino.Model(outputs, [picture])

    def _resnet(self, picture: Node) -> list[Node]:
        """The feature map after each stage."""
        maps = operations.relu(self._convolution(picture, f"{RESNET}.conv1", f"{RESNET}.bn1", 2))
        maps = operations.max_pool(maps, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)
        stages = []
        for stage, blocks in enumerate(RESNETS[self.config["backbone"]], 1):
            for block in range(blocks):
                path, inner = f"{RESNET}.layer{stage}.{block}", maps
                stride = 2 if stage > 1 and block == 0 else 1
                inner = operations.relu(self._convolution(inner, f"{path}.conv1", f"{path}.bn1"))
                inner = operations.relu(self._convolution(inner, f"{path}.conv2", f"{path}.bn2", stride))
                inner = self._convolution(inner, f"{path}.conv3", f"{path}.bn3")
                if block == 0:
                    maps = self._convolution(maps, f"{path}.downsample.0", f"{path}.downsample.1", stride)
                maps = operations.relu(inner + maps)
            stages.append(maps)
        return stages

    def _convolution(self, maps: Node, path: str, norm: str, stride: int = 1) -> Node:
        """With the batch normalisation that follows it folded in."""
        weights = self.weights
        scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + EPSILON)
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
        return _convolved(maps, weights[f"{path}.weight"] * scale[:, None, None, None], bias, stride)

    def _transformer(self, maps: Node) -> Node:
        """From the last feature map to a state for each guess."""
        kernel, bias = (self.weights[f"model.input_projection.{part}"] for part in ("weight", "bias"))
        maps = _convolved(maps, kernel, bias)
        _, features, rows, columns = maps.shape
        cells = operations.transpose(operations.reshape(maps, [1, features, -1], False), [0, 2, 1])
        places = codes.position_code(features, rows, columns).reshape(1, features, -1).transpose(0, 2, 1).copy()
        heads = self.config["encoder_attention_heads"]
        for layer in range(self.config["encoder_layers"]):
            path, placed = f"model.encoder.layers.{layer}", cells + places
            cells = self._feed_forward(self._attend(cells, placed, placed, cells, f"{path}.self_attn", heads), path)
        queries = self.weights["model.query_position_embeddings.weight"][None]
        states, placed = operations.constant(np.zeros_like(queries)), cells + places
        heads = self.config["decoder_attention_heads"]
        for layer in range(self.config["decoder_layers"]):
            path, asking = f"model.decoder.layers.{layer}", states + queries
            states = self._attend(states, asking, asking, states, f"{path}.self_attn", heads)
            states = self._attend(states, states + queries, placed, cells, f"{path}.encoder_attn", heads)
            states = self._feed_forward(states, path)
        return self._normalised(states, "model.decoder.layernorm")

    def _attend(self, states: Node, queries: Node, keys: Node, values: Node, path: str, heads: int) -> Node:
        def by_head(rows: Node, part: str) -> Node:
            split = operations.reshape(self._linear(rows, f"{path}.{part}_proj"), [0, 0, heads, -1], True)
            return operations.transpose(split, [0, 2, 1, 3])

        found = operations.scaled_dot_product_attention(by_head(queries, "q"), by_head(keys, "k"), by_head(values, "v"))
        joined = operations.reshape(operations.transpose(found, [0, 2, 1, 3]), [0, 0, -1], True)
        return self._normalised(states + self._linear(joined, f"{path}.out_proj"), f"{path}_layer_norm")

    def _feed_forward(self, states: Node, path: str) -> Node:
        hidden = operations.relu(self._linear(states, f"{path}.fc1"))
        return self._normalised(states + self._linear(hidden, f"{path}.fc2"), f"{path}.final_layer_norm")

    def _linear(self, rows: Node, path: str) -> Node:
        product = operations.matmul(rows, self.weights[f"{path}.weight"], False, True, name=path)
        return product + self.weights[f"{path}.bias"][None, None]

    def _normalised(self, rows: Node, path: str) -> Node:
        scale, bias = (self.weights[f"{path}.{part}"][None, None] for part in ("weight", "bias"))
        return operations.mvn(rows, [2], True, EPSILON, "inside_sqrt") * scale + bias


def _convolved(maps: Node, kernel: Floats, bias: Floats, stride: int = 1) -> Node:
    padding = [kernel.shape[-1] // 2] * 2
    return operations.convolution(maps, kernel, [stride] * 2, padding, padding, [1, 1]) + _channels(bias)


def _grid(maps: Node, features: int) -> Node:
    cells = operations.transpose(operations.sqrt(maps), [0, 2, 3, 1])
    return operations.matmul(cells, codes.projection(maps.shape[1], features), False, False)


def _channels(values: Floats) -> Floats:
    return np.array(values, np.float32).reshape(1, -1, 1, 1)
