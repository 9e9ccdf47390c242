"""Writes gem5's system.py, checks an edited one, runs it, and reads its statistics."""
