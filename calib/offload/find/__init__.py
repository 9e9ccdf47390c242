"""Finds the functions that compute something in the catalogue, by calling them on short inputs."""
