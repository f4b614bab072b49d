"""Whether the detector runs on the processor or on a GPU."""

import ctypes.util
import os
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

import psutil

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.settings import DEVICE_VARIABLE

DEVICES = "auto", "cpu", "cuda"
TORCH_HINT = "install Tubegraph with its `torch` extra, as in `uv run --extra torch tubegraph ...`"
# Allowances for a worker's CUDA context, its copy of the detector and one batch: on the card, and beside it.
CARD_BYTES, HOST_BYTES = 2 * 2**30, 2 * 2**30


class Choice(NamedTuple):
    """
    Attributes:
        device: `cpu` or `cuda`.
        notice: For the user, if the machine seems to have a GPU that goes unused.
    """

    device: str
    notice: str = ""


def choose(device: str | None = None) -> Choice:
    """Without a `device`, the environment names it. That is how it reaches the workers."""
    device = device or os.environ.get(DEVICE_VARIABLE) or "auto"
    if device not in DEVICES:
        raise UsageError(
            f"The device (--device or {DEVICE_VARIABLE}) must be one of {', '.join(DEVICES)}, not {device!r}"
        )
    # Importing torch costs seconds and hundreds of megabytes, so first see whether there is a driver at all.
    if device == "cpu" or (device == "auto" and not _has_driver()):
        return Choice("cpu")
    if not (obstacle := _obstacle()):
        return Choice("cuda")
    if device == "cuda":
        raise TubegraphError(f"Cannot use the GPU: {obstacle}")
    return Choice("cpu", f"The detector runs on the processor, not the GPU: {obstacle}")


def most_workers(device: str | None = None) -> int | None:
    """How many workers fit on the GPU, if it is used."""
    if choose(device).device == "cpu":
        return None
    import torch

    free, _total = torch.cuda.mem_get_info()
    return int(max(1, min(free // CARD_BYTES, psutil.virtual_memory().available // HOST_BYTES)))


def has_torch() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def failure(error: RuntimeError) -> TubegraphError:
    advice = "Use fewer --workers, or" if _out_of_memory(error) else "To do without it, use"
    return TubegraphError(f"The GPU failed: {_reason(error)}. {advice} --device cpu")


@cache
def _has_driver() -> bool:
    return bool(ctypes.util.find_library("cuda") or ctypes.util.find_library("nvcuda"))


@cache
def _obstacle() -> str:
    """Why the GPU cannot be used. torch calls a card available even if it has no code for it, so this tries it."""
    if not has_torch():
        return TORCH_HINT
    import torch

    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no card that it can use with this driver"
    try:
        ones = torch.ones(1, 1, 3, 3, device="cuda")
        (torch.nn.functional.conv2d(ones, ones) @ ones[..., :1, :]).cpu()
    except RuntimeError as error:
        # A full card is no reason for one worker to give other results than the rest.
        if _out_of_memory(error):
            raise failure(error) from error
        return f"torch {torch.__version__} does not support this card ({_reason(error)})"
    return ""


def _out_of_memory(error: RuntimeError) -> bool:
    return "out of memory" in str(error) or "ALLOC_FAILED" in str(error)


def _reason(error: RuntimeError) -> str:
    return str(error).partition("\n")[0].rstrip(".")
