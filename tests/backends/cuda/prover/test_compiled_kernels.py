"""Real kernels, compiled and proved. Their verdicts are model-labelled."""

import csv
import re
from functools import cache
from pathlib import Path

import pytest

from calib.backends.cuda.prover.code import check_kernel
from calib.backends.cuda.verify import claim_for
from calib.core.errors import Emulated
from calib.core.kernel import KernelClaim
from calib.isas.sass.ptx_forms import gpu_operations
from tests.cuda_toolkit import toolkit_or_skip

KERNELS = Path(__file__).parents[1] / "kernels"
CLAIMS = {
    name: dict(word.split("=") for word in claim.split())
    for file in ("sound.cu", "flawed.cu")
    for claim, name in re.findall(r"// claim: (.*)\nBENCH\((\w+)\)", (KERNELS / file).read_text())
}
LABELLED = list(csv.DictReader((KERNELS / "labelled/verdicts.tsv").read_text().splitlines(), delimiter="\t"))
BOTH = f'#include "{KERNELS}/sound.cu"\n#include "{KERNELS}/flawed.cu"\n'
GENERATIONS = ("sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120a")  # sm_86 and sm_103a add little but time
DESCRIBED = ("mma_fp16_fp32", "mma_bf16_fp32", "mma_tf32_fp32")


def architectures(op):
    """A PTX instruction costs a run of the disassembler on each, so it gets one."""
    if op.startswith("tcgen05") or op in DESCRIBED:
        return ["sm_100a"]
    return GENERATIONS if op in gpu_operations() else ["sm_90a"]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    toolkit, folder = toolkit_or_skip(), tmp_path_factory.mktemp("kernels")

    @cache
    def compiled(source, arch):
        (folder / "all.cu").write_text(source)
        return toolkit.build(folder / "all.cu", arch, folder)

    def judged(source, arch, name, op, kind, ops, threads=0, level="", **_):
        module = compiled(source, arch)
        claim = claim_for(
            toolkit, module, arch, KernelClaim(name, op, kind, int(ops), (), int(threads), level)
        )
        return check_kernel(claim, module.listings[name], module.kernels[name])

    return judged


def blames(verdict, flaw, cause):
    return verdict.failed and re.fullmatch(rf"{flaw}: .*{cause} is at fault\)", verdict.reason)


@pytest.mark.parametrize(
    ("arch", "name"), sorted((arch, name) for name in CLAIMS for arch in architectures(CLAIMS[name]["op"]))
)
def test_sound_kernels_are_proved_and_flawed_ones_are_told_why_not(judge, arch, name):
    claim = CLAIMS[name]
    verdict = judge(BOTH, arch, name, **claim)
    if "flaw" in claim:
        assert blames(verdict, claim["flaw"], claim["cause"]), verdict
    else:
        assert verdict.verdict == "pass", verdict


@pytest.mark.parametrize("row", LABELLED, ids=lambda row: row["name"])
def test_labelled_kernels_get_their_verdicts_without_comments_or_names(judge, row):
    texts = (
        re.sub("//.*", "", (KERNELS / "labelled" / f"{each['name']}.cu").read_text()) for each in LABELLED
    )
    source = "".join(text.replace("bench(", f"k{n}(") for n, text in enumerate(texts))
    launch = dict(word.split("=") for word in row["launch"].replace("block", "threads").split())
    arguments = (source, "sm_90a", f"k{LABELLED.index(row)}", row["ptx_op"], row["kind"], row["claimed_ops"])
    if row["flaw"] == "emulated":
        with pytest.raises(Emulated, match="F2FP"):
            judge(*arguments, **launch)
    elif row["verdict"] == "sound":
        assert judge(*arguments, **launch).verdict == "pass"
    else:
        assert blames(judge(*arguments, **launch), row["flaw"], row["cause"])


def test_summing_doubles_is_the_limit_where_an_sm_has_two_fp64_lanes(judge):
    verdict = judge(BOTH, "sm_89", "doubles_summed", **CLAIMS["doubles_summed"])
    assert verdict.reason.startswith("foreign-work: the FP64 pipe needs 16.0 cycles")


@pytest.mark.parametrize(("arch", "verdict"), [("sm_80", "pass"), ("sm_89", "fail")])
def test_two_warps_of_fp64_matrix_chains_queue_only_where_they_share_the_fp64_pipe(judge, arch, verdict):
    found = judge(BOTH, arch, "matrix_of_doubles", "mma_fp64_fp64", "latency", 1024, threads=64)
    assert (found.verdict, found.reason.startswith("crowded")) == (verdict, verdict == "fail")


def test_the_example_is_proved(judge):
    source = (Path(__file__).parents[4] / "examples/chain.cu").read_text()
    verdict = judge(source, "sm_90a", "chain", "fma.rn.f32", "latency", 1024, threads=32)
    assert not verdict.failed and "1,024 FFMA in one chain" in verdict.reason
