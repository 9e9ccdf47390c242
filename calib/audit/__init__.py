"""Asks whether a set of benchmarks is any better than what it was made from."""
