"""A GPU pack is built and run by make, and concluded from its raw/. The driver is synthetic."""

import gzip
import shutil
from pathlib import Path

import pytest

from tests.places.remote import servers
from tests.telltale import TELLTALE, leaks

SPEC = """
target t = cuda(arch = sm_90a)
measure l2_size: B { method reported(fact = l2_size) }
measure l2: cycles { method chase(level = L2, footprint = l2_size / 4) }
"""


def packed(card):
    card.spec.write_text(SPEC)
    assert card.calib("pack", card.spec, "--out", card.folder / "a pack").exit_code == 0
    return card.folder / "a pack"


def test_the_listing_that_came_back_is_proved_and_its_timings_concluded(card, toolkit):
    pack = packed(card)
    assert card.make(pack, toolkit).returncode == 0
    assert b"LDG.E.64.STRONG.GPU" in gzip.decompress((pack / "raw/t/kernels_0_0.sass.gz").read_bytes())
    card.setenv("NVCC", "there-is-no-nvcc")
    built = card.build(SPEC, "--from", pack / "raw")
    assert (built.status, built["l2"]["value"], built["l2_size"]["value"]) == (0, 32, 8 << 20)
    assert built.calibration["provenance"]["compiler"] == toolkit.nvcc.version

    visit = pack / "raw/t/visit-3.jsonl"
    visit.write_text("".join(visit.read_text().splitlines(keepends=True)[:-1]))
    refused = card.build(SPEC, "--from", pack / "raw")
    assert (refused.status, refused.calibration) == (2, built.calibration)


def test_a_kernel_of_ones_own_and_its_tools_leave_no_folder_in_a_pack_or_a_result(card, toolkit):
    (private := card.folder / TELLTALE).mkdir()
    shutil.copy(Path(__file__).parents[2] / "examples/chain.cu", private)
    card.ncu_printing(f"==PROF== Connected to process 7 ({private}/launch)\n==ERROR== no {private}/lib.so\n")
    call = f'kernel(file = "{private}/chain.cu", op = "fma.rn.f32", kind = latency, ops = 1024, threads = 32)'
    counted = "chase(level = L2, footprint = 2 MB) expect counter l2_hit_rate > 90%"
    spec = f"target t = cuda(arch = sm_90a)\nmeasure mine: cycles {{ method {call} }}\n"
    card.spec.write_text(spec := spec + f"measure l2: cycles {{ method {counted} }}")
    pack = card.folder / "pack"
    assert card.calib("pack", card.spec, "--out", pack).exit_code == 0
    assert leaks(pack, card.folder) == [] and card.make(pack, toolkit).returncode == 0
    built = card.build(spec, "--from", pack)
    assert built["mine"]["origin"].startswith('kernel(file = "chain.cu", ')
    assert "no lib.so" in built["l2"]["stages"]["counters"]["reason"]
    assert leaks(pack / "raw", card.folder) == leaks(card.out, card.folder) == []


def test_a_machine_with_no_disassembler_sends_the_cubin(card, toolkit):
    pack = packed(card)
    assert card.make(pack, toolkit, NVDISASM="there-is-no-nvdisasm").returncode == 0
    assert card.build(SPEC, "--from", pack)["l2"]["stages"]["code"]["verdict"] == "pass"


def test_a_pack_with_no_compiler_says_how_to_name_one(card, toolkit):
    done = card.make(packed(card), toolkit, NVCC="there-is-no-nvcc")
    assert done.returncode != 0 and "name it in NVCC" in done.stderr


def test_a_pack_does_not_run_on_another_architecture(card, toolkit):
    card.setenv("SYNTHETIC_CARD", "8 9 99000")
    done = card.make(packed(card), toolkit)
    assert done.returncode != 0
    assert "GPU 0 is not sm_90a" in done.stderr


@pytest.mark.skipif(not servers.program("sshd"), reason="there is no sshd")
def test_a_card_behind_ssh_is_asked_for_its_architecture_and_measured(card, toolkit, driver_folder):
    (card.folder / "nvidia-smi").write_text("#!/bin/sh\necho 9.0; echo 9.0\n")
    (card.folder / "nvidia-smi").chmod(0o755)
    there = f"PATH={card.folder}:/usr/bin:/bin LD_LIBRARY_PATH={driver_folder} NCU=none"
    with servers.sshd(card.folder, there) as config:
        place = f'ssh(host = "node", config = "{config}", compiler = "{toolkit.nvcc.command[0]}")'
        built = card.build(SPEC.replace("cuda(arch = sm_90a)", f"cuda() on {place}"))
    assert (built.status, built["l2"]["value"], built.calibration["target"]["arch"]) == (0, 32, "sm_90a")
