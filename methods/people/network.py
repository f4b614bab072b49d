"""Any transformers object detector, as one torch module from pictures to boxes and features."""

import math
import os

import numpy as np
import torch

from tubegraph.core.errors import TubegraphError

PART_FEATURES, GIST_FEATURES = 64, 256
FIRST_CELL = 0.082  # where DETR takes its first row and column of features to lie, in 0..1 of a small picture


class Network(torch.nn.Module):  # type: ignore[misc]
    """Takes RGB pictures as batch × height × width × 3, in 0..255. Returns the fields of `detector.Detections`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        # The hub's client reads these when it is imported.
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        from transformers import AutoImageProcessor, AutoModelForObjectDetection, logging

        logging.set_verbosity_error()
        try:
            self.model = AutoModelForObjectDetection.from_pretrained(name, trust_remote_code=False)
            processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        except OSError as error:
            raise TubegraphError(
                f"Cannot get the detector {name}. Check the name and connect to the network once, "
                "or give a downloaded copy with --detector FOLDER, or use --method paper, which needs no model"
            ) from error
        except ValueError as error:
            raise TubegraphError(f"{name} is not a transformers object detector") from error
        if self.model.config.model_type == "detr" and self.model.config.position_embedding_type == "sine":
            self.model.model.position_embedding = _SmallPositions(self.model.config.d_model // 2)
        self.classes = tuple(self.model.config.id2label[number] for number in range(self.model.config.num_labels))
        self._maps: list[torch.Tensor] = []
        stages = [module for path, module in self.model.named_modules() if path.endswith(("layer3", "layer4"))]
        for stage in stages:
            stage.register_forward_hook(lambda _module, _given, output: self._maps.append(output))
        self.register_buffer("to_parts", _projection(1024, PART_FEATURES))
        self.register_buffer("to_gist", _projection(2048, GIST_FEATURES))
        mean, spread = (processor.image_mean, processor.image_std) if processor.do_normalize else ([0] * 3, [1] * 3)
        self.register_buffer("mean", 255 * torch.tensor(mean, dtype=torch.float32).view(3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor(spread, dtype=torch.float32).view(3, 1, 1))
        self.eval()

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, ...]:
        output = self.model(pixel_values=(pictures.permute(0, 3, 1, 2) - self.mean) / self.spread)
        # Detectors with an extra "nothing here" class share one probability among the classes; the others do not.
        chances = output.logits.softmax(-1) if output.logits.shape[-1] > len(self.classes) else output.logits.sigmoid()
        centres, extents = output.pred_boxes[..., :2], output.pred_boxes[..., 2:]
        gist, parts = (self._maps.pop().sqrt().permute(0, 2, 3, 1) for _ in range(2))
        return (
            torch.cat([centres - extents / 2, centres + extents / 2], -1),
            chances[..., : len(self.classes)],
            output.last_hidden_state[:, -chances.shape[1] :],
            parts @ self.to_parts,
            gist @ self.to_gist,
        )


def _projection(channels: int, features: int) -> torch.Tensor:
    """Random directions keep the angles between features, and need no data. They are the same on every machine."""
    signs = np.random.RandomState(0).randint(2, size=(channels, features)) * 2.0 - 1
    # Each sums to zero, which takes out what all channels have in common.
    return torch.tensor((signs - signs.mean(0)) / math.sqrt(channels), dtype=torch.float32)


class _SmallPositions(torch.nn.Module):  # type: ignore[misc]
    """DETR's position code, for pictures a third of the size that it was trained on.

    Its own code puts cell i of n at (i + 1) / n. With few cells that is too far down and right, and boxes lose heads.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("rates", 2 * math.pi / 10000 ** (torch.arange(0, features, 2) / features))

    def forward(self, shape: torch.Size, **_: object) -> torch.Tensor:
        batch, _channels, height, width = shape
        rows, columns = self._code(height)[:, :, None], self._code(width)[:, None, :]
        code = torch.cat([rows.expand(-1, -1, width), columns.expand(-1, height, -1)])
        return code.expand(batch, -1, -1, -1)

    def _code(self, cells: int) -> torch.Tensor:
        places = FIRST_CELL + (1 - FIRST_CELL) * torch.arange(cells, device=self.rates.device) / (cells - 1)
        angles = self.rates[:, None] * places
        return torch.stack([angles.sin(), angles.cos()], 1).flatten(0, 1)
