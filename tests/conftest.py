import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

pytest_plugins = ["neo4j_fixtures"]


@pytest.fixture(scope="session")
def data():
    """The folder of real videos with true boxes."""
    folder = Path(os.environ.get("TUBEGRAPH_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip(f"the real videos are not at {folder}; set TUBEGRAPH_DATA")
    return folder
