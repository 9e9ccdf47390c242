import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.cli import main
from tests.cuda_toolkit import toolkit_or_skip

KERNELS = Path(__file__).parent.parent / "backends/cuda/kernels/labelled"
SOUND = KERNELS / "ffma_latency.cu"


def verify(path, *more, op="fma_fp32", arch="sm_89", ops=16384):
    claim = ["--arch", arch, "--op", op, "--kind", "latency", "--ops", str(ops)]
    return CliRunner().invoke(main, ["verify", str(path), *claim, *more])


@pytest.fixture(scope="module")
def ptx(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ptx")
    toolkit_or_skip().build(SOUND, "sm_89", folder)
    return folder / "ffma_latency.ptx"


def test_a_sound_kernel_exits_0_and_its_name_stays_text(tmp_path):
    toolkit_or_skip()
    folder = tmp_path / "a $(b) `c`"
    folder.mkdir()
    shutil.copy(SOUND, folder / "beside.cuh")
    (folder / '$HOME".cu').write_text('#include "beside.cuh"\n')
    done = verify(folder / '$HOME".cu', "--listing")
    assert done.exit_code == 0, done.output
    assert "SR_CLOCKLO" in done.stdout and "proved: each thread runs 16,384 FFMA in one chain" in done.stdout


def test_a_flawed_kernel_exits_1_with_its_flaw_and_cause(ptx):
    done = verify(ptx, "--json", ops=8192)
    told = json.loads(done.stdout)
    assert (done.exit_code, told["verdict"], told["flaw"], told["cause"]) == (
        1,
        "fail",
        "wrong-count",
        "source",
    )


def test_an_instruction_that_exists_but_is_not_in_the_kernel_exits_1(ptx):
    done = verify(ptx, op="mul.lo.s64")
    assert done.exit_code == 1 and "has no mul.lo.s64" in done.stdout


def test_an_instruction_that_becomes_a_call_exits_1(ptx, tmp_path):
    text = ptx.read_text().splitlines()
    divides = (
        line.replace("fma", "div").rpartition(",")[0] + ";" if "fma.rn" in line else line for line in text
    )
    (tmp_path / "divides.ptx").write_text("\n".join(divides))
    done = verify(tmp_path / "divides.ptx", op="div.rn.f32")
    assert done.exit_code == 1 and "emulated: sm_89 has no instruction for div.rn.f32" in done.stdout


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"op": "fma_fp33"}, "did you mean fma_fp32"),
        ({"op": "fma.rn.f32; trap"}, "neither"),
        ({"op": "fmb.rn.f32"}, "ptxas does not accept fmb.rn.f32"),
        ({"op": "fma.rn.f33"}, "ptxas does not accept fma.rn.f33"),
        ({"op": "wgmma.fence.sync.aligned"}, "ptxas does not accept"),
        ({"arch": "hopper"}, "not an architecture"),
        ({"arch": "sm_999"}, "sm_999"),
    ],
)
def test_an_operation_or_architecture_that_does_not_exist_exits_2(ptx, changes, said):
    done = verify(ptx, **changes)
    assert done.exit_code == 2 and said in done.stderr, done.output


def test_a_file_that_is_missing_or_does_not_compile_exits_2(tmp_path):
    toolkit_or_skip()
    assert verify(tmp_path / "mine.cu").exit_code == 2
    (tmp_path / "mine.cu").write_text("__global__ void k() { oops; }\n")
    done = verify(tmp_path / "mine.cu")
    assert done.exit_code == 2 and "mine.cu(1)" in done.stderr


def test_with_no_toolkit_it_exits_3(monkeypatch, tmp_path):
    monkeypatch.setenv("NVCC", str(tmp_path / "nvcc"))
    done = verify(SOUND)
    assert done.exit_code == 3 and "`cuda` extra" in done.stderr
