"""A GPU target from spec to result. The driver is synthetic: a trip takes 2,048 cycles."""

import pytest

from calib.backends.cuda import launcher

FMA = "measure fma: cycles {{ method latency(op = fma_fp32) {} }}\n"  # 512 in a trip
POPC = "measure popc: cycles { method latency(op = popcnt_b32) }\n"  # 128 in a trip
L2 = "measure l2: cycles { method chase(level = L2)  expect counter l1_hit_rate < 5% }\n"


def ncu_table(hits, kernel="chase_l2"):
    sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld"
    rows = [(f"{sectors}_lookup_hit.sum", hits), (f"{sectors}.sum", 1000)]
    header = '"ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value"\n'
    return header + "".join(
        f'"0","{kernel}","synthetic","{name}","sector","{count}"\n' for name, count in rows
    )


def test_a_value_is_the_difference_of_two_runs_and_comes_with_its_evidence(card):
    built = card.build(FMA.format("") + "measure sms { method reported(fact = sm_count) }")
    assert (built.status, built["fma"]["status"], built["fma"]["value"]) == (0, "measured", 4)
    assert (built["sms"]["status"], built["sms"]["value"]) == ("reported", 4)
    assert built.calibration["target"] == {"name": "t", "kind": "cuda", "arch": "sm_90a"}
    assert built.calibration["provenance"]["device"] == "Synthetic ?card?"
    assert built.calibration["provenance"]["driver"] == "for CUDA 99.0"
    attempt = built["fma"]["attempts"][0]
    assert "FFMA" in (card.out / "t" / attempt["listing"]).read_text()
    assert "fma.rn.f32" in (card.out / "t" / attempt["source"]).read_text()
    assert card.calib("validate", card.out).exit_code == 0


def test_a_second_build_is_answered_from_the_cache(card):
    first = card.build(FMA.format(""))
    card.setenv("SYNTHETIC_CYCLES", "4096")
    assert card.build(FMA.format("")).calibration == first.calibration
    assert card.build(FMA.format(""), "--force")["fma"]["value"] == 8


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("wrong popcnt_b32_latency", "the kernel computed a wrong result"),
        ("fixed popcnt_b32_latency", "twice the work took 1.00 times as long"),
        ("crash popcnt_b32_latency", "cuLaunchKernel failed: a synthetic error (700)"),
    ],
)
def test_one_kernels_fault_costs_that_try_alone(card, fault, reason):
    card.setenv("SYNTHETIC_FAULT", fault)
    built = card.build(POPC + "measure sin: cycles { method latency(op = sfu_sin_fp32) }")
    failed, passed = built["popc"]["attempts"]
    assert reason in failed["stages"]["stability"]["reason"]
    assert passed["source"] == "benchmarks/popcnt_b32_latency_v1.cu"
    assert (built["sin"]["value"], len(built["sin"]["attempts"])) == (16, 1)


def test_nothing_is_measured_on_a_card_that_another_program_shares(card):
    card.setenv("SYNTHETIC_FAULT", "share ")
    built = card.build(FMA.format(""))
    assert (built.status, built["fma"]["status"]) == (1, "rejected")
    assert "another program had up to 50% of the card's time" in built["fma"]["reason"]


def test_a_rate_that_no_sm_can_issue_is_rejected(card):
    card.setenv("SYNTHETIC_CYCLES", "100")
    built = card.build("measure rate: op/cycle { method throughput(op = popcnt_b32) }")
    assert built["rate"]["status"] == "rejected"
    assert "four warps' instructions a cycle" in built["rate"]["stages"]["range"]["reason"]


def test_expect_code_holds_the_kernel_to_an_opcode(card):
    assert card.build(FMA.format('expect code "FFMA"')).status == 0
    assert (
        "the kernel times FFMA, fma.rn.f32" in card.build(FMA.format('expect code "FADD"'))["fma"]["reason"]
    )


