title: SHA-256
function: >-
  void fast(void *state, const void *data, size_t blocks) compresses 64-byte blocks into eight native words. With the option
  `native`, the blocks hold native words too. With `whole`, it is void fast(void *digest, const void *data, size_t size),
  which pads a message and writes its 32 bytes.
reference: sha256_reference
shape: [["^"], ["+"], [">>"]]
options: {native: false, whole: false}
forms:
  - operands:
      state: &state {kind: written, of: [32], size: "32"}
      data: {kind: read, of: [8, 32], size: "64"}
    choose: {native: [false, true]}
    call: $fast($state, $data, 1);
  - operands:
      state: *state
      data: {kind: read, of: [8, 32], size: 64 * blocks}
      blocks: {kind: length}
    choose: {native: [false, true]}
    call: $fast($state, $data, $blocks);
  - operands:
      digest: {kind: written, of: [8], size: "32"}
      data: {kind: read, of: [8], size: size}
      size: {kind: length, counts_bits: true}
    choose: {whole: [true]}
    call: $fast($digest, $data, $size);
implementations:
  - {name: sha, arch: x86_64, needs: [sse4_1, sha_ni], template: sha256, has_run: hardware}
  - {name: sha2, arch: aarch64, needs: [sha2], template: sha256, has_run: emulator}
pitfalls:
  - If the original wipes its message schedule from the stack, the new path does not.
