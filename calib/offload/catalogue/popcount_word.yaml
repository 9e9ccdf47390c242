title: population count of a word
function: unsigned fast(uint64_t word) counts the bits that are set.
reference: popcount_word_reference
shape: [["&", "%", index, popcount]]
forms:
  - operands:
      word: {kind: word, of: [8, 16, 32, 64], bits: 64}
    value: $fast($word)
implementations:
  - {name: popcnt, arch: x86_64, needs: [popcnt], template: popcount_word, has_run: hardware}
  - {name: cnt, arch: aarch64, needs: [], template: popcount_word, has_run: emulator}
pitfalls:
  - It is timed as a call. A loop that inlines and vectorises the original may be quicker without the patch.
