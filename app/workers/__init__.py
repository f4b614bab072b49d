"""The processes that run a stage, on this machine or on a cluster."""