def test_the_counters_catch_l1_hits_passed_off_as_l2(card):
    card.ncu_printing(ncu_table(hits=990))
    built = card.build(L2)
    assert (built["l2"]["status"], built["l2"]["stages"]["counters"]["verdict"]) == ("rejected", "fail")
    card.ncu_printing(ncu_table(hits=0))
    assert card.build(L2, "--force")["l2"]["stages"]["counters"]["verdict"] == "pass"
    assert "--clock-control none" in (card.folder / "ncu.arguments").read_text()


@pytest.mark.parametrize(
    ("printed", "reason", "remedy"),
    [
        (None, "not installed", "NCU"),
        ("==ERROR== ERR_NVGPUCTRPERM - no permission\n", "ERR_NVGPUCTRPERM", "RestrictProfilingToAdminUsers"),
        (ncu_table(0, "another_kernel"), "ncu counted another_kernel", ""),
    ],
)
def test_without_counts_the_stage_is_skipped_and_the_timing_stands(card, printed, reason, remedy):
    if printed:
        card.ncu_printing(printed)
    built = card.build(L2)
    stage = built["l2"]["stages"]["counters"]
    assert (built["l2"]["value"], stage["verdict"]) == (32, "skipped")
    assert reason in stage["reason"] and remedy in stage.get("remedy", "")


@pytest.mark.parametrize(
    ("target", "described", "status", "said"),
    [
        ("cuda()", "9 0 12040", 3, "the driver is for CUDA 12.4, and cannot run code from the CUDA 13."),
        ("cuda(arch = sm_90a)", "8 9 99000", 3, "'t' is sm_90a, and the card is"),
        ("cuda(device = 1)", "9 0 99000", 3, "there is no GPU 1"),
        ("cuda()", "8 7 99000", 2, "cuda(like = ...)"),
    ],
)
def test_a_card_that_cannot_be_used_is_named_and_nothing_is_recorded(card, target, described, status, said):
    card.setenv("SYNTHETIC_CARD", described)
    built = card.build(f"target t = {target}\n" + FMA.format(""))
    assert (built.status, built.calibration) == (status, {})
    assert said in built.stderr


def test_a_chip_outside_the_tables_is_compiled_for_itself_from_anothers_forms(card):
    card.setenv("SYNTHETIC_CARD", "8 7 99000")
    built = card.build("target t = cuda(like = sm_86)\n" + POPC)
    assert (built.calibration["target"]["arch"], built["popc"]["value"]) == ("sm_87", 16)


def test_without_a_gpu_the_ways_on_are_named(card, monkeypatch):
    monkeypatch.setattr(launcher, "has_driver", lambda: False)
    spec = "target t = cuda(arch = sm_90a)\n" + FMA.format("")
    built = card.build(spec)
    assert built.status == 3
    assert all(way in built.stderr for way in ("--no-run", "calib pack", "--from"))
    proved = card.build(spec, "--no-run")
    assert (proved.status, proved["fma"]["status"], proved["fma"]["value"]) == (0, "not_run", None)
    assert proved["fma"]["stages"]["code"]["verdict"] == "pass"


@pytest.mark.parametrize(("size", "array"), [("217 KiB", 224), ("256 KiB", 256), ("0.25 MiB + 1 B", 288)])
def test_round_up_gives_the_next_multiple_in_any_unit(card, size, array):
    assert card.build(f"derive array: KiB = round_up({size}, 32 KiB)")["array"]["value"] == array


def test_doctor_names_the_card_and_what_is_missing(card):
    lines = card.calib("doctor").stdout.splitlines()
    assert any("GPU" in line and "Synthetic ?card? (sm_90a)" in line for line in lines)
    assert any("Nsight Compute" in line and "not found" in line for line in lines)


def test_the_output_folders_name_stays_text(card):
    card.out = card.folder / "x$(echo y) é"
    assert card.build(POPC)["popc"]["value"] == 16
