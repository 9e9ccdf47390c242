"""The stages of validation for CUDA kernels, and the parts of their prover."""
