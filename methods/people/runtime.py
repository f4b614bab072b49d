"""OpenVINO, imported so that it reports nothing. Take it from here, and import NNCF only after this."""

import sys

# Both libraries fall back to a silent stub when their telemetry package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402
from openvino import opset13 as operations  # noqa: E402

__all__ = ["openvino", "operations"]
