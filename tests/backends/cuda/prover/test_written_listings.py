"""The prover on synthetic listings, for what no compiler makes to order."""

import operator
import random
from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from calib.backends.cuda.prover.code import check_kernel
from calib.core.kernel import KernelClaim, Part
from calib.isas.sass import semantics
from calib.isas.sass.listing import read_sass
from calib.isas.sass.ptx import read_ptx
from calib.validate.prover.region import find_regions

CLOCK, FMA = "CS2R R20, SR_CLOCKLO", "FFMA R4, R4, R5, R6"
PTX_CLOCKS = ("mov.u64 %t0, %clock64", "mov.u64 %t1, %clock64", "sub.s64 %t2, %t1, %t0")
PTX_FMA = "fma.rn.f32 %x, %x, %a, %b"
PER_TRIP = KernelClaim("k", "fma.rn.f32", "latency", 16, (Part("FFMA"),), 32, per_trip=True)


def sass(*lines):
    body = (line if line.endswith(":") else f"  /*0000*/ {line} ;" for line in lines)
    return read_sass(".target sm_90a\n.section .text.k,\n" + "\n".join(body))["k"]


def ptx(*lines):
    body = (line if line.endswith(":") else f"{line};" for line in lines)
    return read_ptx(".entry k(.param .u32 trips) {\n" + "\n".join(body) + "}")["k"]


def sass_trips(*extra, step="0x1", limit="c[0x0][0x210]"):
    control = (f"IADD3 R0, R0, {step}, RZ", f"ISETP.GE.U32.AND P0, PT, R0, {limit}, PT", "@!P0 BRA `(.L0)")
    return ["MOV R0, RZ", CLOCK, ".L0:", *[FMA] * 16, *extra, *control, CLOCK, "EXIT"]


PTX_TRIPS = ptx(
    *("ld.param.u32 %n, [trips]", PTX_CLOCKS[0], "L:", *[PTX_FMA] * 16),
    *("add.s32 %n, %n, -1", "setp.ne.s32 %p, %n, 0", "@%p bra L", *PTX_CLOCKS[1:]),
)


@pytest.mark.parametrize(("mask", "verdict"), [("0xff", "pass"), ("0xffffff", "fail")])
def test_a_counter_with_half_unset_is_known_only_if_that_half_is_masked_off(mask, verdict):
    count = ("IADD3 R0, R0, 0x1, RZ", f"LOP3.LUT R1, R0, {mask}, RZ, 0xc0, !PT")
    turn = ("ISETP.GE.U32.AND P0, PT, R1, 0x8, PT", "@!P0 BRA `(.L0)")
    code = sass("PRMT R0, RZ, 0x7610, R0", CLOCK, ".L0:", *[FMA] * 32, *count, *turn, CLOCK, "EXIT")
    source = ptx(PTX_CLOCKS[0], *[PTX_FMA] * 256, *PTX_CLOCKS[1:])
    assert check_kernel(replace(PER_TRIP, ops=256, per_trip=False), code, source).verdict == verdict


def test_a_trip_that_holds_the_claim_alone_is_proved():
    verdict = check_kernel(PER_TRIP, sass(*sass_trips("NOP", "@!UPT UIADD3 URZ, URZ, URZ, URZ")), PTX_TRIPS)
    assert verdict.reason.startswith("each trip holds 16 FFMA in one chain")


@pytest.mark.parametrize(
    ("lines", "flaw"),
    [
        (sass_trips("LOP3.LUT R9, R9, R8, RZ, 0x3c, !PT"), "foreign-work"),
        (sass_trips("MOV R4, R7"), "not-a-chain"),
        (sass_trips("@P3 MOV R4, R7", "@P3 FADD R4, R4, R7"), "extra-op-in-chain"),
        (sass_trips(FMA), "wrong-count"),
        (sass_trips(step="0x2"), "wrong-count"),
        (sass_trips(limit="0x40"), "dead"),
        (sass_trips(limit="c[0x0][0x214]"), "not-followed"),
        (sass_trips(step="RZ"), "not-followed"),
        (sass_trips("BRX R8 -0x10"), "not-followed"),
        (sass_trips("STL [R1], R9"), "spills"),
    ],
)
def test_a_trip_that_ptxas_changed_is_rejected(lines, flaw):
    reason = check_kernel(PER_TRIP, sass(*lines), PTX_TRIPS).reason
    assert reason.startswith(flaw) and reason.endswith("(ptxas is at fault)")


