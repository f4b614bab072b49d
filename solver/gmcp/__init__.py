"""The search for a generalised maximum clique, on arrays alone."""
