"""Boxes around the actor in every frame, from videos labelled only by action."""
