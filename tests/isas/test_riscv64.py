"""RISC-V: its decoder against the assembler, flawed code against the prover, and cores of each shape."""

import subprocess
from dataclasses import replace

import pytest

from calib.agent.answers import Refused, vetted
from calib.backends.cpu.host import describe_host
from calib.core.listing import Address
from calib.core.method import Unsupported
from calib.core.protocols.fills import Question
from calib.isas.riscv64.host import PROBE, features
from calib.isas.riscv64.spelling import EXTENSIONS
from calib.pipeline.filling import fill_argument
from tests.synthetic import machine, plan
from tests.toolchains import assembled, binaries_for, built, compiler_for, launcher, run

RISCV, MIB = "riscv64", 1 << 20
SCALAR = machine(RISCV, features=frozenset())


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    return binaries_for(RISCV, tmp_path_factory.mktemp("built"))


def texts(lines):
    return [instruction.text for instruction in assembled(RISCV, "\n".join(lines))]


def test_what_capstone_lacks_is_spelt_as_the_assembler_takes_it():
    places = {"d": 8, "s1": 16, "s2": 31, "xd": "a2", "x1": "s11", "x2": "t6", "vtype": "e32, mf2, ta, mu"}
    lines = [f"{name} {form.format(**places)}" for _, form, names in EXTENSIONS for name in names.values()]
    assert texts(lines) == lines


def test_a_compressed_instruction_reads_as_the_one_that_it_stands_for():
    lines = [f"{op} a2, a2, a3" for op in ("add", "addw", "sub", "subw", "and", "or", "xor")]
    lines += [f"{op} a2, a2, 5" for op in ("addi", "addiw", "andi", "slli", "srli", "srai")]
    lines += [f"{op} 8({base})" for op in ("ld a2,", "lw a2,", "sd a2,", "fsd f9,") for base in ("a3", "sp")]
    lines += ["addi a0, a0, -1", "addi sp, sp, -64", "addi a2, sp, 8", "li a2, -3", "mv a2, t6", "nop", "ret"]
    short, long = (assembled(RISCV, "\n".join([f".option {mode}", *lines])) for mode in ("rvc", "norvc"))
    assert {each.size for each in short} == {2}
    assert [replace(each, size=4) for each in short] == list(long)


@pytest.mark.parametrize(
    ("lines", "opcode", "reads", "writes", "address"),
    [
        (
            "slli t5, a3, 3; add t5, t5, a4; ld a2, 0(t5)",
            "slli+add+ld",
            "a3 a4",
            "t5 a2",
            Address("a4", "a3"),
        ),
        ("addi t5, a3, 64; vs1r.v v1, (t5)", "addi+vs1r.v", "a3 v1", "t5", Address("a3", "", 64)),
        ("mv t5, a3; vl1re64.v v1, (t5)", "addi+vl1re64.v", "a3", "t5 v1", Address("a3")),
        ("fmadd.d f0, f1, f10, f31", "fmadd.d", "f1 f10 f31", "f0", None),
        ("mul zero, zero, a4", "mul", "zero a4", "", None),
    ],
)
def test_an_idiom_is_one_record_of_all_that_it_does(lines, opcode, reads, writes, address):
    (found,) = assembled(RISCV, lines)
    assert (found.opcode, found.address) == (opcode, address)
    assert (found.reads, found.writes) == (set(reads.split()), set(writes.split()))


@pytest.mark.parametrize(
    "text", ["rdcycle a2", "ecall", "vfadd.vv v1, v1, v2, v0.t", "amoadd.d a2, a2, (a3)"]
)
def test_what_is_not_plain_work_is_unknown_even_if_claimed(text):
    assert [each.flow for each in assembled(RISCV, text, [text.split()[0]])] == ["unknown"]


