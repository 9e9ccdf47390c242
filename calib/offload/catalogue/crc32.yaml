title: CRC-32
function: >-
  uint32_t fast(uint32_t crc, const void *data, size_t size) runs a CRC register over the bytes, and inverts nothing. Its
  options are `polynomial`, as the shifting loop holds it, and `reflected`, which is true when that shifts right.
reference: crc_reference
shape: [["^"], [loop]]
options: {polynomial: 0xEDB88320, reflected: true}
forms:
  - operands: &whole
      data: {kind: read, of: [8], size: size}
      size: {kind: length}
    choose: &fresh {first: ["0xffffffffu", "0"], after: ["~", ""]}
    value: $after$fast($first, $data, $size)
  - operands: {<<: *whole, seed: {kind: word, of: [32, 64], bits: 32, whole: true}}
    choose: &inversions {before: ["~", ""], after: ["~", ""]}
    value: $after$fast($before$seed, $data, $size)
  - operands: &held {<<: *whole, state: {kind: written, of: [32], size: "4"}}
    choose: *inversions
    call: "*$state = $after$fast($before*$state, $data, $size);"
  - operands: *held
    choose: *fresh
    call: "*$state = $after$fast($first, $data, $size);"
implementations:
  - {name: pclmul, arch: x86_64, needs: [sse4_1, pclmulqdq], template: crc_folding, bits: 128, has_run: hardware}
  - {name: vpclmul256, arch: x86_64, needs: [pclmulqdq, avx2, vpclmulqdq], template: crc_folding, bits: 256, has_run: hardware}
  - {name: vpclmul512, arch: x86_64, needs: [pclmulqdq, avx512bw, vpclmulqdq], template: crc_folding, bits: 512, has_run: hardware}
  - {name: pmull, arch: aarch64, needs: [pmull], template: crc_folding, bits: 128, has_run: emulator}
pitfalls:
  - The constants are powers of x for this one polynomial. If that changes, take the patch out and make it again.
  - A table is quicker for a few bytes, since the last reduction has a fixed cost.
