"""What a GPU's fill may hold. The fills are model-written."""

import pytest

from calib.agent.answers import Refused, vetted
from calib.core.machine import Machine
from calib.core.protocols.fills import Question

MACHINE = Machine("sm_90a", "", frozenset())
REVERSE = {"ptx": "brev.b32", "operands": "%0, %0", "start": "0x3"}


@pytest.mark.parametrize(
    ("method", "fill", "said"),
    [
        ("latency", {**REVERSE, "ptx": "brev.b32 %0, %0; exit"}, "not one PTX opcode"),
        ("latency", {**REVERSE, "operands": "%0, %0; trap"}, "not an operand"),
        ("latency", {**REVERSE, "ptx": "add.u32", "operands": "%0, %0, %%clock"}, "not an operand"),
        ("latency", {**REVERSE, "ptx": "call.uni"}, "is a call"),
        ("latency", {**REVERSE, "ptx": "bra"}, "jumps"),
        ("latency", {**REVERSE, "operands": "%0, %1"}, "no chain"),
        (
            "latency",
            {**REVERSE, "ptx": "atom.global.inc.u32", "operands": "%0, [%0], %0"},
            "not an operand",
        ),
        (
            "latency",
            {**REVERSE, "ptx": "atom.inc.u32", "operands": "%0, [%3], %0", "memory": "shared"},
            "that space",
        ),
        ("latency", {**REVERSE, "sass": "NOP"}, "'sass' was unexpected"),
        ("matrix_latency", {"ptx": "mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32"}, "not a dense"),
        ("chase", {"ptx": "ld.global.u32"}, "ends in .u64"),
        ("bandwidth", {"ptx": "st.global.v4.u32"}, "not an `ld`"),
    ],
)
def test_ptx_that_leaves_its_hole_is_refused(method, fill, said):
    question = Question("m", "cuda", MACHINE, method, "", "", {"level": "L2"})
    with pytest.raises(Refused, match=said):
        vetted(fill, question)


@pytest.mark.parametrize(
    ("description", "expected", "right", "wrong"),
    [
        ("fused multiply-add on a pair of bfloat16", "fma", "fma.rn.bf16x2", "fma.rn.f16x2"),
        ("the high half of an unsigned multiply", "mul.hi", "mul.hi.u32", "mul.hi.s32"),
        ("exchange of a word", "atom", "atom.exch.b32", "atom.add.u32"),
        ("signed maximum", "", "max.s32", "max.u32"),
    ],
)
def test_a_type_or_an_operation_that_the_description_names_is_held_to(description, expected, right, wrong):
    question = Question("m", "cuda", MACHINE, "latency", description, expected, {})
    assert vetted({**REVERSE, "ptx": right}, question)
    with pytest.raises(Refused, match="of another kind"):
        vetted({**REVERSE, "ptx": wrong}, question)


@pytest.mark.parametrize("description", ["16 by 8 by 8 multiply", "a 16x8x8 tile", "m16n8k8"])
def test_a_shape_that_the_description_names_is_held_to(description):
    question = Question("m", "cuda", MACHINE, "matrix_latency", description, "mma", {})
    assert vetted({"ptx": "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"}, question)
    with pytest.raises(Refused, match="another shape"):
        vetted({"ptx": "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"}, question)
