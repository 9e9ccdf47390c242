"""Adjusts the emitted files until the simulator measures like the target."""
