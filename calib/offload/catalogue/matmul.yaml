title: 8-bit matrix multiply
function: >-
  void fast(void *c, const void *a, const void *b, size_t m, size_t n, size_t k) sets the m by n 32-bit words of c to the
  product of a (m by k bytes) and b (k by n), all by rows. Its options are `a_signed`, `b_signed`, `transposed` (b is n by k)
  and `adds` (to what c holds).
reference: matmul_reference
shape: [["*"], [loop]]
options: {a_signed: true, b_signed: true, transposed: false, adds: false}
largest: 96
forms:
  - operands: &three
      a: {kind: read, of: [8], size: m * k}
      b: {kind: read, of: [8], size: k * n}
      c: {kind: written, of: [32], size: 4 * m * n}
      m: {kind: length}
      n: {kind: length}
      k: {kind: length}
    choose: &kinds {a_signed: [true, false], b_signed: [true, false], transposed: [false], adds: [false, true]}
    call: $fast($c, $a, $b, $m, $n, $k);
  - operands: {<<: *three, m: {kind: length, switches: false}, n: {kind: length, switches: false}}
    choose: {<<: *kinds, transposed: [true]}
    call: $fast($c, $a, $b, $m, $n, $k);
  - operands:
      a: {kind: read, of: [8], size: n * n}
      b: {kind: read, of: [8], size: n * n}
      c: {kind: written, of: [32], size: 4 * n * n}
      n: {kind: length}
    choose: {<<: *kinds, transposed: [false, true]}
    call: $fast($c, $a, $b, $n, $n, $n);
  - operands:  # a matrix times a vector
      a: {kind: read, of: [8], size: m * k}
      b: {kind: read, of: [8], size: k}
      c: {kind: written, of: [32], size: 4 * m}
      m: {kind: length, switches: false}
      k: {kind: length}
    choose: {<<: *kinds, transposed: [true]}
    call: $fast($c, $a, $b, $m, 1, $k);
implementations:
  - {name: avx2, arch: x86_64, needs: [avx2], template: matmul, has_run: hardware}
  - {name: avx_vnni, arch: x86_64, needs: [avx2, avx_vnni], template: matmul, has_run: never}
  - {name: avx512_vnni, arch: x86_64, needs: [avx512vl, avx512_vnni], template: matmul, has_run: hardware}
  - {name: amx, arch: x86_64, needs: [amx_int8], template: matmul_amx, has_run: never}
  - {name: dotprod, arch: aarch64, needs: [asimddp], template: matmul, has_run: emulator}
pitfalls:
  - Unless b is transposed, it is rearranged on every call, through 4 KiB of stack.
  - Once Linux has granted AMX, every signal's frame is 8 KiB larger, and the code releases any tiles that the caller held.
