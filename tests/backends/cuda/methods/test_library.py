"""The whole gpu library is compiled and proved. The benchmarks do so for every architecture."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.backends.cuda.architecture import chip_of
from calib.backends.cuda.planning import plan
from calib.cli import main
from calib.core.method import Unsupported
from calib.isas.sass.ptx_forms import GPU_ARCHITECTURES, gpu_operations
from calib.pipeline.catalogue import read_spec
from tests.cuda_toolkit import toolkit_or_skip

EXAMPLE = Path(__file__).parents[4] / "examples" / "gpu.cal"
# One for each way of writing matrix instructions, and the oldest. CALIB_ALL_ARCHITECTURES asks for the rest.
ARCHITECTURES = (
    GPU_ARCHITECTURES if os.environ.get("CALIB_ALL_ARCHITECTURES") else ("sm_80", "sm_90a", "sm_103a")
)
MICROSCALED = ("mma_mxfp8_fp32", "mma_mxfp6_fp32", "mma_mxfp4_fp32", "mma_nvfp4_fp32")
BEFORE_HOPPER = (*MICROSCALED, "sfu_ex2_bf16x2", "tma")
LACKING = {
    "sm_80": (*BEFORE_HOPPER, "mma_fp8_fp16", "mma_fp8_fp32"),
    "sm_86": (*BEFORE_HOPPER, "mma_fp8_fp16", "mma_fp8_fp32"),
    "sm_89": BEFORE_HOPPER,
    "sm_90a": MICROSCALED,
}


def too_large_to_launch(spec, benchmarks):
    """Launches that need more registers or shared memory than an SM has, or break their kernel's bounds."""
    target, found = read_spec(spec).targets[0], set()
    for measure in target.definitions.values():
        if getattr(measure, "method", "reported") != "reported":
            with suppress(Unsupported):
                experiment = plan(measure, measure.arguments, chip_of(target, None), 0)
                listing = (benchmarks / f"{experiment.name}.lst").read_text()
                registers = 8 * ((max(map(int, re.findall(r"\bR(\d+)", listing)), default=0) + 4) // 8 + 1)
                bounds = re.search(r"__launch_bounds__\((\d+)", experiment.kernel.source)
                threads = int(bounds[1]) if bounds else 65536 // registers
                launches = experiment.launches.values()
                found |= {
                    each.kernel for each in launches if each.threads > threads or each.shared_bytes > 99 << 10
                }
    return found


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_every_kernel_is_proved_at_its_first_try_or_is_unsupported(tmp_path, arch):
    toolkit_or_skip()
    spec = tmp_path / "gpu.cal"
    spec.write_text(EXAMPLE.read_text().replace("sm_90a", arch))
    done = CliRunner().invoke(main, ["build", str(spec), "--no-run", "--out", str(tmp_path)])
    assert done.exit_code == 0, done.output
    parameters = json.loads((tmp_path / "h100" / "calibration.json").read_text())["parameters"]
    assert {(held["status"], held["value"]) for held in parameters.values()} <= {
        ("not_run", None),
        ("unsupported", None),
    }
    lacking = {
        name.rpartition("_")[0] for name, held in parameters.items() if held["status"] == "unsupported"
    }
    assert lacking == set(LACKING.get(arch, ()))
    tried = [held["attempts"] for held in parameters.values() if "attempts" in held]
    assert len(tried) > 100
    assert not too_large_to_launch(spec, tmp_path / "h100" / "benchmarks")
    assert {attempt["stages"]["code"]["verdict"] for attempts in tried for attempt in attempts} == {"pass"}


def test_the_library_measures_every_operation_in_the_tables():
    names = read_spec(EXAMPLE).targets[0].definitions
    assert {f"{op}_{kind}" for op in gpu_operations() for kind in ("latency", "throughput")} <= set(names)


@pytest.mark.parametrize(
    ("name", "card", "rate"),
    [
        ("mma_tf32_fp32", "RTX 5090", 128),
        ("mma_tf32_fp32", "RTX Pro 6000", 256),
        ("mma_nvfp4_fp32", "B300", 24576),
        ("fma_fp64", "B200", 64),
        ("sfu_ex2_bf16x2", "B300", 16),
    ],
)
def test_published_blackwell_rates_are_known_on_their_cards(name, card, rate):
    measure = read_spec(EXAMPLE).targets[0].definitions[f"{name}_throughput"]
    assert [known.value.evaluate(None) for known in measure.known if known.device == card] == [rate]