LATENCY, VECTOR = ("latency", {"op": "mul_i64"}), ("latency", {"op": "fma_fp64_rvv"})
CHASE, GATHER = ("chase", {"footprint": 8192}), ("random_access", {"footprint": MIB})
TRIAD, WINDOW = ("bandwidth", {"kernel": "triad", "footprint": MIB}), ("window", {"of": "store_queue"})
MUL = "mul a2, a2, a4"
FLAWS = {
    # the benchmark, the text replaced and its replacement, and the reason given
    "folded": (LATENCY, ".rept 61", ".rept 30", "holds 30 `mul`, not 61"),
    "spilled": (LATENCY, MUL, rf"{MUL}\nsd a2, 0(sp)\nld a2, 0(sp)", "not in the claim"),
    "unchained": (LATENCY, MUL, "mul a2, a4, a4", "waits for no earlier result"),
    "through the zero register": (LATENCY, MUL, "mul zero, zero, a4", "waits for no earlier result"),
    "narrower": (LATENCY, MUL, "mulw a2, a2, a4", "cannot be followed"),
    "half the trips": (LATENCY, "%[trips], -1", "%[trips], -2", "count down by one"),
    "fixed trips": (LATENCY, ".p2align 6", "li %[trips], 9", "not the kernel's argument"),
    "another register ends it": (LATENCY, "bnez %[trips]", "bnez a2", "count down by one"),
    "one trip": (LATENCY, "bnez %[trips]", "beqz %[trips]", "count down by one"),
    "a clock": (LATENCY, ".p2align 6", "rdcycle a5", "cannot be followed"),
    "through the addend": (("latency", {"op": "fma_fp64"}), "f0, f0, f2, f0", "f0, f2, f2, f0", "its addend"),
    "a vector's addend": (VECTOR, "v0, v0, v2", "v0, v2, v2", "only through its addend"),
    "part of a vector": (VECTOR, "vsetvli t5, zero", "vsetvli t5, a0", "not in the claim"),
    "two vectors": (VECTOR, "m1, ta", "m2, ta", "not in the claim"),
    "no vector length": (VECTOR, "vsetvli t5, zero, e64, m1, ta, ma", "nop", "not in the claim"),
    "displaced": (CHASE, "ld a2, 0(a2)", "ld a2, 8(a2)", "plain base register"),
    "an idiom for a load": (CHASE, "ld a2, 0(a2)", r"slli t5, a3, 3\nadd t5, t5, a2\nld a2, 0(t5)", "not in"),
    "index unused": (GATHER, "slli t5, a6", "slli t5, a4", "does not take"),
    "pointer stands": (TRIAD, "addi a3, a3, 512", "addi a3, a3, 32", "does not move on by 512"),
    "same vector twice": (TRIAD, "addi t5, a3, 32\\n", "addi t5, a3, 0\\n", "do not cover 512 bytes"),
    "wraps at once": (TRIAD, "and a3, a3, t6", "and a3, a3, zero", "not in the claim"),
    "not steered": (("mispredict", {}), "mv t6, a3", "mv t6, a5", "does not take"),
    "filler waits": (WINDOW, "sd a5,", "sd a2,", "waits for an earlier miss"),
    "a far loop's test inverted": (WINDOW, "beqz %[trips]", "bnez %[trips]", "leaves the loop"),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_flawed_code_is_refused(binaries, flaw):
    (method, arguments), old, new, reason = FLAWS[flaw]
    sound = plan(method, machine(RISCV), **arguments).benchmark
    assert old in sound.source
    name = f"flawed_{list(FLAWS).index(flaw)}"
    verdict = built(binaries, replace(sound, name=name, source=sound.source.replace(old, new))).verdict
    assert verdict.failed
    assert reason in verdict.reason


def assert_right(binaries, experiment, cpu=""):
    result = built(binaries, experiment.benchmark)
    assert result.verdict.verdict == "pass", result.verdict.reason
    point = ",".join(map(str, experiment.points[0]))
    assert run(RISCV, result.binary, point, cpu=cpu).points[0].correct


@pytest.mark.parametrize(("method", "arguments"), [TRIAD, ("flops", {"type": "fp32"}), ("issue", {})])
def test_a_core_without_vectors_is_measured_with_scalars(binaries, method, arguments):
    assert_right(binaries, plan(method, SCALAR, **arguments), "sifive-u54")


def test_the_longest_vectors_keep_within_an_offsets_reach(tmp_path):
    long, cpu = machine(RISCV, scalable_vector_bytes=128), "rv64,v=true,vlen=1024,vext_spec=v1.0"
    assert_right(binaries_for(RISCV, tmp_path, long), plan(TRIAD[0], long, **TRIAD[1]), cpu)
    compiler_for(RISCV).run([str(PROBE), "-o", "probe"], tmp_path)
    assert subprocess.check_output([*launcher(RISCV, cpu), tmp_path / "probe"]) == b"128\n"
    with pytest.raises(Unsupported, match="vectors of 128 bytes need offsets that riscv64 lacks"):
        plan("throughput", long, op="add_fp64_rvv")


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("latency", {"op": "popcnt_i64"}, "needs zbb"),
        ("latency", {"op": "add_fp64_rvv"}, "needs v,"),
        ("latency", {"op": "add_fp64x2"}, "riscv64 has no instruction"),
        ("clock", {"load": "vector"}, "no vector fma"),
        ("sequence", {"of": "partial_flags"}, "riscv64 code has no use"),
    ],
)
def test_what_rv64gc_lacks_is_unsupported(method, arguments, cause):
    with pytest.raises(Unsupported, match=cause):
        plan(method, SCALAR, **arguments)


