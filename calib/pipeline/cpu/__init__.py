"""Measuring a CPU: compile, prove, sample and retry."""
