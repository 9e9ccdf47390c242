"""What a fill may and may not hold, on both architectures. The fills are model-written."""

import subprocess
from types import SimpleNamespace

import pytest

from calib.agent.answers import Refused, vetted
from calib.agent.question import question_for
from calib.backends.cpu.fills.vetting import machine_lacks
from calib.backends.cpu.host import describe_absent, describe_host, host_arch
from calib.backends.cpu.methods import timed_methods
from calib.core.errors import BadInput, MissingTool
from calib.core.machine import Machine
from calib.core.method import Inconclusive, Request, Unsupported
from calib.core.protocols.fills import Question
from calib.pipeline.catalogue import read_spec
from calib.pipeline.filling import fill_argument
from tests.toolchains import binaries_for, built, run

X86, ARM = "x86_64", "aarch64"


def vet(arch, method, fill, expected="", describe="", **words):
    question = Question("q", "cpu", describe_absent(arch), method, describe, expected, words)
    try:
        return vetted(fill, question)
    except MissingTool as missing:
        pytest.skip(missing.cause)


def integer(asm, computes="x + k", **more):
    return {
        "asm": asm,
        "bank": "integer",
        "type": "uint64_t",
        "start": "0x12345",
        "k": "3",
        "computes": computes,
        **more,
    }


def vector(asm, lane, computes, **more):
    return {**integer(asm, computes), "bank": "v128", "type": lane, **more}


@pytest.mark.parametrize(
    ("arch", "fill", "said"),
    [
        (X86, integer("syscall"), "system call"),
        (X86, integer("int 0x80"), "system call"),
        (X86, integer("call {k}"), "is a call"),
        (X86, integer("jmp {k}"), "jumps"),
        (X86, integer("rdtscp", only_on="rax"), "reads a clock"),
        (X86, integer("rex64 syscall"), "disassembles as"),
        (X86, integer("rep ret"), "disassembles as"),
        (X86, integer(".byte 0x0f, 0x05"), "not one plain"),
        (X86, integer("add {x}, {k}\nsyscall"), "not one plain"),
        (X86, integer('add {x}, {k}"); exit(0); ("'), "not one plain"),
        (X86, integer("add {x}, {k} /* "), "not one plain"),
        (X86, integer("rdrand {x}"), "does not read x"),
        (X86, integer("lzcnt {x}, {k}"), "does not read x"),
        (X86, integer("xor {x}, {x}"), "does not read x"),
        (X86, integer("add {x}, [{k}]"), "uses memory"),
        (X86, integer("add {x}, rdi"), "reads rdi"),
        (X86, integer("xadd {x}, {k}"), "writes rcx"),
        (X86, integer("adc {x}, {k}"), "reads flags"),
        (X86, integer("mulx {x}, {x}, {x}"), "reads rdx"),
        (X86, integer("popcnt ax, cx", only_on="rax"), "template lacks"),
        (X86, integer("add {x}, {k}", before=["xor edx, edx"]), "gives no constant"),
        (X86, integer("adc {x}, {k}", before=["popcnt {k}, {k}"]), "is not set-up"),
        (X86, integer("adc {x}, {k}", before=["cmp {x}, {k}"]), "gives no constant"),
        (X86, integer("div {k32}", "x / k", only_on="rax", before=["xor edx, edx"]), "finish early"),
        (X86, integer("div {k}", "x / k", k="1", only_on="rax", before=["xor edx, edx"]), "finish early"),
        (ARM, integer("udiv {x}, {x}, {k}", "x / k", k="1"), "finish early"),
        (X86, vector("mulsd xmm{x}, xmm{k}", "uint64_t", "x"), "lanes of double"),
        (X86, vector("vfmadd231pd xmm{x}, xmm{x}, xmm{k}", "float", "x"), "lanes of double"),
        (ARM, vector("fdiv v{x}.4s, v{x}.4s, v{k}.4s", "uint32_t", "x"), "lanes of float"),
        (ARM, vector("fsqrt v{x}.8h, v{x}.8h", "uint16_t", "x", start="9", needs="asimdhp"), "cannot watch"),
        (X86, {**vector("pabsd xmm{x}, xmm{x}", "uint32_t", "x"), "bank": "v256"}, "not of the bank"),
        (ARM, integer("rbit {x}, {k}"), "does not read x"),
        (X86, integer("add {x}, {k}", "k"), "does not use x"),
        (X86, integer("add {x}, {k}", start="1); exit(0"), "does not match"),
        (X86, integer("add {x}, {k}", start="0.5"), "not a whole number"),
        (X86, integer("add {x}, {k}", approximate=True), "only a real result"),
        (X86, vector("pblendvb xmm{x}, xmm{k}", "uint32_t", "x"), "reads v0"),
        (X86, integer("add {x}, (1 + 2)"), "template lacks"),
        (ARM, integer("add {x}, {x}, #(1 + 2)"), "template lacks"),
        (ARM, integer("svc #0"), "system call"),
        (ARM, integer("bl #8"), "is a call"),
        (ARM, integer("cbz {x}, #8"), "jumps"),
        (ARM, integer("mrs {x}, fpcr"), "reads a clock"),
        (ARM, integer("ldr {x}, [{x}]"), "uses memory"),
        (ARM, integer("swp {x}, {x}, [{k}]", needs="atomics"), "not plain work"),
        (ARM, integer("adc {x}, {x}, {k}"), "reads flags"),
        (ARM, integer("madd {x}, {x}, {k}, x0"), "reads x0"),
    ],
)
def test_assembly_that_leaves_its_hole_or_forms_no_chain_is_refused(arch, fill, said):
    with pytest.raises(Refused, match=said):
        vet(arch, "latency", fill)