def test_a_core_is_known_by_its_lines_of_cpuinfo(tmp_path):
    said = {"processor": 0, "isa": "rv64imafdc_zba_svinval", "mvendorid": "0x489", "marchid": hex(2**63 + 7)}
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text("".join(f"{key}\t: {value}\n" for key, value in said.items()))
    found = describe_host(None, tmp_path, RISCV, [0])
    assert (found.microarchitecture, found.features) == ("SiFive U74", {*"imafdc", "zba", "svinval"})
    assert features("rv64imafdcv") == "i m a f d c v"


def vet(method, fill):
    compiler_for(RISCV)
    return vetted(fill, Question("q", "cpu", machine(RISCV), method, "", "", {}))


INTEGER = {"bank": "integer", "type": "uint64_t", "start": "0x12345", "k": "3", "computes": "x + k"}


@pytest.mark.parametrize(
    ("method", "fill"),
    [
        ("latency", {**INTEGER, "asm": "sh1add {x}, {x}, {k}", "computes": "2 * x + k", "needs": "zba"}),
        ("latency", {**INTEGER, "asm": "fadd.d f{x}, f{x}, f{k}", "bank": "fp64", "type": "double"}),
        (
            "latency",
            {**INTEGER, "asm": "vadd.vv v{x}, v{x}, v{k}", "bank": "rvv", "type": "uint16_t", "start": "99"},
        ),
        ("chase", {"asm": "ld {x}, 0({x})"}),
        ("bandwidth", {"asm": "vle64.v v{x}, {memory}", "access": "load", "bank": "rvv"}),
    ],
)
def test_a_model_written_fill_is_proved_and_computes_what_it_says(binaries, method, fill):
    assert_right(
        binaries, plan(method, machine(RISCV), footprint=8192, fill=fill_argument(vet(method, fill)))
    )


@pytest.mark.parametrize(
    ("asm", "said"),
    [
        ("rdcycle {x}", "uses a clock"),
        ("ld {x}, 0({x})", "uses memory"),
        ("add {x}, {x}, t5", "reads t5"),
        ("remu {x}, {x}, {k}", "cannot keep wide"),
        ("divuw {x}, {x}, {k}", "cannot keep wide"),
    ],
)
def test_a_fill_that_leaves_its_hole_is_refused(asm, said):
    with pytest.raises(Refused, match=said):
        vet("latency", {**INTEGER, "asm": asm})
