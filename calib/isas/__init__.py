"""The instruction sets. Each folder turns its machine code into instruction records."""
