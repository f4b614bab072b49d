"""A real Neo4j for the tests marked `neo4j`."""
