import pytest
from graphs import opened


@pytest.fixture(params=["embedded", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def address(request):
    return None if request.param == "embedded" else request.getfixturevalue("neo4j_address")


@pytest.fixture
def store(address, tmp_path):
    with opened(address, tmp_path) as store:
        yield store
