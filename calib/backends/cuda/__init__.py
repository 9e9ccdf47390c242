"""The CUDA back end: kernels for NVIDIA's GPUs, and the launcher that times them."""
