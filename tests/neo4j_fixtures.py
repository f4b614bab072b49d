"""A real Neo4j for the tests marked `neo4j`."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

STARTER = Path(__file__).parents[1] / "scripts" / "start_neo4j.py"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def neo4j_address(tmp_path_factory):
    """The address of one server for the whole run. NEO4J_USERNAME and NEO4J_PASSWORD sign in to it."""
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("starting Neo4j needs Java 17 and Maven")
    command = [sys.executable, STARTER, tmp_path_factory.mktemp("neo4j"), f"--port={free_port()}", "--memory=384"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_USERNAME", "neo4j")
        patch.setenv("NEO4J_PASSWORD", secrets.token_hex(12))
        # The optimising compiler costs a short-lived server more than it saves.
        environment = os.environ | {"JDK_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as starter:
            try:
                address = starter.stdout.readline().strip()
                assert address, "Neo4j did not start"
                yield address
            finally:
                starter.terminate()
