"""The counts here are synthetic; the names are checked against a real ncu where there is one."""

import subprocess

import pytest

from calib.backends.cuda.metrics import CHIPS, GPU_METRICS, metric_value, ncu_names
from calib.backends.cuda.toolchain.toolkit import find_cuda_tool
from calib.isas.sass.ptx_forms import GPU_ARCHITECTURES


def value(metric, arch, *counts):
    return metric_value(metric, arch, dict(zip(ncu_names([metric], arch), counts, strict=False)))


@pytest.mark.parametrize("arch", GPU_ARCHITECTURES)
def test_the_names_asked_for_give_every_metric(arch):
    values = dict.fromkeys(ncu_names(GPU_METRICS, arch), 2.0)
    assert all(metric_value(metric, arch, values) for metric in GPU_METRICS)


def test_ratios_are_made_from_counts():
    assert value("l1_hit_rate", "sm_90a", 30, 120) == 25
    assert value("l2_hit_rate", "sm_90", 0, 120) == 0
    assert value("ipc", "sm_80", 390, 100) == 3.9
    assert value("shared_bank_conflicts", "sm_89", 310, 10) == 31


def test_fp16_use_is_the_busier_of_the_two_pipes_that_share_it():
    assert value("fp16_pipe_use", "sm_90a", 40, 95) == 95
    assert value("fp16_pipe_use", "sm_90a", 40) is None


@pytest.mark.parametrize("arch", GPU_ARCHITECTURES)
def test_an_fp64_mma_is_seen_in_whichever_pipe_runs_it(arch):
    pipe = "tensor_cycles_active" if arch in ("sm_80", "sm_90a", "sm_100a") else "fp64_op_dmma"
    counts = {name: 97.0 * (pipe in name) for name in ncu_names(["tensor_pipe_use"], arch)}
    assert metric_value("tensor_pipe_use", arch, counts) == 97


def test_a_missing_count_or_a_ratio_of_nothing_is_no_value():
    assert value("dram_bytes", "sm_80") is None
    assert value("l1_hit_rate", "sm_80", 0, 0) is None


def test_an_unknown_architecture_has_no_names_and_no_values():
    assert ncu_names(GPU_METRICS, "sm_75") == ()
    assert metric_value("dram_bytes", "sm_75", {"dram__bytes.sum": 1}) is None


@pytest.mark.parametrize("arch", GPU_ARCHITECTURES)
def test_the_real_ncu_knows_every_name(arch):
    if not (ncu := find_cuda_tool("ncu")):
        pytest.skip("there is no ncu")
    if CHIPS[arch] not in subprocess.check_output([ncu, "--list-chips"], text=True, timeout=60):
        pytest.skip(f"this ncu is older than {CHIPS[arch]}")
    names = ncu_names(GPU_METRICS, arch)
    counters = ",".join({name.partition(".")[0] for name in names})
    query = [ncu, "--query-metrics-mode", "suffix", "--chip", CHIPS[arch], "--metrics", counters]
    listing = subprocess.check_output(query, text=True, timeout=60)
    assert set(names) - set(listing.split()) == set()
