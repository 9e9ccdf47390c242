title: 8-bit dot product
function: >-
  int64_t fast(const void *a, const void *b, size_t count) is the exact sum of products. Its options `a_signed` and
  `b_signed` say how the bytes are read.
reference: dot_reference
shape: [["*"], [loop]]
options: {a_signed: true, b_signed: true}
forms:
  - operands: &both
      a: {kind: read, of: [8], size: count}
      b: {kind: read, of: [8], size: count}
      count: {kind: length}
    choose: &signs {a_signed: [true, false], b_signed: [true, false]}
    value: $fast($a, $b, $count)
  - operands: {<<: *both, start: {kind: word, of: [32, 64]}}
    choose: *signs
    value: (int64_t)($start + (uint64_t)$fast($a, $b, $count))
  - operands: {<<: *both, sum: {kind: written, of: [32], size: "4"}}
    choose: *signs
    call: "*$sum = (__typeof__(*$sum))$fast($a, $b, $count);"
implementations:
  - {name: avx2, arch: x86_64, needs: [avx2], template: dot, has_run: hardware}
  - {name: avx_vnni, arch: x86_64, needs: [avx2, avx_vnni], template: dot, has_run: never}
  - {name: avx512_vnni, arch: x86_64, needs: [avx512vl, avx512_vnni], template: dot, has_run: hardware}
  - {name: dotprod, arch: aarch64, needs: [asimddp], template: dot, has_run: emulator}
pitfalls:
  - vpmaddubsw saturates each pair of products, so the AVX2 code widens to 16 bits first.
  - The sum is exact, and then cut to the function's type. An original that saturates is a near miss.
