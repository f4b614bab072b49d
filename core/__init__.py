"""The types that every other package shares. Imports none of them."""
