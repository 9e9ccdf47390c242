title: copy
function: void fast(void *to, const void *from, size_t size) copies bytes that do not overlap.
reference: copy_reference
shape: [[loop], [store]]
forms:
  - operands:
      to: {kind: written, of: [8, 16, 32, 64], size: count * width}
      from: {kind: read, of: [8, 16, 32, 64], size: count * width}
      count: {kind: length}
    call: $fast($to, $from, $count * $width);
implementations:
  - {name: libc, arch: x86_64, needs: [], template: copy, has_run: hardware}
  - {name: rep_movsb, arch: x86_64, needs: [erms], template: copy, has_run: hardware}
  - {name: libc, arch: aarch64, needs: [], template: copy, has_run: emulator}
pitfalls:
  - A forward loop over ranges that overlap repeats a pattern, as LZ77 needs. Those calls keep the original.
