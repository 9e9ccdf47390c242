"""Builds a program from causes: walks over data and code, branches, and the work that pads them."""
