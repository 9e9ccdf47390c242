# What SASS instructions read and write. NVIDIA publishes opcodes only: the rest was read off nvdisasm's
# listings for sm_80 to sm_120a. A pattern is for a whole opcode, modifiers included, and the first that
# matches wins.

# `latency` is the cycles until a result, and `interval` those between two of a warp scheduler's issues.
# Both are round figures. They only weigh stray work against a timed region, and never enter a value.
roles:
  padding: {latency: 0, interval: 0, opcodes: 'NOP|YIELD|(BSSY|BSYNC|BREAK|WARPSYNC|ENDCOLLECTIVE)(\..*)?'}
  move: {latency: 4, interval: 1, opcodes: '(U?MOV|IMAD\.MOV|MOV32I|R2UR|CS2R|CS2UR)(\..*)?'}
  branch: {latency: 10, interval: 1, opcodes: '(BRA|BRX|BRXU|JMP|JMX|JMXU|CALL|RET|EXIT|BPT|KILL)(\..*)?'}
  fence: {latency: 4, interval: 1, opcodes: '(WARPGROUP|WARPGROUPSET|DEPBAR|LDGDEPBAR|UTCBAR|UTMACMDFLUSH|ELECT)(\..*)?'}
  barrier: {latency: 30, interval: 4, opcodes: '(BAR|SYNCS|UCGABAR_ARV|UCGABAR_WAIT|ARRIVES|FENCE)(\..*)?'}
  stall: {latency: 600, interval: 8, opcodes: '(MEMBAR|NANOSLEEP|ERRBAR|CGAERRBAR|CCTL)(\..*)?'}
  spill: {latency: 30, interval: 4, opcodes: '(LDL|STL)(\..*)?'}
  constant: {latency: 10, interval: 2, opcodes: '(LDC|LDCU|ULDC)(\..*)?'}
  shared: {latency: 25, interval: 4, opcodes: '(LDS|STS|ATOMS|LDSM|STSM|STAS|REDAS|LDTM|STTM)(\..*)?'}
  global: {latency: 250, interval: 4, opcodes: '(LDG|LD|STG|ST|ATOMG|ATOM|RED|REDG|TEX|TLD|TLD4|SULD|SUST)(\..*)?'}
  copy: {latency: 250, interval: 8, opcodes: '(LDGSTS|UBLKCP|UBLKRED|UTMALDG|UTMASTG|UTMAREDG|UTCCP)(\..*)?'}
  tensor: {latency: 64, interval: 32, opcodes: '([HQIB]GMMA|UTC[HQOI]MMA)(\..*)?'}
  matrix: {latency: 24, interval: 12, opcodes: '[HQOIBD]MMA(\..*)?'}
  special: {latency: 20, interval: 8, opcodes: '(MUFU|F2F|F2I|I2F|I2I|FRND|POPC|FLO|BREV)(\..*)?'}
  exchange: {latency: 24, interval: 8, opcodes: '(SHFL|MATCH|REDUX|CREDUX|MOVM)(\..*)?'}
  double: {latency: 8, interval: 2, opcodes: '(DFMA|DADD|DMUL|DSETP|DMNMX)(\..*)?'}
  arithmetic: {latency: 4, interval: 1, opcodes: '.*'}

# A link of a chain that takes longer than its role says. An H200 measures 8 for these.
chain_latencies: {'H(ADD|MUL|FMA)2(\..*)?': 6}

# How many warps can each run a chain without queueing, where the pipe is narrowest. Integer pipes are half as
# wide as the scheduler, and a GeForce SM has two FP64 lanes.
warps: {double: 2, matrix: 4, tensor: 8, barrier: 32, global: 32, copy: 32, others: 8}

# An SM's lanes by generation, from the table of arithmetic throughput in the CUDA programming guide.
pipes:
  FP64: {opcodes: '(DFMA|DADD|DMUL|DSETP|DMNMX)(\..*)?', lanes: {80: 32, 90: 64, 100: 64, others: 2}}
  FP32: {opcodes: '(FFMA|FADD|FMUL)(\..*)?', lanes: {75: 64, 80: 64, others: 128}}
  integer: {opcodes: '(IADD3|LOP3|SHF|LEA|ISETP|PRMT|SEL|V?IMNMX)(\..*)?', lanes: {others: 64}}

# The most that one SM takes from each level in a cycle. They are round too. Shared memory is as L1.
bytes_a_cycle: {L1: 128, L2: 64, DRAM: 32}

