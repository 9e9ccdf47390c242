# Where gem5 differs from hardware, and no option helps. `calib tune` names a fault when its `probe` reads
# much slower than the target, or much `faster` where that is said. A `factor` says how much.
#
# A `cure` is a list of edits for `calib mend`, which works them out on the user's own source:
#   file     a path under `folder`
#   within   a regular expression for the stretches to edit; without it, the whole file
#   find, put  a regular expression that must match there, and what replaces it
# It is left out of a tree in which `cured` matches in the first edit's file.

folder: src/arch/x86/isa
version_file: src/base/version.cc
version_pattern: 'gem5Version = "([^"\n]{1,40})"'
versions: ["24.0", "24.1", "25.0", "25.1"]

faults:
  vector_move:
    name: A vector move waits for its destination
    archs: [x86_64]
    probe: move_then_mul_fp64_cost
    place: The micro-op Movfp, in src/arch/x86/isa/microops/fpop.isa, reads the register that it writes. 25.1 is free of this.
    cured: 'class Copyfp\(|big_code = .FpDestReg_uqw = FpSrcReg1_uqw'
    cure:
      - file: microops/fpop.isa
        find: '(?m)^(?=    class Movfp\(Fp2Op\))'
        put: |2+
              # Copies all 64 bits, and so does not wait for the destination.
              class Copyfp(Fp2Op):
                  code = 'FpDestReg_uqw = FpSrcReg1_uqw;'
                  op_class = 'IntAluOp'

      - file: insts/simd128/floating_point/data_transfer/move.py
        find: 'movfp(?= xmm\w+, xmm\w+, dataSize=8)'
        put: copyfp

  integer_move:
    name: An integer move waits for its destination
    archs: [x86_64]
    probe: move_then_add_i64_cost
    factor: 1.8  # too few integer units slow this probe too, by less
    place: The micro-op Mov, in src/arch/x86/isa/microops/regop.isa, merges into the register that it writes.

  integer_zero_idiom:
    name: A register that is xored with itself is waited for
    archs: [x86_64]
    probe: zero_then_add_i64_cost
    place: The micro-op Xor, in src/arch/x86/isa/microops/regop.isa, reads both sources even if they are one.
    cured: 'xored with itself'
    cure:
      - file: microops/regop.isa
        within: '(?s)def template MicroRegOpDeclare .*?\n}};'
        find: '(%\(constructor\)s;\n)'
        put: |2
          \1
                      // A register xored with itself is zero, whatever it holds.
                      if (std::string("%(mnemonic)s") == "xor" && dataSize >= 4 &&
                              srcRegIdx(0) == srcRegIdx(1)) {
                          setSrcRegIdx(0, RegId());
                          setSrcRegIdx(1, RegId());
                      }

  vector_zero_idiom:
    name: A vector register that is xored with itself is waited for
    archs: [x86_64]
    probe: zero_then_add_fp64_cost
    place: The micro-op Mxor, in src/arch/x86/isa/microops/mediaop.isa, reads both sources even if they are one.
    cured: 'xored with itself'
    cure:
      - file: microops/mediaop.isa
        within: '(?s)def template MediaOpDeclare .*?\n}};'
        find: '(%\(constructor\)s;\n)'
        put: |2
          \1
                      // A register xored with itself is zero, whatever it holds.
                      if (std::string("%(mnemonic)s") == "mxor" &&
                              srcRegIdx(0) == srcRegIdx(1)) {
                          setSrcRegIdx(0, RegId());
                          setSrcRegIdx(1, RegId());
                      }

  serial_multiply:
    name: Each integer multiply waits for the one before
    archs: [x86_64]
    probe: mul_i64_throughput
    place: >-
      The flags of Mul1s and Mul1u, in src/arch/x86/isa/microops/regop.isa, are worked out from the product's
      registers, which makes those sources.
    cured: '\(uint64_t\)hi\b'
    cure:
      - {file: microops/regop.isa, within: &multiplies '(?s)class Mul1[su]\(.*?(?=\n    class )',
         find: '\bProdHi\b(?! =)', put: (uint64_t)hi}
      - {file: microops/regop.isa, within: *multiplies, find: '\bProdLow\b(?! =)', put: (uint64_t)low}

  shift_flags:
    name: A shift waits for the last instruction that set the flags
    archs: [x86_64]
    probe: shift_i64_throughput
    place: >-
      Shifts, in src/arch/x86/isa/insts/general_purpose/rotate_and_shift/shift.py, keep the adjust flag, which
      shares a register with the zero flag. x86 leaves it undefined.
    cured: AFBit
    cure:
      - file: insts/general_purpose/rotate_and_shift/shift.py
        within: '(?s)def macroop S(AL|HR|AR)_R_I\b.*?};'
        find: '(flags=\([A-Z,]+)\)'
        put: '\1,"(adjustedImm & 31 ? AFBit : 0)")'
      - file: insts/general_purpose/rotate_and_shift/shift.py
        within: '(?s)def macroop S(AL|HR|AR)_1_R\b.*?};'
        find: '(flags=\([A-Z,]+)\)'
        put: '\1,AF)'

  conditional_move:
    name: A conditional move is two micro-ops in a chain
    archs: [x86_64]
    probe: select_in_chain_cost
    place: >-
      In src/arch/x86/isa/insts/general_purpose/data_transfer/conditional_move.py, one micro-op moves, and another
      clears the upper half if the first does not.
    cured: 'class Select\('
    cure:
      - file: microops/regop.isa
        find: '(?m)^(?=    class Mov\()'
        put: |2+
              # Writes one source or the other, so that a conditional move is one micro-op.
              class Select(BasicRegOp, CondRegOp):
                  code = 'DestReg = merge(SrcReg1, dest, op2, dataSize);'
                  else_code = 'DestReg = merge(SrcReg1, dest, PSrcReg1, dataSize);'

      - file: insts/general_purpose/data_transfer/conditional_move.py
        find: 'mov reg, reg, reg, flags=\(\w+,\)\s+mov(?= reg, reg, \w+, flags=)'
        put: select

  carry_flag:
    name: An increment waits for the last instruction that set the carry flag
    archs: [x86_64]
    probe: partial_flags_cost
    place: The carry and overflow flags share a register (PredcfofBits, in src/arch/x86/isa/operands.isa).

  move_elimination:
    name: Moves take a cycle, where the hardware eliminates them
    archs: &any [x86_64, aarch64, riscv64]
    probe: moves_in_chain_cost
    place: Renaming, in src/cpu/o3/rename.cc, gives every result a new register.

  fusion:
    name: A compare and its branch are four micro-ops, where the hardware fuses them into one
    archs: [x86_64]
    probe: compare_and_branch_cost
    place: See the microcode in src/arch/x86/isa/insts/general_purpose/control_transfer/conditional_jump.py.

  micro_ops:
    name: Widths count micro-ops, so code of one micro-op an instruction runs too fast when compiled code is right
    archs: [x86_64]
    probe: add_i64_throughput
    faster: true
    place: A constant or a branch target takes a micro-op of its own, throughout src/arch/x86/isa/insts/.

  divide:
    name: An integer divide is a loop of microcode
    archs: [x86_64]
    probe: div_i64_latency
    place: See src/arch/x86/isa/insts/general_purpose/arithmetic/multiply_and_divide.py.

  packed_halves:
    name: A 128-bit operation is two of 64 bits, on the units that scalar ones use
    archs: [x86_64]
    probe: mul_fp64x2_throughput
    place: See the microcode in src/arch/x86/isa/insts/simd128/.

  memory_renaming:
    name: A load waits for a store's data, where the hardware renames memory
    archs: *any
    probe: store_forwarding_latency
    place: LSQUnit::read, in src/cpu/o3/lsq_unit.cc, forwards in a fixed time.

  fast_forwarding:
    name: A floating-point store reaches a load too soon
    archs: *any
    probe: store_forwarding_fp64_latency
    faster: true
    place: LSQUnit::read, in src/cpu/o3/lsq_unit.cc, forwards in a fixed time.

  neighbours:
    name: Accesses to neighbouring words are taken to conflict
    archs: *any
    probe: update_neighbours_cost
    place: See LSQUnit::checkViolations, in src/cpu/o3/lsq_unit.cc, and the predictor in src/cpu/o3/store_set.cc.
