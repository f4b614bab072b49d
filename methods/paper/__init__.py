"""The method of Sultani and Shah: tubes from clustered dense trajectories."""
