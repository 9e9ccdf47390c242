title: fill
function: void fast(void *to, uint8_t byte, size_t size) sets every byte.
reference: fill_reference
shape: [[loop], [store]]
forms:
  - operands:
      to: {kind: written, of: [8], size: size}
      byte: {kind: word, of: [8, 32], bits: 8}
      size: {kind: length}
    call: $fast($to, $byte, $size);
  - operands:
      to: {kind: written, of: [8, 16, 32, 64], size: count * width}
      count: {kind: length}
    call: $fast($to, 0, $count * $width);
implementations:
  - {name: libc, arch: x86_64, needs: [], template: fill, has_run: hardware}
  - {name: rep_stosb, arch: x86_64, needs: [erms], template: fill, has_run: hardware}
  - {name: libc, arch: aarch64, needs: [], template: fill, has_run: emulator}
pitfalls:
  - A loop that wipes a secret must stay a loop, so code that uses `volatile` or assembly is left alone.
