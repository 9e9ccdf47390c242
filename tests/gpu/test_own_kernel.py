"""`method kernel`: a user's kernel is proved, and then run as it is. The driver is synthetic."""

import pytest

KERNEL = """
extern "C" __global__ void bench(float* io, long long* cycles%s) {
    float x = io[threadIdx.x], a = io[64];
    asm volatile("fma.rn.f32 %%0, %%0, %%1, %%1;" : "+f"(x) : "f"(a));
    long long start = clock64();
#pragma unroll 1
    for (int trip = 0; trip < 8; ++trip)
#pragma unroll
        for (int j = 0; j < 64; ++j) asm volatile("fma.rn.f32 %%0, %%0, %%1, %%1;" : "+f"(x) : "f"(a));
    cycles[threadIdx.x] = clock64() - start;
    io[threadIdx.x] = x;
}
"""
SPEC = """measure mine: cycles {{
    method kernel(file = "my kernel.cu", op = "fma.rn.f32", kind = latency, ops = {})
}}"""


def test_a_sound_kernel_is_measured_and_an_edit_to_it_is_noticed(card):
    (card.folder / "my kernel.cu").write_text(KERNEL % "")
    built = card.build(SPEC.format(512))
    assert (built["mine"]["status"], built["mine"]["value"]) == ("measured", 4)
    (card.folder / "my kernel.cu").write_text((KERNEL % "").replace("trip < 8", "trip < 4"))
    edited = card.build(SPEC.format(512))
    assert (edited["mine"]["status"], edited["mine"]["stages"]["code"]["verdict"]) == ("rejected", "fail")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (KERNEL % ", int n", "does not take pointers alone"),
        ('#include "/home/jo/own.h"', "does not compile: kernel.cu:1:10: fatal error: own.h: "),
    ],
)
def test_a_kernel_that_cannot_be_launched_is_rejected_with_the_cause(card, source, reason):
    (card.folder / "my kernel.cu").write_text(source)
    built = card.build(SPEC.format(512))
    assert built.status == 1
    assert reason in built["mine"]["reason"]
