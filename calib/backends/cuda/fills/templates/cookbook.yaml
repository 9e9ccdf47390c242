# Pitfalls of filling each template, by their titles.

gpu_instruction:
  ptxas merges steps: >-
    Two integer adds, low multiplies, logic operations, minimums or maximums with the same constant may become one
    instruction. Set paired, and read %1, so that each step has a value of its own. Rounded arithmetic needs none of
    this.
  A multiply-add's chain: >-
    Unless the description says otherwise, put %0 in a factor, and not in the sum alone.
  ptxas cancels inverses: >-
    Two negations in a row are removed, and so are two approximate reciprocals. Such an instruction cannot be timed
    in a chain of its own. Another instruction that holds it would give another number, so do not offer one.
  Constants are folded: >-
    ptxas turns an operation with a literal into something cheaper. Use %1 and %2 for data, and literals only where
    they select lanes, bits or a truth table.
  Subnormal handling adds instructions: >-
    Without .ftz, an approximate single-precision function is wrapped in tests and scalings, and is refused if ptxas
    drops some of them from the loop. With full precision, division and square root become routines, which cannot be
    timed as one instruction.
  Start from ordinary values: >-
    1.0 is 0x3f800000 in single precision, 0x3ff0000000000000 in double, 0x3c003c00 in two halves and 0x3f803f80 in
    two bfloat16. For integers, a small odd number will do.
  Warp instructions need every lane: >-
    All 32 lanes run the instruction, so a member mask is -1.

gpu_matrix:
  Some matrix types are emulated: >-
    ptxas accepts some types and shapes that the chip lacks, and makes conversions and other MMAs of them. Such an
    instruction is refused.

gpu_chase:
  Which loads pass L1 by: >-
    A plain, .ca or .nc load may hit in L1, and so cannot time L2 or DRAM. A .cg, .volatile or .relaxed.gpu load
    cannot time L1.

gpu_stream:
  Which streams pass L1 by: >-
    A stream from L2 needs a load that cannot hit in L1. One from DRAM may be any load.
