"""Each family of detectors, tiny and with random weights, converted against unconverted."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from tools import tool

from tubegraph import TubegraphError
from tubegraph.methods.people import codes, conversion, detector, models
from tubegraph.methods.people.runtime import openvino, operations

torch = tool("torch", "--extra torch")
transformers = tool("transformers", "--extra torch")

GUESSES, FEATURES = 6, 32
COMMON = {"id2label": {0: "dog", 1: "person", 2: "kite"}}
DECODER = {"d_model": FEATURES, "decoder_layers": 2, "decoder_ffn_dim": 32, "num_queries": GUESSES, **COMMON}
STAGES = {"out_features": ["stage2", "stage3", "stage4"]}
RESNET = {"embedding_size": 16, "hidden_sizes": [16, 32, 48, 64], "depths": [1] * 4, "layer_type": "basic", **STAGES}
HYBRID = {
    "encoder_hidden_dim": FEATURES,
    "encoder_in_channels": [32, 48, 64],
    "decoder_in_channels": [FEATURES] * 3,
    "encoder_ffn_dim": 32,
    **DECODER,
}
VIT = {"hidden_size": FEATURES, "num_hidden_layers": 2, "num_attention_heads": 2, "patch_size": 16}


def detr():
    backbone = transformers.ResNetConfig(**RESNET)
    config = transformers.DetrConfig(backbone_config=backbone, encoder_layers=1, encoder_ffn_dim=32, **DECODER)
    return config, transformers.DetrImageProcessor()


def rt_detr():
    config = transformers.RTDetrConfig(backbone_config=transformers.RTDetrResNetConfig(**RESNET), **HYBRID)
    return config, transformers.RTDetrImageProcessor(size={"width": 128, "height": 96})


def d_fine():
    backbone = transformers.HGNetV2Config(
        stem_channels=[3, 8, 8],
        hidden_sizes=[16, 32, 48, 64],
        stage_in_channels=[8, 16, 32, 48],
        stage_mid_channels=[8] * 4,
        stage_out_channels=[16, 32, 48, 64],
        stage_num_blocks=[1] * 4,
        stage_numb_of_layers=[1] * 4,
        **STAGES,
    )
    config = transformers.DFineConfig(backbone_config=backbone, depth_mult=0.34, **HYBRID)
    return config, transformers.RTDetrImageProcessor(size={"width": 128, "height": 128})


def rf_detr():
    backbone = transformers.RfDetrDinov2Config(image_size=128, num_windows=2, out_indices=[1, 2], **VIT)
    config = transformers.RfDetrConfig(backbone_config=backbone, group_detr=1, **DECODER)
    return config, transformers.RfDetrImageProcessor()


def yolos():
    config = transformers.YolosConfig(intermediate_size=32, num_detection_tokens=GUESSES, **VIT, **COMMON)
    return config, transformers.YolosImageProcessor(size={"shortest_edge": 128, "longest_edge": 256})


def saved(family, folder):
    config, processor = family()
    torch.manual_seed(0)
    model = transformers.AutoModelForObjectDetection.from_config(config)
    # The usual start has zeros in the heads, and lets the picture fade away in the first few layers.
    for path, weights in model.named_parameters():
        if weights.ndim > 1:
            torch.nn.init.kaiming_normal_(weights, nonlinearity="linear")
        elif path.endswith("weight"):
            torch.nn.init.ones_(weights)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def pictures(size, count=2):
    rng = np.random.default_rng(1)
    return [conversion._collage(rng, *size)[0].astype(np.uint8) for _ in range(count)]


@pytest.mark.parametrize(
    ("family", "size", "parts", "gist"),
    [
        (rt_detr, (128, 96), (6, 8), (3, 4)),
        (d_fine, (128, 128), (8, 8), (4, 4)),
        (rf_detr, (128, 128), (8, 8), (4, 4)),
        (yolos, (160, 128), (8, 10), (4, 5)),
    ],
)
def test_a_converted_detector_gives_what_the_original_does(family, size, parts, gist, tmp_path, monkeypatch):
    name = saved(family, tmp_path / "original")
    conversion.convert(name, tmp_path, integers=False)
    monkeypatch.setattr(models, "converted", lambda *_: tmp_path / models.MODEL)
    original, converted = detector.TorchDetector(name, "f32", "cpu"), detector.load(name, "f32", "cpu")
    assert original.size == converted.size == size
    assert list(original.classes) == converted.classes == ["dog", "person", "kite"]

    expected, found = original(pictures(size)), converted(pictures(size))
    shapes = [(GUESSES, 4), (GUESSES, 3), (GUESSES, FEATURES), (*parts, 64), (*gist, 256)]
    assert [field.shape for field in found[0]] == shapes
    for one, other, unrelated in zip(*expected, found[1], strict=True):
        assert np.abs(one - other).max() > 0.01 and np.abs(one - unrelated).max() > 0.01
    for one, other in zip(expected, found, strict=True):
        # Guesses that are nearly equally sure may change places.
        assert cdist(np.hstack(one[:3]), np.hstack(other[:3]), "chebyshev").min(1).max() < 2e-3
        np.testing.assert_allclose(other.parts, one.parts, atol=2e-3)
        np.testing.assert_allclose(other.gist, one.gist, atol=2e-3)

    monkeypatch.setattr(conversion, "CALIBRATION_PICTURES", 4)
    quantised = conversion._quantised(openvino.Core().read_model(tmp_path / models.MODEL))
    rounding = [op for op in quantised.get_ops() if op.get_type_name() == "FakeQuantize"]
    assert bool(rounding) == (family in (rt_detr, d_fine))
    assert all(conversion.ATTENTION.isdisjoint(conversion._before(op).values()) for op in rounding)
    openvino.save_model(quantised, tmp_path / "quantised.xml")
    monkeypatch.setattr(models, "converted", lambda *_: tmp_path / "quantised.xml")
    for exact, quick in zip(expected, detector.CoreDetector(name, "auto")(pictures(size)), strict=True):
        assert all(np.isfinite(field).all() for field in quick)
        assert np.corrcoef(exact.parts.ravel(), quick.parts.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("family", [rt_detr, rf_detr, yolos])
def test_a_grids_cells_lie_where_the_picture_has_them(family, tmp_path):
    model = detector.TorchDetector(saved(family, tmp_path), "f32", "cpu")
    [plain] = pictures(model.size, 1)
    marked = plain.copy()
    marked[16:32, 80:96] = 255 - marked[16:32, 80:96]
    before, after = model([plain, marked])
    change = np.linalg.norm(after.parts - before.parts, axis=2)
    assert np.abs(np.subtract(np.unravel_index(change.argmax(), change.shape), (1, 5))).max() <= 1


def test_detr_really_uses_the_position_code_for_small_pictures(tmp_path, monkeypatch):
    model = detector.TorchDetector(saved(detr, tmp_path), "f32", "cpu")
    [usual] = model(pictures(model.size, 1))
    monkeypatch.setattr(codes, "FIRST_CELL", 0.5)
    [moved] = model(pictures(model.size, 1))
    assert model.size == codes.DETR_SIZE
    assert np.abs(usual.states - moved.states).max() > 0.01


def test_a_backbone_that_eight_bits_would_spoil_stays_as_it_is(monkeypatch):
    def chain(spike):
        rng = np.random.default_rng(0)
        picture = operations.parameter([1, 64, 64, 3], np.float32)
        maps = operations.transpose(picture, [0, 3, 1, 2])
        # One channel is far stronger than the rest, which then round to nothing, and only they are used.
        scales = np.array([spike, 1, 1], np.float32)
        for kernel in (np.diag(scales), np.diag([0, 1, 1]), rng.normal(size=(3, 3))):
            kernel = kernel.astype(np.float32)[..., None, None]
            maps = operations.relu(operations.convolution(maps, kernel, [1, 1], [0, 0], [0, 0], [1, 1]))
        return openvino.Model([maps], [picture])

    monkeypatch.setattr(conversion, "CALIBRATION_PICTURES", 4)
    sound, fragile = chain(1), chain(200)
    assert conversion._quantised(sound) is not sound
    assert conversion._quantised(fragile) is fragile


def test_a_model_that_is_no_detector_is_refused(tmp_path):
    transformers.ResNetConfig().save_pretrained(tmp_path)
    with pytest.raises(TubegraphError, match="not a transformers object detector"):
        conversion.convert(str(tmp_path), tmp_path, integers=False)
