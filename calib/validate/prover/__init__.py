"""The prover: def-use, control flow and chains over instruction records, for every instruction set.

`loop` and `relations` prove a counted loop exactly, as a CPU's benchmarks need. `kernel` proves what lies
between two clock reads of a GPU's kernel, which `walk` and `region` find.
"""
