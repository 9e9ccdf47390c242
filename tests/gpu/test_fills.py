"""Model-written GPU fills, which are really compiled and proved, and launched on the synthetic driver."""

import json

import pytest
import yaml

REVERSE = {"ptx": "brev.b32", "operands": "%0, %0", "start": "0x3"}
SPEC = 'measure m: cycles { method latency(describe = "an instruction") }'


def save(card, fill):
    (card.folder / "spec.fills").mkdir(exist_ok=True)
    (card.folder / "spec.fills/m.sm_90a.json").write_text(json.dumps(fill))


def test_a_fill_is_proved_launched_without_the_environment_and_adopted(card):
    save(card, REVERSE)
    card.setenv("SYNTHETIC_CYCLES", "4096")
    built = card.build(SPEC)
    assert built.status == 0 and "512 BREV in one chain" in built["m"]["stages"]["code"]["reason"]
    assert built["m"]["value"] == pytest.approx(2048 / 512)
    entry = yaml.safe_load(card.calib("adopt", card.spec, "m", "--as", "reverse_b32", "--print").stdout)
    assert (entry["reverse_b32"]["sass"], entry["reverse_b32"]["archs"]) == (
        [{"opcode": "BREV", "count": 1}],
        ["sm_90a"],
    )


@pytest.mark.parametrize(
    ("method", "fill", "said"),
    [
        ("latency(", {**REVERSE, "ptx": "xor.b32", "operands": "%0, %0, %1"}, "ptxas is at fault"),
        ("latency(", {**REVERSE, "ptx": "div.rn.f32", "operands": "%0, %0, %1"}, "has no instruction for"),
        ("latency(", {**REVERSE, "ptx": "brev.b31"}, "brev"),
        ("latency(", {**REVERSE, "ptx": "mul24.lo.u32", "operands": "%0, %0, %1"}, "a trip holds"),
        ("chase(level = L2, ", {"ptx": "ld.global.nc.u64"}, "may hit in L1"),
    ],
)
def test_a_fill_that_ptxas_makes_something_else_of_is_rejected(card, method, fill, said):
    save(card, fill)
    built = card.build("target t = cuda(arch = sm_90a)\n" + SPEC.replace("latency(", method), "--no-run")
    assert (built.status, built["m"]["status"]) == (1, "rejected") and said in built["m"]["fill"]["fault"]


def test_a_result_says_when_expect_code_leaves_part_of_the_opcode_to_its_author(card):
    save(card, REVERSE)
    spec = "target t = cuda(arch = sm_90a)\n" + SPEC.replace(" }", ' expect code "brev" }')
    assert "chose what `expect code` leaves open" in card.build(spec, "--no-run")["m"]["origin"]


def test_a_stream_takes_another_load(card):
    save(card, {"ptx": "ld.global.nc.v4.u32"})
    spec = SPEC.replace("cycles", "GB/s").replace("latency(", "bandwidth(level = DRAM, ")
    built = card.build(f"target t = cuda(arch = sm_90a)\n{spec}", "--no-run")
    assert built.status == 0 and "LDG.E.128.CONSTANT" in built["m"]["stages"]["code"]["reason"]


def test_a_throughput_says_that_ptxas_made_several_instructions(card):
    save(card, {**REVERSE, "ptx": "clz.b32"})
    card.setenv("SYNTHETIC_CYCLES", "400000")
    built = card.build(SPEC.replace("cycles", "op/cycle").replace("latency", "throughput"))
    assert "ptxas makes 2 instructions of it, and all are timed" in built["m"]["attempts"][-1]["notes"]


def test_a_template_with_no_hole_is_bad_input(card):
    spec = SPEC.replace("latency(", "chase(level = constant, ")
    built = card.build(f"target t = cuda(arch = sm_90a)\n{spec}", "--no-run")
    assert built.status == 2 and "no hole" in built.stderr
