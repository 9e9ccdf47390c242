"""The readers of SASS and PTX. The listings are synthetic, in nvdisasm's and nvcc's forms."""

import pytest

from calib.isas.sass.listing import read_sass, sass_text
from calib.isas.sass.ptx import read_ptx
from calib.isas.sass.ptx_spelling import mac_count, same_instruction

SASS = """\t.target\tsm_120a
\t.section\t.text.first,"ax",@progbits
first:
.L_x_0:
        /*0000*/                   LDG.E.64 R2, desc[UR6][R2.64] ;  /* 0x0000000602027981 */
                                                                    /* 0x000ea8000c1e1b00 */
        /*0010*/              @!P0 BRA `(.L_x_0) ;                  /* 0x0000006000008947 */
                                                                    /* 0x004fea0003800000 */
\t.section\t.text.second,"ax",@progbits
        /*0000*/                   {} ;
"""


def registers(text):
    """R4-7 stands for R4, R5, R6 and R7."""
    spans = (word.partition("-") for word in text.split())
    return {
        f"{first.rstrip('0123456789')}{n}"
        for first, _, last in spans
        for n in range(int(first.lstrip("URP")), int(last or first.lstrip("URP")) + 1)
    }


@pytest.mark.parametrize(
    ("text", "writes", "reads"),
    [
        ("@P1 FFMA R0, -R1.reuse, |R2|, c[0x0][0x160]", "R0", "P1 R1 R2"),
        ("IADD3 R6, P2, PT, R6, -UR5, RZ", "R6 P2", "R6 UR5"),
        ("ISETP.NE.AND.EX P0, PT, RZ, UR4, PT, P1", "P0", "UR4 P1"),
        ("IMAD.WIDE.U32 R2, R8, 0x4, R10", "R2-3", "R8 R10-11"),
        ("DFMA R2, R2, R4, R6", "R2-3", "R2-7"),
        ("F2I.S64.F64.TRUNC R2, R4", "R2-3", "R4-5"),
        ("F2F.F32.F64 R2, R4", "R2", "R4-5"),
        ("STG.E.128 desc[UR4][R2.64+0x10], R8", "", "UR4 R2-3 R8-11"),
        ('STL [R1+0x4], R9 (*"SpillRefill"*)', "", "R1 R9"),
        ("ATOMG.E.ADD.STRONG.GPU PT, R5, [R2.64], R7", "R5", "R2-3 R7"),
        ("SHFL.IDX P0, R9, R8, R7, 0x1f", "P0 R9", "R7 R8"),
        ("HMMA.16816.F32 R4, R8, R12, R16", "R4-7", "R8-13 R16-19"),
        ("HMMA.16816.F16 R4, R8, R12, R16", "R4-5", "R8-13 R16-17"),
        ("DMMA.8x8x4 R4, R8, R12, R16", "R4-7", "R8-9 R12-13 R16-19"),
        ("HGMMA.64x16x16.F32 R24, gdesc[UR4], R24, gsb0", "R24-31", "UR4-5 R24-31"),
        ("@!UPT UIADD3 UR4, UR4, URZ, URZ", "", ""),
    ],
)
def test_an_instruction_reads_and_writes_whole_register_groups(text, writes, reads):
    (instruction,) = read_sass(SASS.format(text))["second"].instructions
    assert (instruction.writes, instruction.reads) == (registers(writes), registers(reads))


def test_scoreboards_and_branch_targets_are_read_and_shown():
    listing = read_sass(SASS.format("NOP"))["first"]
    load, branch = listing.instructions
    assert (load.signals, branch.awaits, branch.target, listing.trips_in) == ({2}, {2}, 0, "c[0x0][0x380]")
    assert " ".join(sass_text(listing).split()).endswith("0x10 @!P0 BRA 0x0 ; waits for SB2")


def test_ptx_gives_parameter_sizes_and_keeps_each_blocks_names_apart():
    kernel = read_ptx("""
        .visible .entry k(.param .u32 a, .param .u64 .ptr .align 1 b, .param .align 8 .b8 c[24])
        .maxntid 32, 1, 1
        {   .reg .b32 %r<3>;  // fma.rn.f32 %r1, %r1, %r1, %r1;
            .loc 1 2 3
            { .reg .pred p; again: @!p bra again; }
            { .reg .pred p; again: /* ; */ @!p bra again; }
        }""")["k"]
    first, second = kernel.listing.instructions
    assert (kernel.parameters, kernel.type_of("%r2")) == ((4, 8, 24), "b32")
    assert (first.target, second.target) == (0, 1) and first.reads != second.reads


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("ld.global.cg.u64", "ld.global.cg.b64", True),
        ("add.f32", "add.rn.f32", True),
        ("bar.sync", "barrier.sync.aligned", True),
        ("ld.global.cg.u64", "ld.global.ca.u64", False),
        ("max.s32", "max.u32", False),
        ("cvt.rn.f32.s32", "cvt.rn.s32.f32", False),
    ],
)
def test_spellings_of_one_instruction_are_told_from_other_instructions(one, other, same):
    assert same_instruction(one, other) == same


def test_a_matrix_instruction_has_its_macs_for_each_warp_in_its_name():
    assert mac_count("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32") == 2048
    assert mac_count("wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16") == 65536
    assert mac_count("wmma.load.a.sync.aligned.row.m16n16k16.f16") == mac_count("fma.rn.f32") == 0