@pytest.mark.parametrize(
    ("method", "fill", "said"),
    [
        ("chase", {"asm": "mov {x}, [{x} + 8]"}, "not a plain load"),
        ("chase", {"asm": "lea {x}, [{x}]"}, "not a plain load"),
        ("chase", {"asm": "xchg qword ptr [{x}], {x}"}, "not a plain load"),
        (
            "bandwidth",
            {"asm": "vmovntpd {memory}, ymm{x}", "access": "store", "bank": "v256"},
            "has no store",
        ),
        (
            "bandwidth",
            {"asm": "vbroadcastsd ymm{x}, {memory}", "access": "load", "bank": "v256"},
            "of 32 bytes",
        ),
        ("bandwidth", {"asm": "vlddqu ymm{x}, [r9]", "access": "load", "bank": "v256"}, "address of its own"),
    ],
)
def test_an_access_that_is_not_the_templates_is_refused(method, fill, said):
    with pytest.raises(Refused, match=said):
        vet(X86, method, fill)


def test_expect_code_can_hold_a_fill_to_a_width():
    fill = vector("vpabsd xmm{x}, xmm{x}", "uint32_t", "x")
    assert vet(X86, "latency", fill, "VPABSD xmm")
    with pytest.raises(Refused, match="expects `vpabsd ymm`"):
        vet(X86, "latency", fill, "vpabsd ymm")
    shift = {**vector("vpsllq ymm{x}, ymm{x}, xmm{k}", "uint64_t", "x << k"), "bank": "v256"}
    with pytest.raises(Refused, match="is wider"):
        vet(X86, "latency", shift, "vpsllq xmm")


def test_a_description_that_starts_with_a_width_holds_a_fill_to_it():
    narrow = integer("pdep {x32}, {x32}, {k32}")
    assert vet(X86, "latency", narrow, describe="32-bit deposit")
    assert vet(X86, "latency", narrow, describe="deposit of half of a 64-bit word")
    with pytest.raises(Refused, match="says 64-bit"):
        vet(X86, "latency", narrow, describe="64-bit deposit")
    with pytest.raises(Refused, match="says 256-bit"):
        vet(X86, "latency", vector("vpabsd xmm{x}, xmm{x}", "uint32_t", "x"), describe="a 256-bit absolute")


@pytest.mark.parametrize(
    ("expected", "needs", "beyond"),
    [
        ("sha256rnds2", "sha_ni", True),
        ("vpdpbusd", "avx512_vnni", True),
        ("vpabsd zmm", "", True),
        ("vpabsd ymm", "avx2", False),
        ("ror", "avx512_vnni", False),
        ("", "avx512_vnni", False),
    ],
)
def test_a_missing_feature_is_believed_only_if_the_named_instruction_comes_with_it(expected, needs, beyond):
    machine = Machine(X86, "a synthetic CPU", frozenset({"avx", "avx2"}))
    question = Question("q", "cpu", machine, "latency", "", expected, {})
    assert machine_lacks({"needs": needs}, question) == beyond


def test_an_instruction_that_the_core_folds_away_has_no_throughput():
    fill = fill_argument(vet(X86, "throughput", integer("mov {x32}, {x32}", "(uint32_t)x")))
    experiment = timed_methods()["throughput"].plan(Request({"fill": fill}, describe_absent(X86)))
    with pytest.raises(Inconclusive, match="folds them away"):
        experiment.conclude({(0,): SimpleNamespace(cycles=40), (1,): SimpleNamespace(cycles=11)})


def proved(arch, method, fill, folder, **arguments):
    """The binary, and the points to run it at."""
    words = {name: held for name, held in arguments.items() if isinstance(held, str)}
    arguments["fill"] = fill_argument(vet(arch, method, fill, **words))
    experiment = timed_methods()[method].plan(Request(arguments, describe_absent(arch)))
    made = built(binaries_for(arch, folder), experiment.benchmark)
    assert not made.verdict.failed, made.verdict
    if arch == host_arch():
        try:
            timed_methods()[method].plan(Request(arguments, describe_host()))
        except Unsupported as lacking:
            pytest.skip(lacking.cause)
    return (
        made.binary,
        "--memory",
        experiment.run.memory_bytes,
        *(",".join(map(str, at)) for at in experiment.points),
    )


