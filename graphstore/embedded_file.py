"""Opening the embedded store's file: the memory that it may take, and its tables."""

import sys
from pathlib import Path

import ladybug
import psutil

from tubegraph.core.errors import TubegraphError

BUFFER_BYTES = 768 << 20
LEAST_BYTES = 32 << 20

_TABLES = {
    "Action": ("NODE", "name STRING PRIMARY KEY", "complete BOOL"),
    "Video": ("NODE", "id STRING PRIMARY KEY", "frames INT64, rate DOUBLE, flagged BOOL, reviewed BOOL"),
    "Proposal": (
        "NODE",
        "node INT64 PRIMARY KEY",
        """id STRING, video STRING, label STRING, place INT64, score DOUBLE, first_frame INT64, last_frame INT64,
        selected BOOL, pinned BOOL, instance INT64, confidence DOUBLE, runner_up INT64, track INT64, kind STRING,
        tube_first INT64, tube_last INT64""",
    ),
    "Instance": (
        "NODE",
        "node INT64 PRIMARY KEY",
        """video STRING, label STRING, rank INT64, first_frame INT64, last_frame INT64, confidence DOUBLE,
        round INT64, pinned BOOL""",
    ),
    "IN": ("REL", "FROM Proposal TO Video", ""),
    "FROM": ("REL", "FROM Instance TO Proposal", ""),
    "SHOWS": (
        "REL",
        "FROM Video TO Action",
        "number INT64, key STRING, fingerprint STRING, look STRING, proposals INT64, flagged BOOL, reviewed BOOL",
    ),
    "COMPARED": ("REL", "FROM Video TO Video", "label STRING, rule STRING, pair INT64"),
    "LOOKS_LIKE": ("REL", "FROM Video TO Video", "label STRING, likeness DOUBLE, identical BOOL"),
    "RESEMBLES": (
        "REL",
        "FROM Video TO Video",
        """first_frame INT64, last_frame INT64, other_first INT64, other_last INT64, label STRING, similarity DOUBLE,
        key STRING""",
    ),
    "OVERLAPS": ("REL", "FROM Proposal TO Proposal", "iou FLOAT"),
    "SIMILAR": ("REL", "FROM Proposal TO Proposal", "weight FLOAT, custom FLOAT"),
}
_SHORTAGES = ("mmap", "buffer pool", "unable to allocate", "bad_alloc", "frame groups")
_OBSTACLES = ("permission denied", "read-only", "no space left", "quota", "too many open files", "lock")


def connect(path: Path | None, read_only: bool = False) -> ladybug.Connection:
    """A connection to the file, or to an empty graph in memory."""
    size = path.stat().st_size if path and path.exists() else 0
    # Ladybug reserves addresses for its pool and for the largest that the file may become. Clusters often limit them.
    # Most must stay free for libraries that load later: OpenBLAS spins for ever if it gets none.
    share = max(_free_addresses() // 8, LEAST_BYTES)
    largest = min(max(35, (4 * size).bit_length()), share.bit_length() - 1)
    try:
        database = ladybug.Database(
            path,
            # A checkpoint may hold all of a large class's edges uncompressed, and fails if the pool cannot.
            buffer_pool_size=min(BUFFER_BYTES + 2 * size, share),
            max_db_size=1 << max(largest, (size + LEAST_BYTES).bit_length()),
            max_num_threads=1,
            read_only=read_only,
            auto_checkpoint=False,
            throw_on_wal_replay_failure=False,
        )
    except (RuntimeError, MemoryError) as error:
        reason = first_line(error)
        if lacks_memory(error):
            advice = "it needs more memory, or a higher `ulimit -v`"
        elif any(words in reason.replace(str(path), "").lower().replace("block", "") for words in _OBSTACLES):
            advice = "the file itself seems sound"
        else:
            advice = "it is damaged, so run `tubegraph rebuild`"
        raise TubegraphError(f"Cannot open {path} ({reason}); {advice}") from None
    return ladybug.Connection(database)


def disconnect(connection: ladybug.Connection) -> None:
    connection.close()
    connection.database.close()


def missing_schema(connection: ladybug.Connection, terms: tuple[str, ...]) -> list[str]:
    """The statements that would make the tables and columns that a new or an older file lacks."""
    tables = _names(connection, "show_tables()")
    statements = []
    for name, (kind, key, listed) in _TABLES.items():
        columns = dict(column.split() for column in listed.split(",") if column)
        columns |= dict.fromkeys(terms if name == "SIMILAR" else (), "FLOAT")
        present = _names(connection, f"table_info('{name}')") if name in tables else set()
        lacking = [f"`{column}` {type}" for column, type in columns.items() if column not in present]
        if name in tables:
            statements += [f"ALTER TABLE `{name}` ADD {column}" for column in lacking]
        else:
            statements.append(f"CREATE {kind} TABLE `{name}` ({', '.join([key, *lacking])})")
    return statements


def lacks_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(words in str(error).lower() for words in _SHORTAGES)


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _names(connection: ladybug.Connection, call: str) -> set[str]:
    return {str(name) for (name,) in connection.execute(f"CALL {call} RETURN name")}


def _free_addresses() -> int:
    """Bytes, under `ulimit -v`."""
    if sys.platform == "linux":
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            return int(limit - process.memory_info().vms)
    return sys.maxsize
