"""Running apart from concluding: a folder that runs with no Python, and the way back from its results."""