def test_a_trip_may_hold_as_much_beside_as_the_claim_allows():
    claim, other = replace(PER_TRIP, beside=(Part(r"LOP3\..*", 1),)), "LOP3.LUT R9, R9, R8, RZ, 0x3c, !PT"
    assert not check_kernel(claim, sass(*sass_trips(other)), PTX_TRIPS).failed
    assert check_kernel(claim, sass(*sass_trips(other, other)), PTX_TRIPS).failed


@pytest.mark.parametrize(("before", "after", "flaw"), [(4, 0, "hoisted"), (0, 4, "sunk"), (0, 0, "folded")])
def test_operations_that_left_the_region_are_looked_for(before, after, flaw):
    machine_code = sass(*[FMA] * before, CLOCK, *[FMA] * 12, CLOCK, *[FMA] * after, "EXIT")
    source = ptx(PTX_CLOCKS[0], *[PTX_FMA] * 16, *PTX_CLOCKS[1:])
    assert check_kernel(replace(PER_TRIP, per_trip=False), machine_code, source).reason.startswith(flaw)


def test_an_empty_kernel_may_do_nothing():
    claim = KernelClaim("k", "", "empty", 0, ())
    assert not check_kernel(claim, sass("LDC R1, c[0x0][0x28]", "EXIT"), ptx("ret")).failed
    assert check_kernel(claim, sass("STG.E [R2.64], R4", "EXIT"), ptx("ret")).failed


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.sampled_from([0, 2**31, 2**32]).flatmap(
        lambda edge: st.tuples(*[st.integers(edge - 300, edge + 300)] * 2)
    ),
    st.integers(-7, 7),
    st.sampled_from(["lt", "le", "gt", "ge", "ne"]),
    st.booleans(),
)
def test_leaping_over_trips_counts_as_running_them_does(ends, step, order, unsigned):
    def number(value):
        return value % 2**32 if unsigned else (value + 2**31) % 2**32 - 2**31

    start, limit = ends
    going_on = (getattr(operator, order)(number(start + n * step), number(limit)) for n in range(1, 700))
    trips = next((n for n, again in enumerate(going_on, 1) if not again), None)
    assume(trips)
    listing = sass(
        *("MOV R1, RZ", CLOCK, ".OUTER:", f"MOV R0, {start % 2**32:#x}", ".INNER:", FMA),
        f"IADD3 R0, R0, {step:#x}, RZ",
        f"ISETP.{order.upper()}{'.U32' * unsigned}.AND P0, PT, R0, {limit % 2**32:#x}, PT",
        *("@P0 BRA `(.INNER)", "IADD3 R1, R1, 0x1, RZ", "ISETP.NE.AND P1, PT, R1, 0x3e8, PT"),
        *("@P1 BRA `(.OUTER)", CLOCK, "EXIT"),
    )

    def is_op(instruction):
        return instruction.opcode == "FFMA"

    (region,) = find_regions(replace(PER_TRIP, per_trip=False), listing, semantics, is_op, False).regions
    assert sum(region.where(is_op).values()) == 1000 * trips


def test_mangled_code_gets_a_verdict(monkeypatch):
    monkeypatch.setattr("calib.validate.prover.walk.MOST_WORK", 20_000)
    chance = random.Random(1)
    for _ in range(300):
        lines = sass_trips("SEL R9, R0, 0x1, P0", "@P2 BRA `(.L1)", "LEA R0, R0, R9, 0x0", ".L1:", "@P1 EXIT")
        for _ in range(3):
            at, words = chance.randrange(len(lines)), chance.choice(lines[:3] + lines[-10:]).split()
            lines[at : at + chance.randrange(2)] = [" ".join(w for w in words if chance.random() < 0.8)]
        for claim in (PER_TRIP, replace(PER_TRIP, per_trip=False, kind="throughput")):
            assert check_kernel(claim, sass(*lines), PTX_TRIPS).reason
