"""Frozen records, the protocols of the four axes, units and errors."""