# Which leading operands are written. By default: the first, and the carries that follow it.
# `flagged` is any predicates and then one register.
results:
  '(BRA|BRX|BRXU|JMP|JMX|JMXU|CALL|RET|EXIT|BPT|KILL|NOP|YIELD|BSSY|BSYNC|BREAK|WARPSYNC|NANOSLEEP)(\..*)?': none
  '(BAR|DEPBAR|WARPGROUP|MEMBAR|FENCE|UTC[HQOI]MMA|UTCBAR|UTCCP|UBLK.*|UTMA.*)(\..*)?': none
  '(U?[IFD]SETP|HSETP2|U?PLOP3|PSETP|ELECT)(\..*)?|LDG\..*\.256(\..*)?': two
  'VOTEU?(\..*)?': all_but_last
  '(SHFL|ATOMG?|U?LOP3|MATCH|R2UR|LDG|LD|U?V?IMNMX|UTCATOMSWS)(\..*)?': flagged

# How many registers each operand spans, results first and leaving out predicates. The last figure repeats.
# Loads, stores and matrix instructions have theirs in their modifiers.
spans:
  'CS2U?R': [2]
  '(DFMA|DADD|DMUL|DSETP|DMNMX)(\..*)?': [2]
  'U?IMAD\.WIDE(\..*)?': [2, 1, 1, 2]
  'U?IMAD\.HI(\..*)?': [1, 1, 1, 2]
  '(FFMA2|FADD2|FMUL2)(\..*)?': [2, 1]
  '(F2F|I2F)\.F64\.[FSU]64(\..*)?|F2I(\.\w+)?\.[SU]64\.F64(\..*)?|FRND\.F64(\..*)?': [2]
  '(F2F|I2F)\.F64(\..*)?|F2I(\.\w+)?\.[SU]64(\..*)?': [2, 1]
  '(F2F|F2I|I2F)\..*[FSU]64(\..*)?': [1, 2]
  '(U?MOV|U?IADD3?|U?SEL|U?ISETP|U?V?IMNMX|R2UR)(\..*)?\.[SU]?64(\..*)?': [2]

# Opcodes that ptxas picks between, to spread work over pipes: for any PTX instruction, or for those in `ptx`.
alternatives:
  - {sass: 'IADD3|IMAD\.IADD|VIADD|IADD'}
  - {sass: 'IADD3\.X|IMAD\.X|IADD\.X'}
  - {sass: 'SHF\.L\.U32|IMAD\.SHL(\.U32)?'}
  - {sass: 'IMAD(\.U32)?'}
  - {sass: 'HADD2|HFMA2(\.MMA)?', ptx: '(add|sub)\..*'}
  - {sass: 'HMUL2|HFMA2(\.MMA)?', ptx: 'mul\..*'}
  - {sass: 'H(ADD|MUL|FMA)2(\.MMA)?\.BF16_V2'}
  - {sass: 'HFMA2(\.MMA)?'}
  - {sass: 'HFMA2(\.MMA)?\.FTZ'}
  - {sass: 'HFMA2(\.MMA)?\.SAT'}
  - {sass: 'HFMA2(\.MMA)?\.RELU'}
  - {sass: 'I2F|I2FP\.F32\.S32'}
  - {sass: 'I2F\.U32|I2FP\.F32\.U32'}
  - {sass: 'LDC|ULDC|LDCU'}
  - {sass: '(LDC|ULDC|LDCU)\.64'}
  - {sass: 'BAR\.SYNC(\.DEFER_BLOCKING)?'}

# A shared address has 32 bits, so a chase through 64-bit pointers loads only their low words.
narrowed: {LDS.64: LDS}

# What packs halves or converts predicates around an operation, and goes when its neighbours need neither.
joinery: '(PRMT|SGXT|SEL|ISETP|FSETP)(\..*)?'

# The instruction that waits for one whose result comes in no register.
waits:
  '[HQIB]GMMA\..*': 'WARPGROUP\.DEPBAR.*'
  '(UTC[HQOI]MMA|UTCCP|UBLKCP\.S|UTMALDG)(\..*)?': 'SYNCS\.PHASECHK.*'
  'LDGSTS\..*': 'DEPBAR.*'
  'BAR\..*': 'BAR\..*'

# A wait sees these only after their commit.
commits:
  '(UTC[HQOI]MMA|UTCCP)(\..*)?': 'UTCBAR.*'
  'LDGSTS\..*': 'LDGDEPBAR'

# One thread issues these for its whole block.
issued_once: '(UTC[HQOI]MMA|UTCCP|UBLK\w+|UTMA\w+)(\..*)?'

# What can be served by each level of memory. STRONG.GPU and STRONG.SYS loads pass L1 by.
levels:
  shared: '(LDS|STS|ATOMS|LDSM|STSM)(\..*)?'
  constant: '(LDC|LDCU|ULDC)(\..*)?'
  L1: '(?!.*(STRONG\.(GPU|SYS)|MMIO|BYPASS|\.NA\b))(LDG|LD|STG|ST|TEX|TLD|LDGSTS)(\..*)?'
  L2: &beyond '(LDG?\..*(STRONG\.(GPU|SYS)|MMIO)|LDGSTS.*BYPASS|STG?\.|ATOMG?\.|REDG?\.|UBLK|UTMA).*'
  DRAM: *beyond
