"""Finds code that a unit of the processor can run, tests the swap, and measures when it pays."""
