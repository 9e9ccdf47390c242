"""Compiles one operation for each way through the matrix templates, and proves its kernels."""

from dataclasses import replace

import pytest

from calib.backends.cuda.methods import gpu_methods
from calib.backends.cuda.methods.render import harness_files
from calib.backends.cuda.prover.code import check_kernel
from tests.backends.cuda.methods.kernels import kernel_of
from tests.cuda_toolkit import toolkit_or_skip

OPERATIONS = {
    "sm_89": ("mma_fp8_fp16", "mma_int8_int32", "mma_fp64_fp64"),
    "sm_90a": ("mma_fp16_fp16", "mma_int8_int32"),
    "sm_103a": ("mma_fp16_fp16", "mma_mxfp6_fp32", "mma_nvfp4_fp32"),
    "sm_120a": ("mma_nvfp4_fp32",),
}
WHOLE_LIBRARY = ("sm_90a", "sm_103a")  # test_library.py proves their first variants


@pytest.fixture(scope="module", params=OPERATIONS)
def compiled(request, tmp_path_factory):
    """Each kernel's claim, with its SASS and its PTX."""
    toolkit = toolkit_or_skip()
    arch, folder = request.param, tmp_path_factory.mktemp("matrix")
    kernels = [
        kernel_of(operation, kind, arch, variant)
        for operation in OPERATIONS[arch]
        for kind in ("latency", "throughput")
        for variant in range(arch in WHOLE_LIBRARY, gpu_methods()[kind].variants)
    ]
    (folder / "harness").mkdir()
    for path, text in {**harness_files(), "all.cu": "".join(kernel.source for kernel in kernels)}.items():
        (folder / path).write_text(text)
    module = toolkit.build(folder / "all.cu", arch, folder)
    return [(kernel.claim, module.listings[kernel.name], module.kernels[kernel.name]) for kernel in kernels]


def test_every_kernel_is_proved(compiled):
    verdicts = {claim.function: check_kernel(claim, *code) for claim, *code in compiled}
    assert {name: found.reason for name, found in verdicts.items() if found.verdict != "pass"} == {}


def test_no_kernel_passes_for_twice_its_work(compiled):
    verdicts = [check_kernel(replace(claim, ops=2 * claim.ops), *code) for claim, *code in compiled]
    assert {found.verdict for found in verdicts} == {"fail"}
