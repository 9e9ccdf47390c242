"""Frozen records, units, errors and ISA tables."""
