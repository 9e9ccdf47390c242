title: AES rounds
function: >-
  void fast(void *out, const void *in, const void *keys, int rounds) works on one 16-byte block, with expanded keys. Its
  option `step` is encrypt, decrypt (with the keys of encryption), decrypt_prepared (the equivalent inverse cipher), round or
  last_round. With `native`, the keys are big-endian columns held as native words.
reference: aes_reference
shape: [["^"]]
options: {step: encrypt, native: false}
forms:
  - operands:
      state: &block {kind: written, of: [8, 32], size: "16"}
      keys: &key {kind: read, of: [8, 32], size: "16"}
    choose: &round {step: [round, last_round], native: [false, true]}
    call: $fast($state, $state, $keys, 1);
  - operands:
      out: &out {kind: written, of: [8, 32], size: "16", may_be: in}
      in: &in {kind: read, of: [8, 32], size: "16"}
      keys: *key
    choose: *round
    call: $fast($out, $in, $keys, 1);
  - operands:
      state: *block
      keys: &schedule {kind: read, of: [8, 32], size: 16 * (rounds + 1)}
    choose: &fixed {step: &steps [encrypt, decrypt, decrypt_prepared], native: [false, true], rounds: [10, 12, 14]}
    call: $fast($state, $state, $keys, $rounds);
  - operands: {out: *out, in: *in, keys: *schedule}
    choose: *fixed
    call: $fast($out, $in, $keys, $rounds);
  - operands: {out: *out, in: *in, keys: *schedule, rounds: {kind: choice, among: [10, 12, 14]}}
    choose: &given {step: *steps, native: [false, true]}
    call: $fast($out, $in, $keys, (int)$rounds);
  - operands:
      out: *out
      in: *in
      keys: {kind: read, of: [8, 32], size: key_bits / 2 + 112}
      key_bits: {kind: choice, among: [128, 192, 256]}
    choose: *given
    call: $fast($out, $in, $keys, (int)$key_bits / 32 + 6);
implementations:
  - {name: aesni, arch: x86_64, needs: [ssse3, aes], template: aes, has_run: hardware}
  - {name: aes, arch: aarch64, needs: [aes], template: aes, has_run: emulator}
pitfalls:
  - The instructions take a fixed time, but the fallback's tables can still leak the key through the cache.
  - One block at a time leaves the unit mostly idle. A mode that keeps eight in flight would gain more.
