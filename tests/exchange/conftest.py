import os

import pytest
from annotated import awkward_library

# The readers are other projects' code, which must not report on its use or look for updates.
os.environ |= {
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "NO_ALBUMENTATIONS_UPDATE": "1",
    "COLLECT_ANALYTICS": "false",
}


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return awkward_library(tmp_path_factory.mktemp("videos"))
