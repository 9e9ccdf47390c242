"""Mutation tests: a sound benchmark, broken in each way that makes one lie, must fail the code stage."""

import itertools
from dataclasses import replace

import pytest

from calib.core.listing import Instruction
from calib.isas.disassemble import disassemble
from calib.isas.tables import ARCHITECTURES
from calib.validate.code import check_code
from tests.synthetic import machine, plan
from tests.toolchains import binaries_for, built

MIB = 1 << 20
SOUND = {
    "latency": ("latency", {"op": "mul_i64"}),
    "xor": ("latency", {"op": "xor_i64"}),
    "fma": ("latency", {"op": "fma_fp64"}),
    "divide": ("throughput", {"op": "div_i64"}),
    "vector": ("throughput", {"op": "add_fp64x2"}),
    "chase": ("chase", {"footprint": 8192}),
    "triad": ("bandwidth", {"kernel": "triad", "footprint": MIB}),
    "gather": ("random_access", {"footprint": MIB}),
    "sparse": ("sparse_matrix", {"footprint": MIB}),
    "forwarding": ("store_forwarding", {}),
    "window": ("window", {"of": "store_queue", "footprint": MIB}),
    "branch": ("mispredict", {}),
    "mixes": ("issue", {}),
    "ping_pong": ("ping_pong", {}),
    "sequence": ("sequence", {"of": "move_then_add_i64"}),
}

X86, ARM = "x86_64", "aarch64"
MUTATIONS = [
    # what is wrong, the architecture, the benchmark, the text replaced and its replacement, the reason given
    ("folded", X86, "latency", ".rept 61", ".rept 30", "holds 30 `imul`, not 61"),
    (
        "chained",
        X86,
        "sequence",
        "mov rax, rbx",
        "mov rax, rax",
        "longest chain holds 192 instructions, not 0",
    ),
    ("chained", ARM, "sequence", "mov x2, x3", "mov x2, x2", "longest chain holds 192 instructions, not 0"),
    ("folded", ARM, "latency", ".rept 61", ".rept 30", "holds 30 `mul`, not 61"),
    ("hoisted", X86, "latency", r'"7:\n"', r'"imul rax, rcx\n7:\n.if 0\n"', "holds 0 `imul`"),
    ("hoisted", ARM, "latency", r'"7:\n"', r'"mul x2, x2, x4\n7:\n.if 0\n"', "holds 0 `mul`"),
    (
        "spilled",
        X86,
        "latency",
        "imul rax, rcx",
        r"imul rax, rcx\nmov [rsp-8], rax\nmov rax, [rsp-8]",
        "not in the claim",
    ),
    (
        "spilled",
        ARM,
        "latency",
        "mul x2, x2, x4",
        r"mul x2, x2, x4\nstr x2, [sp]\nldr x2, [sp]",
        "not in the claim",
    ),
    ("memory operand", X86, "latency", "imul rax, rcx", "imul rax, [rsi]", "not in the claim"),
    (
        "added to the chain",
        X86,
        "latency",
        "imul rax, rcx",
        r"imul rax, rcx\nadd rax, rcx",
        "not in the claim",
    ),
    (
        "added to the chain",
        ARM,
        "latency",
        "mul x2, x2, x4",
        r"mul x2, x2, x4\nadd x2, x2, x4",
        "not in the claim",
    ),
    ("helper on the chain", X86, "divide", "xor edx, edx", "xor edx, eax", "waits for an earlier result"),
    ("unchained", X86, "latency", "imul rax, rcx", "imul rax, rcx, 3", "waits for no earlier result"),
    ("unchained", ARM, "latency", "mul x2, x2, x4", "mul x2, x4, x4", "waits for no earlier result"),
    ("zero idiom", X86, "xor", "xor rax, rcx", "xor rax, rax", "waits for no earlier result"),
    ("zero idiom", ARM, "xor", "eor x2, x2, x4", "eor x2, x2, x2", "waits for no earlier result"),
    ("narrower", X86, "latency", "imul rax, rcx", "imul eax, ecx", "not in the claim"),
    ("narrower", ARM, "latency", "mul x2, x2, x4", "mul w2, w2, w4", "not in the claim"),
    ("through the addend", X86, "fma", "xmm0, xmm0, xmm2", "xmm0, xmm2, xmm2", "only through its addend"),
    ("through the addend", ARM, "fma", "d0, d0, d2, d0", "d0, d2, d2, d0", "only through its addend"),
    ("chains joined", X86, "vector", "addpd xmm1, xmm2", "addpd xmm1, xmm0", "joins two chains"),
    ("chains merged", ARM, "vector", "v1.2d, v1.2d, v2.2d", "v0.2d, v0.2d, v2.2d", "not 31 of length"),
    ("chain forked", ARM, "vector", "v1.2d, v1.2d, v2.2d", "v1.2d, v0.2d, v2.2d", "forks"),
    ("one address", X86, "chase", "mov rax, [rax + 0]", "mov rax, [rbx + 0]", "waits for no earlier result"),
    ("one address", ARM, "chase", "ldr x2, [x2, #0]", "ldr x2, [x3, #0]", "waits for no earlier result"),
    ("displaced", X86, "chase", "[rax + 0]", "[rax + 4096]", "plain base register"),
    ("indexed", ARM, "chase", "[x2, #0]", "[x3, x2]", "not in the claim"),
    ("pointer stands", X86, "triad", "add rbx, 1024", "add rbx, 64", "does not move on by 1024"),
    ("pointer stands", ARM, "triad", "add x3, x3, #512", "add x3, x3, #32", "does not move on by 512"),
    ("same vector twice", X86, "triad", "[rbx + 64]", "[rbx + 0]", "do not cover 1024 bytes"),
    ("same vector twice", ARM, "triad", "[x3, #1, mul vl]", "[x3, #0, mul vl]", "do not cover 512 bytes"),
    ("result dropped", X86, "triad", "[rax + 64], zmm0", "[rax + 64], zmm15", "does not take"),
    ("index unused", X86, "gather", "[r9 + 8*r10]", "[r9 + 8*rcx]", "does not take"),
    ("index unused", ARM, "gather", "[x6, x7, lsl #3]", "[x6, x4, lsl #3]", "does not take"),
    (
        "not forwarded",
        X86,
        "forwarding",
        "mov rbx, [%[state] + 8]",
        "mov rbx, [%[state] + 0]",
        "waits for no earlier",
    ),
    (
        "not forwarded",
        ARM,
        "forwarding",
        "ldr x3, [%[state], #8]",
        "ldr x3, [%[state], #0]",
        "waits for no earlier",
    ),
    ("filler waits", X86, "window", "+ 64], r8", "+ 64], rax", "waits for an earlier miss"),
    ("filler waits", ARM, "window", "str x5,", "str x2,", "waits for an earlier miss"),
    ("not steered", X86, "branch", "test rbx, rbx", "test r8, r8", "does not take"),
    ("not steered", ARM, "branch", "tst x3, x3", "tst x5, x5", "does not take"),
    ("half the trips", X86, "latency", "sub %[trips], 1", "sub %[trips], 2", "count down by one"),
    ("half the trips", ARM, "latency", "%[trips], #1", "%[trips], #2", "count down by one"),
    ("fixed trips", X86, "latency", ".p2align 6", "mov %[trips], 9", "not the kernel's argument"),
    ("fixed trips", ARM, "latency", ".p2align 6", "lsr %[trips], %[trips], #1", "not the kernel's argument"),
    ("one trip", X86, "latency", "jne 7b", "je 7b", "count down by one"),
    ("no loop", ARM, "latency", "b.ne 7b", "nop", "there is no loop"),
    ("early exit", X86, "latency", r'"7:\n"', r'"7:\njs 9f\n"', "leaves the loop"),
    ("loop skipped", ARM, "latency", ".p2align 6", "cbz x2, 9f", "branches outside the loop"),
    ("a call", X86, "latency", ".p2align 6", "call rcx", "cannot be followed"),
    ("unknown", X86, "latency", ".p2align 6", "rdtsc", "cannot be followed"),
    ("unknown", ARM, "latency", ".p2align 6", "mrs x0, cntvct_el0", "cannot be followed"),
]
_names = itertools.count()


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    made = {}
    return lambda arch: (
        made.get(arch) or made.setdefault(arch, binaries_for(arch, tmp_path_factory.mktemp(arch)))
    )


