import pytest

from calib.backends.cuda.methods.matrix_operands import Mma, tile_layout
from calib.core.method import Unsupported
from calib.isas.sass.ptx_forms import GPU_ARCHITECTURES, form_of, gpu_operations
from tests.backends.cuda.methods.kernels import kernel_of

OPERATIONS = [name for name in gpu_operations() if name.startswith("mma_")]
SCALED = {"mma_mxfp8_fp32", "mma_mxfp6_fp32", "mma_mxfp4_fp32", "mma_nvfp4_fp32"}
FP8 = {"mma_fp8_fp16", "mma_fp8_fp32"}
LACKING = {"sm_80": SCALED | FP8, "sm_86": SCALED | FP8, "sm_89": SCALED, "sm_90a": SCALED}
EXPONENT_AND_FRACTION_BITS = {
    "tf32": (8, 23),
    "f16": (5, 10),
    "bf16": (8, 7),
    "e4m3": (4, 3),
    "e3m2": (3, 2),
    "e2m1": (2, 1),
}


def mma_of(operation, arch):
    return Mma.of(form_of(operation, arch))


@pytest.mark.parametrize("arch", GPU_ARCHITECTURES)
def test_an_architecture_lacks_only_the_types_that_came_after_it(arch):
    assert {name for name in OPERATIONS if form_of(name, arch).lacks} == LACKING.get(arch, set())


def test_a_lacking_operation_is_unsupported_with_its_reason():
    with pytest.raises(Unsupported, match="no fp8"):
        kernel_of("mma_fp8_fp32", "latency", "sm_80")


@pytest.mark.parametrize("arch", GPU_ARCHITECTURES)
def test_the_shape_that_counts_the_macs_is_the_one_in_the_instruction(arch):
    forms = [form_of(name, arch) for name in OPERATIONS]
    for form in (form for form in forms if form.family in ("mma", "wgmma")):
        mma = Mma.of(form)
        assert f".m{mma.m}n{mma.n}k{mma.k}." in form.ptx
        assert f".{mma.sums}.{mma.inputs}.{mma.inputs}" in form.ptx


@pytest.mark.parametrize(
    "operation, arch, work",
    [
        ("mma_fp16_fp32", "sm_80", 16 * 32 * (16 * 8 * 16)),  # each of 16 warps has MMAs of its own
        ("mma_fp16_fp32", "sm_90a", 2 * 8 * (64 * 256 * 16)),  # four warps share one
        ("mma_nvfp4_fp32", "sm_103a", 8 * (128 * 256 * 96)),  # one thread issues them all
    ],
)
def test_work_counts_each_mma_once(operation, arch, work):
    assert kernel_of(operation, "throughput", arch).work == work


@pytest.mark.parametrize("inputs", EXPONENT_AND_FRACTION_BITS)
def test_operands_are_ones(inputs):
    exponent, fraction = EXPONENT_AND_FRACTION_BITS[inputs]
    one = f"0{2 ** (exponent - 1) - 1:0{exponent}b}" + "0" * fraction
    mma = Mma(128, 256, 32, inputs, "f32")
    in_memory = "".join(f"{word:032b}" for word in reversed(mma.ones_in_memory))
    if inputs == "e3m2":
        assert (in_memory, f"{mma.ones_in_register:032b}") == ("0" * 32 + one * 16, ("00" + one) * 4)
    else:
        assert in_memory == one * (128 // len(one)) == f"{mma.ones_in_register:032b}" * 4


@pytest.mark.parametrize(
    "operation, arch, descriptor",
    [
        ("mma_tf32_fp32", "sm_100a", 0x08400910),
        ("mma_fp16_fp16", "sm_100a", 0x08400000),
        ("mma_fp16_fp32", "sm_100a", 0x08400010),
        ("mma_bf16_fp32", "sm_100a", 0x08400490),
        ("mma_fp8_fp32", "sm_100a", 0x08400010),
        ("mma_int8_int32", "sm_100a", 0x084004A0),
        ("mma_mxfp8_fp32", "sm_100a", 0x08C00000),
        ("mma_mxfp6_fp32", "sm_100a", 0x08C01200),
        ("mma_mxfp4_fp32", "sm_100a", 0x08C00480),
        ("mma_nvfp4_fp32", "sm_100a", 0x08400480),
        ("mma_mxfp4_fp32", "sm_103a", 0x88C00480),
        ("mma_nvfp4_fp32", "sm_103a", 0x88400480),
    ],
)
def test_instruction_descriptors_have_the_fields_where_cutlass_puts_them(operation, arch, descriptor):
    assert mma_of(operation, arch).instruction_descriptor == descriptor


def test_the_two_families_spell_one_swizzle_differently():
    assert (tile_layout("wgmma"), tile_layout("tcgen05")) == (0x4000_0040_0001_0000, 0x4000_4040_0001_0000)
