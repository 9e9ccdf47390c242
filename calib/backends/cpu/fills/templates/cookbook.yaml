# Pitfalls of filling each template, by their titles.

cpu_instruction:
  Keep x among the sources: >-
    An instruction that only writes its destination forms a chain only if x is also a source. Where it has several
    sources and the description does not choose, put x in the data, and k in the mask, count or control.
  Keep real values normal: >-
    A floating-point chain runs for 125,000 steps. Multiply or divide by a k very near 1, and add a small one, so
    that x never becomes zero, subnormal or infinite.
  Division and square root depend on their operands: >-
    Dividers finish early on short quotients and short mantissas. Choose values that keep x wide at every step: an
    integer divide takes a k of 1, and an x whose top two bits are 01. That is positive, so a signed divide too
    needs only a cleared upper half.
  Cores remove some instructions: >-
    A register move, an xor, subtract or compare of a register with itself, and on new cores an add of a constant,
    never reach a unit. Give the instruction two different registers.
  A multiply-add has two latencies: >-
    The accumulator is needed later than the factors. calib's latency runs through a factor, so make x both the
    accumulator and one of the factors. The same holds for dot products.

cpu_chase:
  A chase needs whole pointers: >-
    The load must bring all 64 bits, from the base register alone. An offset or an index changes the latency.

cpu_stream:
  Stores that bypass the caches: >-
    The arrays are aligned to 64 bytes, so aligned and non-temporal forms are safe. No fence is needed.
