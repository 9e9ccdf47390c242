# What a brief says of RISC-V.

syntax: "`asm` is for the GNU assembler. Give the plain opcode, not a compressed one or an alias."
registers: |-
  - RISC-V has no names for low halves, so use {x} and {k} with an opcode such as addw.
  - In the other banks they are register numbers: f{x} for fp32 and fp64, and v{x} for rvv, where an instruction works
    on one whole register of lanes of your `type`, with no mask.
chase_load: "ld {x}, 0({x})"

# What a description might call a bank.
banks: {rvv: RVV vector}

# By template, as in the back end's cookbook.yaml.
pitfalls: {}
