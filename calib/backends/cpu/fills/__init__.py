"""The rules that a fill of a CPU template must pass."""
