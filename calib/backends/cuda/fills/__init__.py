"""The CUDA templates that have holes, and the rules that their fills must pass."""
