import pytest

from calib.core.listing import Address, Instruction, Listing
from calib.isas.listing_text import listing_text
from tests.toolchains import assembled


def decoded(arch, text):
    (instruction,) = assembled(arch, text)
    return instruction


@pytest.mark.parametrize(
    ("arch", "text", "reads", "writes"),
    [
        ("x86_64", "cmovae rbx, rax", "flags rax rbx", "rbx"),
        ("x86_64", "xor edx, edx", "", "flags rdx"),
        ("x86_64", "div rcx", "rax rcx rdx", "flags rax rdx"),
        ("x86_64", "mov al, bl", "rax rbx", "rax"),
        ("x86_64", "movsd xmm0, xmm1", "v0 v1", "v0"),
        ("x86_64", "movsd xmm0, qword ptr [rax + rbx*8]", "rax rbx", "v0"),
        ("x86_64", "vmovupd zmmword ptr [rax + 0x40], zmm1", "rax v1", ""),
        ("x86_64", "nop word ptr cs:[rax + rax]", "", ""),
        ("aarch64", "cmp x1, x2", "x1 x2", "flags"),
        ("aarch64", "fadd s1, s2, s3", "v2 v3", "v1"),
        ("aarch64", "fsqrt z0.d, p0/m, z1.d", "p0 v0 v1", "v0"),
        ("aarch64", "ldp x19, x20, [sp], #0x20", "sp", "sp x19 x20"),
    ],
)
def test_an_instruction_reads_and_writes_whole_registers(arch, text, reads, writes):
    instruction = decoded(arch, text)
    assert (instruction.reads, instruction.writes) == (set(reads.split()), set(writes.split()))


@pytest.mark.parametrize(
    ("arch", "text", "access", "width", "address"),
    [
        ("x86_64", "add qword ptr [rax - 8], rbx", "update", 8, Address("rax", "", -8)),
        ("x86_64", "movsxd rax, dword ptr [rbx + 4]", "load", 4, Address("rbx", "", 4)),
        ("x86_64", "lea rax, [rbx + rcx]", "none", 8, None),
        ("aarch64", "str z0, [x1, #3, mul vl]", "store", 32, Address("x1", "", 96)),
        ("aarch64", "ldr d0, [x1, x2, lsl #3]", "load", 8, Address("x1", "x2")),
    ],
)
def test_a_memory_access_has_its_direction_width_and_address(arch, text, access, width, address):
    instruction = decoded(arch, text)
    assert (instruction.access, instruction.width, instruction.address) == (access, width, address)


def test_a_shifted_constant_is_a_step_of_its_whole_value():
    assert decoded("aarch64", "add x2, x2, #1, lsl #12").step == 4096


@pytest.mark.parametrize(
    ("arch", "text"),
    [("x86_64", "syscall"), ("x86_64", "vaddpd zmm0 {k1}, zmm1, zmm2"), ("aarch64", "mov v0.s[1], w2")],
)
def test_what_the_tables_do_not_cover_is_unknown_and_never_guessed(arch, text):
    assert decoded(arch, text).flow == "unknown"


def test_a_listing_folds_repeats_and_keeps_true_offsets():
    a, b, end = (Instruction(text, text, 4) for text in ("a", "b", "ret"))
    lines = listing_text(Listing("f", "x0", (a, b) * 10 + (end,)), "ten pairs").splitlines()
    assert [" ".join(line.split()) for line in lines[1:]] == [
        "0x0 a",
        "0x4 b",
        "; the 2 lines above, 10 times in all",
        "0x50 ret",
    ]
