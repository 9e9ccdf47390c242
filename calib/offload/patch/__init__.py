"""Writes the new code into a file, behind the checks that keep its results the same."""
