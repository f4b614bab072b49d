"""Any transformers object detector, as one torch module from pictures to people."""

import torch
from transformers import AutoImageProcessor, AutoModelForObjectDetection, logging

from tubegraph.core.errors import TubegraphError


class PersonNetwork(torch.nn.Module):  # type: ignore[misc]
    """Takes RGB pictures as batch × height × width × 3, in 0..255. Returns the fields of `detector.Look`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        logging.set_verbosity_error()
        try:
            self.model = AutoModelForObjectDetection.from_pretrained(name, trust_remote_code=False)
            processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        except OSError as error:
            raise TubegraphError(
                f"cannot get the detector {name}. Check the name and connect to the network once, "
                "or give a downloaded copy with --detector FOLDER, or use --method paper, which needs no model"
            ) from error
        except ValueError as error:
            raise TubegraphError(f"{name} is not a transformers object detector") from error
        people = [int(index) for index, label in self.model.config.id2label.items() if label.lower() == "person"]
        if not people:
            raise TubegraphError(f"the detector {name} has no class named 'person'")
        self.person = people[0]
        self.classes = self.model.config.num_labels
        mean, spread = (processor.image_mean, processor.image_std) if processor.do_normalize else ([0] * 3, [1] * 3)
        self.register_buffer("mean", 255 * torch.tensor(mean, dtype=torch.float32).view(3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor(spread, dtype=torch.float32).view(3, 1, 1))
        self.eval()

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, ...]:
        output = self.model(pixel_values=(pictures.permute(0, 3, 1, 2) - self.mean) / self.spread)
        # Detectors with an extra "nothing here" class share one probability among the classes; the others do not.
        chances = output.logits.softmax(-1) if output.logits.shape[-1] > self.classes else output.logits.sigmoid()
        centres, extents = output.pred_boxes[..., :2], output.pred_boxes[..., 2:]
        return (
            torch.cat([centres - extents / 2, centres + extents / 2], -1),
            chances[..., self.person],
            output.last_hidden_state[:, -chances.shape[1] :],
            chances[..., : self.classes].amax(1),
        )