DOT = "lane s = x; for (int b = 0; b < 32; b += 8) s += (x >> b & 255) * (k >> b & 255); return s;"
WIDE = "0x7edcba9876543210"
SOUND = [
    (
        X86,
        "throughput",
        integer(
            "idiv {k}", "(int64_t)x / (int64_t)k", k="1", start=WIDE, only_on="rax", before=["mov edx, 0"]
        ),
        {},
    ),
    (ARM, "latency", vector("sli v{x}.4s, v{k}.4s, #8", "uint32_t", "k << 8 | x & 255"), {}),
    (
        X86,
        "throughput",
        integer("mulx {x}, rax, {k}", "(__uint128_t)x * k >> 64", only_on="rdx", k="-5", needs="bmi2"),
        {},
    ),
    (X86, "throughput", integer("bswap {x32}", "__builtin_bswap32(x)"), {}),
    (X86, "latency", integer("adc {x}, {k}", before=["clc"]), {}),
    (
        X86,
        "latency",
        vector("rsqrtps xmm{x}, xmm{x}", "float", "1 / sqrtf(x)", start="2.5", approximate=True),
        {},
    ),
    (
        X86,
        "chase",
        {"asm": "movbe {x}, [{x}]", "stored": "__builtin_bswap64(x)", "needs": "movbe"},
        {"footprint": 8192},
    ),
    (
        X86,
        "bandwidth",
        {"asm": "movntpd {memory}, xmm{x}", "access": "store", "bank": "v128"},
        {"footprint": 1 << 16, "kernel": "triad"},
    ),
    (ARM, "throughput", integer("add {x}, {k}, {x}, lsl #3", "k + (x << 3)"), {}),
    (ARM, "latency", integer("adc {x}, {x}, {k}", "x + k + 1", before=["cmp {k}, {k}"]), {}),
    (ARM, "latency", vector("udot v{x}.4s, v{x}.16b, v{k}.16b", "uint32_t", DOT, needs="asimddp"), {}),
    (ARM, "throughput", {**vector("neg z{x}.s, p0/m, z{x}.s", "uint32_t", "-x"), "bank": "sve"}, {}),
    (ARM, "latency", integer("sdiv {x}, {x}, {k}", "(int64_t)x / (int64_t)k", k="1", start=WIDE), {}),
    (ARM, "chase", {"asm": "ldar {x}, [{x}]"}, {"footprint": 8192}),
    (
        ARM,
        "bandwidth",
        {"asm": "stnt1d {z{x}.d}, p0, {memory}", "access": "store", "bank": "sve"},
        {"footprint": 4096, "kernel": "write"},
    ),
]


@pytest.mark.parametrize(("arch", "method", "fill", "arguments"), SOUND)
def test_a_sound_fill_is_proved_and_computes_what_it_says(arch, method, fill, arguments, tmp_path):
    visit = run(arch, *proved(arch, method, fill, tmp_path, **arguments))
    assert visit.points and all(point.correct for point in visit.points)


@pytest.mark.parametrize(
    ("arch", "fill", "said"),
    [
        (X86, vector("sqrtsd xmm{x}, xmm{k}", "double", "i ? x : sqrt(k)"), "no chain"),
        (X86, vector("pcmpeqd xmm{x}, xmm{x}", "uint32_t", "x | ~x"), "no chain"),
        (X86, vector("mulps xmm{x}, xmm{k}", "float", "x * k", k="0.5"), "drift"),
        (ARM, integer("bic {x}, {x}, {x}", "x * 0"), "no chain"),
        (ARM, integer("rbit {x}, {x}", "~x"), "wrong result"),
    ],
)
def test_what_only_running_can_show_stops_the_benchmark(arch, fill, said, tmp_path):
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        run(arch, *proved(arch, "latency", fill, tmp_path))
    assert said in stopped.value.stderr


def test_an_instruction_newer_than_capstone_is_proved():
    fill = vector("{vex} vpdpbusd xmm{x}, xmm{x}, xmm{k}", "uint32_t", DOT, needs="avx_vnni")
    assert vet(X86, "latency", fill, "vpdpbusd")
    with pytest.raises(Refused, match="does not read x"):
        vet(X86, "latency", vector("vcvtneps2bf16 xmm{x}, xmm{k}", "uint32_t", "x"))


def test_no_fill_is_asked_for_or_taken_on_an_instruction_set_without_rules(tmp_path):
    described = 'measure new: cycles { method latency(describe = "an add") }'
    (spec := tmp_path / "spec.cal").write_text(
        f"target t = cpu() {described} measure own: cycles {{ method latency(op = add_i64) }}"
    )
    measures, machine = read_spec(spec).targets[0].definitions, Machine("synthetic64", "", frozenset())
    assert question_for(measures["own"], "cpu", machine, machine.arch) is None
    with pytest.raises(
        BadInput, match=r"spec\.cal:1:.*no rules to vet a described instruction on synthetic64"
    ):
        question_for(measures["new"], "cpu", machine, machine.arch)
    with pytest.raises(BadInput, match="no rules"):
        vetted(integer("add {x}, {k}"), Question("q", "cpu", machine, "latency", "", "", {}))
