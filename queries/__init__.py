"""Named Cypher queries."""

from tubegraph.queries.runner import names, run, text

__all__ = ["names", "run", "text"]
