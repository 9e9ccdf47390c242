"""calib: measure a processor, prove the benchmarks, and emit a simulator configuration."""
