"""The CPU back end: C benchmarks with inline assembly, and the harness that times them."""
