# What a brief says of x86-64.

syntax: "`asm` is for the GNU assembler in Intel syntax, destination first. Give the plain opcode, not an alias."
registers: |-
  - In the other banks they are register numbers: xmm{x} for fp32, fp64 and v128, ymm{x} for v256, zmm{x} for v512.
  - There are no mask registers. Write {vex} before an opcode to choose its VEX encoding.
  - With `only_on`, {x} is that register, and the other of rax and rdx may take a second result. For throughput, calib
    then gives each use a fresh copy of x.
chase_load: "mov {x}, [{x}]"

# What a description might call a bank.
banks: {v128: SSE, v256: AVX, v512: AVX}

# By template, as in the back end's cookbook.yaml.
pitfalls:
  cpu_instruction:
    Implicit operands: >-
      A widening multiply or a divide works on rax and rdx. Set only_on to the one that carries x. If it also reads
      the other, clear that in `before`. k is in rcx, so a shift or rotate by cl takes its count from k.
