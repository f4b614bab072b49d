"""The choice between processor and GPU, with a card that is only pretended."""

import numpy as np
import pytest
from tools import tool

from tubegraph import TubegraphError
from tubegraph.core.errors import UsageError
from tubegraph.methods.people import detector, devices, models

UNSUPPORTED = "CUDA error: no kernel image is available for execution on the device\nCompile with TORCH_USE_CUDA_DSA"
FULL = "CUDA error: out of memory"


@pytest.fixture(autouse=True)
def driver(monkeypatch, tmp_path):
    """A machine with a driver, whose detector is converted already."""
    (tmp_path / models.CLASSES).write_text('["person"]')
    monkeypatch.setattr(models, "converted", lambda *_: tmp_path / models.MODEL)
    monkeypatch.setattr(devices, "_has_driver", lambda: True)
    monkeypatch.setattr(devices, "_obstacle", devices._obstacle.__wrapped__)
    monkeypatch.delenv("TUBEGRAPH_DEVICE", raising=False)


@pytest.fixture
def card(monkeypatch):
    """Puts in a card, which fails with the given message or works."""
    torch = tool("torch", "--extra torch")

    def insert(fault=None):
        def ones(*shape, device):
            if fault:
                raise RuntimeError(fault)
            return torch.full(shape, 1.0)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch, "ones", ones)
        return torch

    return insert


def test_an_unsupported_card_leaves_the_work_to_the_processor_and_says_so(card, caplog):
    card(UNSUPPORTED)
    assert detector.fetch("any", "auto") == ["person"]
    assert "on the processor" in caplog.text and "no kernel image" in caplog.text and "memory" not in caplog.text
    assert devices.most_workers() is None
    with pytest.raises(TubegraphError, match="does not support this card"):
        detector.load("any", "auto", "cuda")


def test_a_card_without_torch_gets_a_hint(monkeypatch, caplog):
    monkeypatch.setattr(devices, "has_torch", lambda: False)
    detector.fetch("any", "auto", "cpu")
    assert not caplog.text
    detector.fetch("any", "auto")
    assert "--extra torch" in caplog.text


def test_a_full_card_stops_the_run(card):
    card(FULL)
    with pytest.raises(TubegraphError, match="fewer --workers"):
        devices.choose()


def test_the_environment_names_the_device_unless_one_is_given(card, monkeypatch):
    card()
    assert devices.choose() == ("cuda", "")
    monkeypatch.setenv("TUBEGRAPH_DEVICE", "cpu")
    assert (devices.choose(), devices.choose("auto")) == (("cpu", ""), ("cuda", ""))
    with pytest.raises(UsageError, match="auto, cpu, cuda"):
        devices.choose("gpu")


@pytest.mark.parametrize(("free", "workers"), [(0.5, 1), (3.5, 3)])
def test_workers_are_as_many_as_the_card_has_room_for(free, workers, card, monkeypatch):
    monkeypatch.setattr(devices, "HOST_BYTES", 1)
    monkeypatch.setattr(card().cuda, "mem_get_info", lambda: (free * devices.CARD_BYTES, 80 * 2**30))
    assert devices.most_workers() == workers


def test_an_error_that_shows_only_when_results_are_fetched_stops_the_run(monkeypatch):
    torch = tool("torch", "--extra torch")
    from tubegraph.methods.people import network

    class Late(torch.Tensor):
        def cpu(self):
            raise RuntimeError("CUDA error: an illegal memory access was encountered")

    class Network(torch.nn.Module):
        classes, size = ["person"], (4, 4)

        def forward(self, pictures):
            return [pictures.as_subclass(Late)] * 5

    monkeypatch.setattr(network, "Network", lambda _: Network())
    with pytest.raises(TubegraphError, match=r"GPU failed: CUDA error: an illegal.* To do without it"):
        detector.TorchDetector("any", "f32", "cpu")([np.zeros((4, 4, 3), np.uint8)])
