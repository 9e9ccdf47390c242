# GPU operations other than the matrix ones: the PTX instruction, and the SASS that it must become.
#
# An entry is one form, or a list from which the first whose `archs` fit is taken. `sass` holds patterns of
# whole opcodes. In `holes`:
#   operands  %0 is the chain's value, %1 and %2 are constants, and %3 is an address of the thread's own
#   bits      the registers' width, if not 32
#   start     the bits that the values start from
#   paired    %1 is the chain's previous value, so that ptxas cannot merge two operations into one
#   memory    the space that %3 points into
#   moved     ptxas may move the value back to its first register, once a trip
#   note, latency_note  what a reader of its values, or of its latency alone, should know
#   quick     it takes so few cycles that the loop must be long for its branch not to show

add_i32:
  ptx: add.s32
  sass: 'IADD3|IADD|VIADD|IMAD\.IADD'
  holes:
    <<: &paired {operands: "%0, %0, %1", start: 3, paired: true, quick: true}
    latency_note: &two_pipes ptxas may send these to two pipes in turn, and a result takes longer to cross
mul_i32: {ptx: mul.lo.s32, sass: IMAD, holes: *paired}
mad_i32: {ptx: mad.lo.s32, sass: IMAD, holes: {operands: "%0, %0, %1, %2", start: 3, paired: true, quick: true}}
max_i32: {ptx: max.s32, sass: 'V?IMNMX(\.S32)?', holes: *paired}
logic_b32:
  ptx: lop3.b32
  sass: 'LOP3\.LUT'
  holes: {operands: "%0, %0, %1, %2, 0x78", start: 3, paired: true, quick: true}
shift_b32:
  ptx: shf.l.wrap.b32
  sass: 'SHF\.L\.W\.U32\.HI'
  holes: {operands: "%0, %0, %1, %2", start: 3, quick: true}
popcnt_b32: {ptx: popc.b32, sass: POPC, holes: &unary {operands: "%0, %0", start: 0x3f000000}}

add_fp32: {ptx: add.rn.f32, sass: FADD, holes: &fp32 {operands: "%0, %0, %1", start: 0x3f800000, quick: true}}
mul_fp32: {ptx: mul.rn.f32, sass: FMUL, holes: *fp32}
fma_fp32: {ptx: fma.rn.f32, sass: FFMA, holes: {<<: *fp32, operands: "%0, %0, %1, %2"}}
max_fp32: {ptx: max.f32, sass: FMNMX, holes: {<<: *fp32, paired: true}}

add_fp64:
  ptx: add.rn.f64
  sass: DADD
  holes: &fp64 {operands: "%0, %0, %1", start: 0x3ff0000000000000, bits: 64}
mul_fp64: {ptx: mul.rn.f64, sass: DMUL, holes: *fp64}
# With a third register, the banks hold an H200 to 59 of its 64.
fma_fp64: {ptx: fma.rn.f64, sass: DFMA, holes: {<<: *fp64, operands: "%0, %0, %1, %1"}}

# On sm_80 and sm_90a, ptxas sends every other one of these to the tensor pipe, as HFMA2.MMA.
add_fp16x2:
  ptx: add.rn.f16x2
  sass: 'HADD2|HFMA2(\.MMA)?'
  holes: &fp16 {operands: "%0, %0, %1", start: 0x3c003c00, quick: true, latency_note: *two_pipes}
mul_fp16x2: {ptx: mul.rn.f16x2, sass: 'HMUL2|HFMA2(\.MMA)?', holes: *fp16}
fma_fp16x2: {ptx: fma.rn.f16x2, sass: 'HFMA2(\.MMA)?', holes: {<<: *fp16, operands: "%0, %0, %1, %2"}}

sfu_ex2_fp32: {ptx: ex2.approx.ftz.f32, sass: 'MUFU\.EX2', holes: *unary}
sfu_lg2_fp32: {ptx: lg2.approx.ftz.f32, sass: 'MUFU\.LG2', holes: *unary}
sfu_rsqrt_fp32: {ptx: rsqrt.approx.ftz.f32, sass: 'MUFU\.RSQ', holes: *unary}
sfu_tanh_fp32: {ptx: tanh.approx.f32, sass: 'MUFU\.TANH', holes: *unary}
sfu_sin_fp32:
  ptx: sin.approx.ftz.f32
  sass: ['MUFU\.SIN', 'FMUL(\.FTZ)?\.RZ']
  holes: {<<: *unary, latency_note: includes the multiply that scales the angle}
sfu_ex2_fp16x2:
  - {archs: [sm_103a], ptx: ex2.approx.f16x2, sass: 'MUFU\.EX2\.F16x2', holes: &packed {<<: *unary, moved: true}}
  - ptx: ex2.approx.f16x2
    sass: [{opcode: 'MUFU\.EX2\.F16', count: 2}, {opcode: PRMT, glue: true}]
    holes: &halves {<<: *unary, latency_note: "each half is a chain of its own, and they are not joined again"}
sfu_ex2_bf16x2:
  - {archs: [sm_80, sm_86, sm_89], lacks: ex2 of bfloat16 needs sm_90 or later}
  - {archs: [sm_103a], ptx: ex2.approx.ftz.bf16x2, sass: 'MUFU\.EX2\.BF16x2', holes: *packed}
  - ptx: ex2.approx.ftz.bf16x2
    sass: [{opcode: 'MUFU\.EX2\.BF16', count: 2}, {opcode: PRMT, glue: true}]
    holes: *halves

# Named from, then to.
cvt_fp32_i32: {ptx: cvt.rzi.s32.f32, sass: 'F2I\.TRUNC\.NTZ', holes: *unary}
cvt_i32_fp32: {ptx: cvt.rn.f32.s32, sass: 'I2F|I2FP\.F32\.S32', holes: {<<: *unary, quick: true}}
cvt_fp32_fp16x2: {ptx: cvt.rn.f16x2.f32, sass: 'F2FP(\.F16\.F32)?\.PACK_AB', holes: *fp32}
cvt_fp64_i64: {ptx: cvt.rzi.s64.f64, sass: 'F2I\.S64\.F64\.TRUNC', holes: {<<: *fp64, operands: "%0, %0"}}

shuffle_b32: {ptx: shfl.sync.bfly.b32, sass: 'SHFL\.BFLY', holes: {operands: "%0, %0, 1, 31, -1", start: 3}}
atomic_shared_i32:
  ptx: atom.shared.add.u32
  sass: 'ATOMS\.ADD'
  holes: {operands: "%0, [%3], %0", start: 3, memory: shared}
atomic_global_i32:
  ptx: atom.global.add.u32
  sass: 'ATOMG\.E\.ADD\.STRONG\.GPU'
  holes: {operands: "%0, [%3], %0", start: 3, memory: global}
barrier: {ptx: bar.sync, sass: 'BAR\.SYNC.*', family: barrier}