def sound(arch, name):
    method, arguments = SOUND[name]
    if (arch, name) == ("riscv64", "vector"):  # its vectors have no fixed length
        arguments = {"op": "add_fp64_rvv"}
    return plan(method, machine(arch), **arguments).benchmark


@pytest.mark.parametrize(
    ("fault", "arch", "name", "old", "new", "reason"), MUTATIONS, ids=[f"{m[0]}-{m[1]}" for m in MUTATIONS]
)
def test_a_broken_benchmark_is_rejected(binaries, fault, arch, name, old, new, reason):
    benchmark = sound(arch, name)
    assert old in benchmark.source
    source = benchmark.source.replace(old, new).replace("        : [trips]", '"9:\\n" : [trips]')
    if fault == "hoisted":
        source = source.replace(r'".endr\n"', r'".endr\n.endif\n"')
    verdict = built(binaries(arch), replace(benchmark, name=f"mutant_{next(_names)}", source=source)).verdict
    assert verdict.failed
    assert reason in verdict.reason


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize("name", SOUND)
def test_no_instruction_of_a_loop_can_be_dropped_doubled_or_joined_by_another(binaries, arch, name):
    benchmark = sound(arch, name)
    claim, result = benchmark.claims[0], built(binaries(arch), benchmark)
    listing = disassemble(result.binary, arch, [claim.function], 32)[claim.function]
    code = listing.instructions
    end, start = [(i, held.target) for i, held in enumerate(code) if held.target is not None][-1]
    assert result.verdict.verdict == "pass"

    stranger = Instruction("yield", "yield", 4)
    for at in sorted({*range(start, end, 1 + (end - start) // 12), end - 1, end}):
        for stand_in in ((), (code[at], code[at]), (stranger, code[at])):
            mutant = replace(listing, instructions=(*code[:at], *stand_in, *code[at + 1 :]))
            assert check_code([claim], {claim.function: mutant}).failed, (at, stand_in)


def test_source_that_does_not_compile_fails_with_the_compilers_words(binaries):
    benchmark = sound(X86, "latency")
    verdict = built(
        binaries(X86), replace(benchmark, name="broken", source=benchmark.source + "#error no good")
    ).verdict
    assert verdict.failed
    assert "no good" in verdict.reason
