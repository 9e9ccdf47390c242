# Processor features, by their names in /proc/cpuinfo, and how a patch asks for each as it runs.
#   target    the function attribute that lets the compiler use it
#   builtin   its name for __builtin_cpu_supports, which also asks whether the system saves its registers
#   cpuid     leaf 7: the subleaf, register and bit, where some compiler's builtin lacks the name
#   permit    the state that Linux must first be asked for, with arch_prctl
#   hwcap     its bit in AT_HWCAP
#   since     the first gcc and clang that have its intrinsics, where later than 8
x86_64:
  ssse3: {target: ssse3, builtin: ssse3}
  sse4_1: {target: sse4.1, builtin: sse4.1}
  sse4_2: {target: sse4.2, builtin: sse4.2}
  popcnt: {builtin: popcnt}
  aes: {target: aes, builtin: aes}
  pclmulqdq: {target: pclmul, builtin: pclmul}
  vpclmulqdq: {target: vpclmulqdq, builtin: vpclmulqdq}
  avx2: {target: avx2, builtin: avx2}
  avx512bw: {target: avx512bw, builtin: avx512bw}
  avx512vl: {target: avx512vl, builtin: avx512vl}
  avx512_vnni: {target: avx512vnni, builtin: avx512vnni}
  avx512_vpopcntdq: {target: avx512vpopcntdq, builtin: avx512vpopcntdq}
  avx_vnni: {target: avxvnni, cpuid: [1, eax, 4], since: [11, 12]}
  amx_int8: {target: "amx-tile,amx-int8", cpuid: [0, edx, 25], permit: 18, since: [11, 12]}
  sha_ni: {target: sha, cpuid: [0, ebx, 29]}
  erms: {cpuid: [0, ebx, 9]}
aarch64:
  aes: {hwcap: 3}
  pmull: {hwcap: 4}
  sha2: {hwcap: 6}
  crc32: {hwcap: 7}
  asimddp: {hwcap: 20}
