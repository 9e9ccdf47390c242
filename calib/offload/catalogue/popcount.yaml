title: population count
function: uint64_t fast(const void *data, size_t size) counts the bits that are set in the bytes.
reference: popcount_reference
shape: [["&", "%", ">>", index, popcount], [loop]]
forms:
  - operands:
      data: {kind: read, of: [8, 16, 32, 64], size: count * width}
      count: {kind: length, counts_bits: true}
    value: $fast($data, $count * $width)
implementations:
  - {name: popcnt, arch: x86_64, needs: [popcnt], template: popcount, bits: 64, has_run: hardware}
  - {name: avx2, arch: x86_64, needs: [popcnt, avx2], template: popcount, bits: 256, has_run: hardware}
  - {name: vpopcntq, arch: x86_64, needs: [popcnt, avx512_vpopcntdq], template: popcount, bits: 512, has_run: hardware}
  - {name: cnt, arch: aarch64, needs: [], template: popcount, bits: 128, has_run: emulator}
pitfalls:
  - A loop that clears one bit at a time is quick on sparse data, so zeros are timed too.
