title: CRC-32C
function: >-
  uint32_t fast(uint32_t crc, const void *data, size_t size) runs the Castagnoli register over the bytes, low bit first.
  It inverts nothing.
reference: crc_reference
shape: [["^"], [loop]]
options: {polynomial: 0x82F63B78, reflected: true}
forms: crc32
implementations:
  - {name: crc32, arch: x86_64, needs: [sse4_2], template: crc_instruction, has_run: hardware}
  - {name: pclmul, arch: x86_64, needs: [sse4_2, pclmulqdq], template: crc_folding, bits: 128, has_run: hardware}
  - {name: vpclmul256, arch: x86_64, needs: [sse4_2, pclmulqdq, avx2, vpclmulqdq], template: crc_folding, bits: 256, has_run: hardware}
  - {name: vpclmul512, arch: x86_64, needs: [sse4_2, pclmulqdq, avx512bw, vpclmulqdq], template: crc_folding, bits: 512, has_run: hardware}
  - {name: crc32, arch: aarch64, needs: [crc32], template: crc_instruction, has_run: emulator}
  - {name: pmull, arch: aarch64, needs: [crc32, pmull], template: crc_folding, bits: 128, has_run: emulator}
pitfalls:
  - The crc32 instruction of x86 has Castagnoli's polynomial, and not that of zlib or Ethernet.
  - The instruction inverts nothing, so the patch keeps the function's own inversions around it.
