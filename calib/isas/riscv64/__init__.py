"""RISC-V: RV64GC, with the vector extension and the common bit-manipulation instructions."""
