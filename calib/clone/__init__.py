"""Profiles a private workload, and writes an open program that behaves like it."""
