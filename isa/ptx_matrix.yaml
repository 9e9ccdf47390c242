# Matrix instructions, each in the form that reaches the full rate. The first form that fits is used.
#
# holes: `shape` is M, N, K. `inputs`, `sums` and `scales` are the PTX types of A and B, of the accumulator,
# and of the block scale factors. tcgen05.mma takes these from a descriptor, and not from its opcode.

mma_tf32_fp32:
  - archs: [sm_90a]
    family: wgmma
    ptx: wgmma.mma_async.sync.aligned.m64n256k8.f32.tf32.tf32
    sass: 'HGMMA\.64x256x8\.F32\.TF32'
    holes: {shape: [64, 256, 8], inputs: tf32, sums: f32}
  - archs: [sm_100a, sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::tf32
    sass: 'UTCHMMA'
    holes: {shape: [128, 256, 8], inputs: tf32, sums: f32}
  - family: mma
    ptx: mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32
    sass: 'HMMA\.1688\.F32\.TF32'
    holes: {shape: [16, 8, 8], inputs: tf32, sums: f32}

mma_fp16_fp16:
  - archs: [sm_90a]
    family: wgmma
    ptx: wgmma.mma_async.sync.aligned.m64n256k16.f16.f16.f16
    sass: 'HGMMA\.64x256x16\.F16'
    holes: {shape: [64, 256, 16], inputs: f16, sums: f16}
  - archs: [sm_100a, sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::f16
    sass: 'UTCHMMA'
    holes: {shape: [128, 256, 16], inputs: f16, sums: f16}
  - family: mma
    ptx: mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16
    sass: 'HMMA\.16816\.F16'
    holes: {shape: [16, 8, 16], inputs: f16, sums: f16}

mma_fp16_fp32:
  - archs: [sm_90a]
    family: wgmma
    ptx: wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16
    sass: 'HGMMA\.64x256x16\.F32'
    holes: {shape: [64, 256, 16], inputs: f16, sums: f32}
  - archs: [sm_100a, sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::f16
    sass: 'UTCHMMA'
    holes: {shape: [128, 256, 16], inputs: f16, sums: f32}
  - family: mma
    ptx: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
    sass: 'HMMA\.16816\.F32'
    holes: {shape: [16, 8, 16], inputs: f16, sums: f32}

mma_bf16_fp32:
  - archs: [sm_90a]
    family: wgmma
    ptx: wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16
    sass: 'HGMMA\.64x256x16\.F32\.BF16'
    holes: {shape: [64, 256, 16], inputs: bf16, sums: f32}
  - archs: [sm_100a, sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::f16
    sass: 'UTCHMMA'
    holes: {shape: [128, 256, 16], inputs: bf16, sums: f32}
  - family: mma
    ptx: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
    sass: 'HMMA\.16816\.F32\.BF16'
    holes: {shape: [16, 8, 16], inputs: bf16, sums: f32}

mma_fp8_fp16:  # on sm_90a, sm_100a and sm_103a, mma.sync only emulates this in fp16
  - archs: [sm_90a]
    family: wgmma
    ptx: wgmma.mma_async.sync.aligned.m64n256k32.f16.e4m3.e4m3
    sass: 'QGMMA\.64x256x32\.F16\.E4M3\.E4M3'
    holes: {shape: [64, 256, 32], inputs: e4m3, sums: f16}
  - archs: [sm_100a, sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::f8f6f4
    sass: 'UTCQMMA'
    holes: {shape: [128, 256, 32], inputs: e4m3, sums: f16}
  - archs: [sm_89, sm_120a]
    family: mma
    ptx: mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16
    sass: 'QMMA\.16832\.F16\.E4M3\.E4M3'
    holes: {shape: [16, 8, 32], inputs: e4m3, sums: f16}
  - lacks: tensor cores before sm_89 have no fp8

mma_fp8_fp32:  # on sm_90a, sm_100a and sm_103a, mma.sync only emulates this in fp16
  - archs: [sm_90a]
    family: wgmma
    ptx: wgmma.mma_async.sync.aligned.m64n256k32.f32.e4m3.e4m3
    sass: 'QGMMA\.64x256x32\.F32\.E4M3\.E4M3'
    holes: {shape: [64, 256, 32], inputs: e4m3, sums: f32}
  - archs: [sm_100a, sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::f8f6f4
    sass: 'UTCQMMA'
    holes: {shape: [128, 256, 32], inputs: e4m3, sums: f32}
  - archs: [sm_89, sm_120a]
    family: mma
    ptx: mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32
    sass: 'QMMA\.16832\.F32\.E4M3\.E4M3'
    holes: {shape: [16, 8, 32], inputs: e4m3, sums: f32}
  - lacks: tensor cores before sm_89 have no fp8

mma_mxfp8_fp32:
  - archs: [sm_100a, sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::mxf8f6f4.block_scale.block32
    sass: 'UTCQMMA'
    holes: {shape: [128, 256, 32], inputs: e4m3, sums: f32, scales: ue8m0}
  - archs: [sm_120a]
    family: mma
    ptx: mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0
    sass: 'QMMA\.SF\.16832\.F32\.E4M3\.E4M3\.E8'
    holes: {shape: [16, 8, 32], inputs: e4m3, sums: f32, scales: ue8m0}
  - lacks: tensor cores before sm_100a have no block scaling

mma_mxfp6_fp32:
  - archs: [sm_100a, sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::mxf8f6f4.block_scale.block32
    sass: 'UTCQMMA'
    holes: {shape: [128, 256, 32], inputs: e3m2, sums: f32, scales: ue8m0}
  - archs: [sm_120a]
    family: mma
    ptx: mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e3m2.e3m2.f32.ue8m0
    sass: 'QMMA\.SF\.16832\.F32\.E3M2\.E3M2\.E8'
    holes: {shape: [16, 8, 32], inputs: e3m2, sums: f32, scales: ue8m0}
  - lacks: tensor cores before sm_100a have no block scaling

mma_mxfp4_fp32:  # sm_103a reaches its rate only with K = 96
  - archs: [sm_100a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::mxf4.block_scale.block32
    sass: 'UTCOMMA'
    holes: {shape: [128, 256, 64], inputs: e2m1, sums: f32, scales: ue8m0}
  - archs: [sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::mxf4.block_scale.block32
    sass: 'UTCOMMA'
    holes: {shape: [128, 256, 96], inputs: e2m1, sums: f32, scales: ue8m0}
  - archs: [sm_120a]
    family: mma
    ptx: mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0
    sass: 'OMMA\.SF\.16864\.F32\.E2M1\.E2M1\.E8'
    holes: {shape: [16, 8, 64], inputs: e2m1, sums: f32, scales: ue8m0}
  - lacks: tensor cores before sm_100a have no block scaling

mma_nvfp4_fp32:
  - archs: [sm_100a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::mxf4nvf4.block_scale.block16
    sass: 'UTCOMMA\.4X'
    holes: {shape: [128, 256, 64], inputs: e2m1, sums: f32, scales: ue4m3}
  - archs: [sm_103a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::mxf4nvf4.block_scale.block16
    sass: 'UTCOMMA\.BLOCK16'
    holes: {shape: [128, 256, 96], inputs: e2m1, sums: f32, scales: ue4m3}
  - archs: [sm_120a]
    family: mma
    ptx: mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3
    sass: 'OMMA\.SF\.16864\.F32\.E2M1\.E2M1\.UE4M3\.4X'
    holes: {shape: [16, 8, 64], inputs: e2m1, sums: f32, scales: ue4m3}
  - lacks: tensor cores before sm_100a have no block scaling

mma_int8_int32:  # sm_103a's tcgen05.mma has no integer kind
  - archs: [sm_90a]
    family: wgmma
    ptx: wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8
    sass: 'IGMMA\.64x256x32\.S8\.S8'
    holes: {shape: [64, 256, 32], inputs: s8, sums: s32}
  - archs: [sm_100a]
    family: tcgen05
    ptx: tcgen05.mma.cta_group::1.kind::i8
    sass: 'UTCIMMA'
    holes: {shape: [128, 256, 32], inputs: s8, sums: s32}
  - family: mma
    ptx: mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32
    sass: 'IMMA\.16832\.S8\.S8'
    holes: {shape: [16, 8, 32], inputs: s8, sums: s32}

mma_fp64_fp64:  # after sm_90a, ptxas splits the larger shapes into m8n8k4
  - archs: [sm_90a]
    family: mma
    ptx: mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64
    sass: 'DMMA\.16x8x16'
    holes: {shape: [16, 8, 16], inputs: f64, sums: f64}
  - family: mma
    ptx: mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64
    sass: 'DMMA\.(884|8x8x4)'
    holes: {shape: [8, 8, 4], inputs: f64, sums: f64}

mma_sync_fp16_fp32:  # the warp-wide instruction, even where another is faster
  - family: mma
    ptx: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
    sass: 'HMMA\.16816\.F32'
    holes: {shape: [16, 8, 16], inputs: f16, sums: f32}
