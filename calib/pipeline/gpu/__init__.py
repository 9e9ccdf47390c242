"""Measuring a GPU: compile, prove, launch, count and retry."""
