"""Picks the tubes of a class that agree best."""
