"""The five stages, a file for each."""
