fma_fp32: {ptx: fma.rn.f32, sass: FFMA}
