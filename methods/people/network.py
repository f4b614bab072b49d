"""A transformers object detector, as one torch module from pictures to boxes and features."""

from typing import Any

import torch

from tubegraph.core.errors import TubegraphError
from tubegraph.methods.people import codes, hub


class Network(torch.nn.Module):  # type: ignore[misc]
    """Takes RGB pictures as batch × height × width × 3, in 0..255. Returns the fields of `detector.Detections`.

    Attributes:
        size: The width and height that the pictures must have.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        from transformers import AutoImageProcessor, AutoModelForObjectDetection, logging

        logging.set_verbosity_error()
        try:
            self.model = AutoModelForObjectDetection.from_pretrained(name, trust_remote_code=False, dtype=torch.float32)
            processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        except OSError as error:
            raise hub.unavailable(name) from error
        except ValueError as error:
            raise TubegraphError(f"{name} is not a transformers object detector") from error
        config = self.model.config
        self.classes = tuple(config.id2label[number] for number in range(config.num_labels))
        if config.model_type == "detr" and config.position_embedding_type == "sine":
            self.model.model.position_embedding = _SmallPositions(config.d_model)
            self.size = codes.DETR_SIZE
        else:
            self.size = _trained_size(config, processor.size)
        self._inner: list[Any] = []
        _source_of_features(self.model, name).register_forward_hook(lambda *call: self._inner.append(call[-1]))
        mean, spread = (processor.image_mean, processor.image_std) if processor.do_normalize else ([0] * 3, [1] * 3)
        self.register_buffer("mean", 255 * torch.tensor(mean, dtype=torch.float32).view(3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor(spread, dtype=torch.float32).view(3, 1, 1))
        self.eval()

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, ...]:
        output = self.model(pixel_values=(pictures.permute(0, 3, 1, 2) - self.mean) / self.spread)
        # Detectors with an extra "nothing here" class share one probability among the classes; the others do not.
        chances = output.logits.softmax(-1) if output.logits.shape[-1] > len(self.classes) else output.logits.sigmoid()
        centres, extents = output.pred_boxes[..., :2], output.pred_boxes[..., 2:]
        middle, last = self._feature_maps(self._inner.pop(), output)
        if last.shape[2:] == middle.shape[2:]:
            last = torch.nn.functional.avg_pool2d(last, 2)
        return (
            torch.cat([centres - extents / 2, centres + extents / 2], -1),
            chances[..., : len(self.classes)],
            output.last_hidden_state[:, -chances.shape[1] :],
            _grid(middle, codes.PART_FEATURES),
            _grid(last, codes.GIST_FEATURES),
        )

    def _feature_maps(self, inner: Any, output: Any) -> list[torch.Tensor]:
        """A middle one and the last, as batch × features × rows × columns."""
        if self.model.config.model_type != "yolos":
            maps = getattr(inner, "feature_maps", inner)
            return [maps[-2:][0], maps[-1]]
        columns, rows = (side // self.model.config.patch_size for side in self.size)
        # The patches' tokens lie between the class token and those of the guesses.
        patches = (tokens[:, 1 : 1 + rows * columns] for tokens in (inner, output.last_hidden_state))
        return [tokens.transpose(1, 2).unflatten(2, (rows, columns)) for tokens in patches]


def _source_of_features(model: Any, name: str) -> torch.nn.Module:
    """The backbone; or for YOLOS, which has none, its middle layer."""
    if model.config.model_type == "yolos":
        return model.vit.encoder.layer[(model.config.num_hidden_layers - 1) // 2]
    for module in model.modules():
        if type(module).__name__.endswith("ConvEncoder"):
            return next(module.children())
    raise TubegraphError(f"{name} is a {model.config.model_type} detector; use one of the DETR family, or YOLOS")


def _trained_size(config: Any, stated: Any) -> tuple[int, int]:
    """The width and height that the detector's own preprocessing would give a picture of about the usual shape."""
    height = stated.get("height") or stated.get("shortest_edge") or stated["max_height"]
    if config.model_type == "rf_detr":
        # It mixes up the rows and columns of its windows unless the picture is square.
        backbone = config.backbone_config
        side = stated.get("height") or backbone.image_size
        side -= side % (backbone.patch_size * backbone.num_windows)
        return side, side
    return stated.get("width") or stated.get("max_width") or 32 * round(height * 5 / 4 / 32), height


def _grid(maps: torch.Tensor, features: int) -> torch.Tensor:
    """The root keeps a few strong channels from drowning the rest."""
    cells = (maps.sign() * maps.abs().sqrt()).permute(0, 2, 3, 1)
    return cells @ torch.tensor(codes.projection(maps.shape[1], features), device=maps.device)


class _SmallPositions(torch.nn.Module):  # type: ignore[misc]
    """Stands in for DETR's own position code."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.features = features

    def forward(self, shape: torch.Size, device: torch.device, **_: object) -> torch.Tensor:
        batch, _channels, rows, columns = shape
        return torch.tensor(codes.position_code(self.features, rows, columns), device=device).expand(batch, -1, -1, -1)
