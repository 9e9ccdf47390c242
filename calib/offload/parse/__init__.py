"""Reads a C file: its declarations, its functions and their effects, and its macros."""
