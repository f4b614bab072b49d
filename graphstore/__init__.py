"""Proposals and their similarities, in an embedded database or in Neo4j."""
