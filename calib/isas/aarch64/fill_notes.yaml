# What a brief says of AArch64.

syntax: "`asm` is for the GNU assembler. Spell the opcode as a disassembler does, with its preferred alias."
registers: |-
  - In the other banks they are register numbers: s{x} for fp32, d{x} for fp64, v{x}.4s and the like for v128, and z{x}.d
    and the like for sve, where p0 is all true.
chase_load: "ldr {x}, [{x}]"

# What a description might call a bank.
banks: {v128: NEON}

# By template, as in the back end's cookbook.yaml.
pitfalls: {}
