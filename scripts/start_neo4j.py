"""Run Neo4j 5.26 Community without Docker, from its Maven artifacts. Needs Java 17 or 21, and Maven.

    NEO4J_PASSWORD=... python scripts/start_neo4j.py FOLDER

The server listens on loopback only, reports no usage, and keeps its data in FOLDER. Ctrl-C stops it.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import neo4j

POM = Path(__file__).with_name("pom.xml")
START_SECONDS = 240
FACTORY_SIGN_IN = ("neo4j", "neo4j")

SETTINGS = """\
server.default_listen_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
server.memory.pagecache.size={memory}m
db.tx_log.preallocate=false
db.tx_log.rotation.retention_policy=keep_none
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
client.allow_telemetry=false
"""


class StartFailed(Exception):
    pass


def class_path(folder: Path) -> str:
    """The server's jars, which Maven downloads once."""
    listing = folder / "classpath"
    if not listing.exists():
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
        command = [str(shutil.which("mvn")), "-B", "-q", "-f", str(POM), goal, f"-Dmdep.outputFile={listing}"]
        with (folder / "maven.log").open("w") as log:
            if subprocess.run(command, stdout=log, stderr=log).returncode:
                raise StartFailed(f"Maven could not fetch Neo4j; see {log.name}")
    return listing.read_text()


@contextmanager
def running(folder: Path, port: int, password: str, memory: int = 512) -> Iterator[subprocess.Popen[bytes]]:
    """A server that takes `password` for the user neo4j. `memory` is the megabytes of its heap and of its cache."""
    if missing := [program for program in ("java", "mvn") if shutil.which(program) is None]:
        raise StartFailed(f"Neo4j needs {' and '.join(missing)} on the PATH")
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise StartFailed(f"Port {port} is in use")
    folder = folder.resolve()
    (folder / "conf").mkdir(parents=True, exist_ok=True)
    (folder / "conf" / "neo4j.conf").write_text(SETTINGS.format(port=port, memory=memory))
    command = ["java", f"-Xmx{memory}m", "-XX:+UseSerialGC", "-cp", class_path(folder)]
    command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")]
    command += ["org.neo4j.server.CommunityEntryPoint", f"--home-dir={folder}", f"--config-dir={folder / 'conf'}"]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _signed_in(f"bolt://127.0.0.1:{port}", password):
            if server.poll() is not None or time.monotonic() > deadline:
                raise StartFailed(f"Neo4j did not start; see {log.name}")
            time.sleep(0.5)
        yield server
    finally:
        server.terminate()
        server.wait()


def _signed_in(address: str, password: str) -> bool:
    """Whether the server answers yet. A new one is given the password here, so that no command line shows it."""
    try:
        try:
            _execute(address, ("neo4j", password), "neo4j", "RETURN 1")
        except neo4j.exceptions.AuthError:
            change = "ALTER CURRENT USER SET PASSWORD FROM $old TO $new"
            _execute(address, FACTORY_SIGN_IN, "system", change, old=FACTORY_SIGN_IN[1], new=password)
            return False
    except neo4j.exceptions.AuthError:
        raise StartFailed("The data in this folder has another password") from None
    except (neo4j.exceptions.DriverError, neo4j.exceptions.TransientError):
        return False
    return True


def _execute(address: str, auth: tuple[str, str], database: str, cypher: str, **parameters: str) -> None:
    with neo4j.GraphDatabase.driver(address, auth=auth) as driver, driver.session(database=database) as session:
        session.run(cypher, dict(parameters)).consume()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the server keeps its data")
    parser.add_argument("--port", type=int, default=7687)
    parser.add_argument("--memory", type=int, default=1024, help="megabytes of heap, and of page cache")
    arguments = parser.parse_args()
    password = os.environ.get("NEO4J_PASSWORD", "")
    if len(password) < 8:
        parser.error("set NEO4J_PASSWORD to a password of at least 8 characters")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with (
            suppress(KeyboardInterrupt),
            running(arguments.folder, arguments.port, password, arguments.memory) as server,
        ):
            print(f"bolt://127.0.0.1:{arguments.port}", flush=True)
            sys.exit(server.wait())
    except StartFailed as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
