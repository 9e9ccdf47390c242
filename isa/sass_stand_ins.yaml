# What an Accel-Sim trace holds in place of SASS that came after sm_86, whose opcodes it is written in.
# The simulator times a class of instructions, so a stand-in is an older opcode of the same pipe.

# By the opcode's first word. Its modifiers stay.
stand_ins:
  IADD3: [VIADD]
  IMNMX: [VIMNMX, VIMNMX3, VIADDMNMX]
  FMNMX: [FMNMX3]
  FADD: [FADD2]
  FMUL: [FMUL2]
  FFMA: [FFMA2]
  HMMA: [QMMA, OMMA]
  RED: [REDG]
  REDUX: [CREDUX]
  ULDC: [LDCU]
  UIADD3: [UVIADD, UVIMNMX, UIMNMX]

# A modifier that the simulator does not read, and the one that has the same effect there.
modifiers:
  BYPASS: STRONG.GPU

# Patterns of first words that nothing can stand in for.
lacks:
  '[HQIB]GMMA|WARPGROUP': wgmma
  'UTC\w+|LDTM|STTM': tcgen05
  'UBLK\w+|UTMA\w+|SYNCS': TMA or mbarrier

# What the reader of a value should know when this is the timed instruction.
notes:
  LDC: Accel-Sim times LDC as an integer instruction, with no constant cache
