"""Scores annotations against true tubes."""
