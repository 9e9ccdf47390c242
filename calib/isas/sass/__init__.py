"""NVIDIA's machine code, and the PTX that it is compiled from."""
