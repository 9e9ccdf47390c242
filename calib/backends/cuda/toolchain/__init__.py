"""NVIDIA's compiler and disassembler, and what they make of a source."""
