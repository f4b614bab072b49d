"""The address of a Neo4j server, which projects store and messages show."""

from urllib.parse import urlsplit

from tubegraph.core.errors import UsageError

SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")


def checked_address(address: str) -> str:
    """The address, if it is a scheme, a host and perhaps a port. No refusal repeats it: it may hold a password."""
    if "@" in address:
        raise UsageError("Keep the sign-in out of the graph's address: set NEO4J_USERNAME and NEO4J_PASSWORD instead")
    try:
        parts = urlsplit(address)
        usable = parts.scheme in SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.path.strip("/") or parts.query or parts.fragment:
        raise UsageError("The graph's address must look like bolt://HOST:7687")
    return f"{parts.scheme}://{parts.netloc}"
