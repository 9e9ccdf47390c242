"""Where benchmarks run."""
