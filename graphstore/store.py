"""The choice between the two stores. Only the chosen one's driver is imported."""

from pathlib import Path

from tubegraph.graphstore.base import GraphStore

__all__ = ["GraphStore", "open_store"]


def open_store(
    address: str | None, folder: Path, project_id: str, terms: tuple[str, ...], read_only: bool = False
) -> GraphStore:
    """The project's graph: in the Neo4j at `address`, or else in a file in `folder`.

    Args:
        terms: The properties of a SIMILAR edge besides `weight` and `custom`.
    """
    if address is None:
        from tubegraph.graphstore.embedded import EmbeddedStore

        return EmbeddedStore(folder, terms, read_only)
    from tubegraph.graphstore.server import ServerStore

    return ServerStore(address, project_id, read_only)
