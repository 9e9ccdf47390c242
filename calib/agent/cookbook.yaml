# Pitfalls of filling the templates. An entry is offered where all of `for` hold: a template, an architecture.

Keep x among the sources:
  for: [cpu_instruction]
  text: >-
    An instruction that only writes its destination forms a chain only if x is also a source. Where it has several
    sources and the description does not choose, put x in the data, and k in the mask, count or control.
Keep real values normal:
  for: [cpu_instruction]
  text: >-
    A floating-point chain runs for 125,000 steps. Multiply or divide by a k very near 1, and add a small one, so
    that x never becomes zero, subnormal or infinite.
Division and square root depend on their operands:
  for: [cpu_instruction]
  text: >-
    Dividers finish early on short quotients and short mantissas. Choose values that keep x wide at every step:
    an integer divide takes a k of 1, and an x whose top two bits are 01. That is positive, so a signed divide too
    needs only a cleared upper half.
Cores remove some instructions:
  for: [cpu_instruction]
  text: >-
    A register move, an xor, subtract or compare of a register with itself, and on new cores an add of a constant,
    never reach a unit. Give the instruction two different registers.
A multiply-add has two latencies:
  for: [cpu_instruction]
  text: >-
    The accumulator is needed later than the factors. calib's latency runs through a factor, so make x both the
    accumulator and one of the factors. The same holds for dot products.
Implicit operands:
  for: [cpu_instruction, x86_64]
  text: >-
    A widening multiply or a divide works on rax and rdx. Set only_on to the one that carries x. If it also reads
    the other, clear that in `before`. k is in rcx, so a shift or rotate by cl takes its count from k.

A chase needs whole pointers:
  for: [cpu_chase]
  text: The load must bring all 64 bits, from the base register alone. An offset or an index changes the latency.
Stores that bypass the caches:
  for: [cpu_stream]
  text: The arrays are aligned to 64 bytes, so aligned and non-temporal forms are safe. No fence is needed.

ptxas merges steps:
  for: [gpu_instruction]
  text: >-
    Two integer adds, low multiplies, logic operations, minimums or maximums with the same constant may become one
    instruction. Set paired, and read %1, so that each step has a value of its own. Rounded arithmetic needs none
    of this.
A multiply-add's chain:
  for: [gpu_instruction]
  text: Unless the description says otherwise, put %0 in a factor, and not in the sum alone.
ptxas cancels inverses:
  for: [gpu_instruction]
  text: >-
    Two negations in a row are removed, and so are two approximate reciprocals. Such an instruction cannot be timed
    in a chain of its own. Another instruction that holds it would give another number, so do not offer one.
Constants are folded:
  for: [gpu_instruction]
  text: >-
    ptxas turns an operation with a literal into something cheaper. Use %1 and %2 for data, and literals only where
    they select lanes, bits or a truth table.
Subnormal handling adds instructions:
  for: [gpu_instruction]
  text: >-
    Without .ftz, an approximate single-precision function is wrapped in tests and scalings, and is refused if
    ptxas drops some of them from the loop. With full precision,
    division and square root become routines, which cannot be timed as one instruction.
Start from ordinary values:
  for: [gpu_instruction]
  text: >-
    1.0 is 0x3f800000 in single precision, 0x3ff0000000000000 in double, 0x3c003c00 in two halves and 0x3f803f80 in
    two bfloat16. For integers, a small odd number will do.
Warp instructions need every lane:
  for: [gpu_instruction]
  text: All 32 lanes run the instruction, so a member mask is -1.

Some matrix types are emulated:
  for: [gpu_matrix]
  text: >-
    ptxas accepts some types and shapes that the chip lacks, and makes conversions and other MMAs of them. Such an
    instruction is refused.
Which loads pass L1 by:
  for: [gpu_chase]
  text: >-
    A plain, .ca or .nc load may hit in L1, and so cannot time L2 or DRAM. A .cg, .volatile or .relaxed.gpu load
    cannot time L1.
Which streams pass L1 by:
  for: [gpu_stream]
  text: A stream from L2 needs a load that cannot hit in L1. One from DRAM may be any load.
