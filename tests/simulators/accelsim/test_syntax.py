"""A synthetic Accel-Sim configuration, as editors save it, and damaged."""

import pytest

from calib.simulators.accelsim import readback
from tests.readers.damage import SAVED, damaged

TEXT = """# synthetic
-gpgpu_n_clusters 4
-gpgpu_n_cores_per_cluster 1
-gpgpu_n_mem 6
-gpgpu_n_sub_partition_per_mchannel 2
-gpgpu_clock_domains 1000:1000:1000:800
-gpgpu_shader_core_pipeline 2048:32
-gpgpu_cache:dl2 S:64:128:8,L:B:m:L:L,A:192:4,32:0,32
-gpgpu_dram_timing_opt "nbk=16:CCD=1:RRD=3:RCD=12:RAS=28:RP=12:RC=40:
    CL=12:WL=2:CDLR=3:WR=10:nbkgrp=4:CCDL=2:RTPL=3"
"""


@pytest.fixture
def check(tmp_path):
    def checked(data):
        (path := tmp_path / "mine.config").write_bytes(data)
        (result,) = readback.check([path], named=True)
        return result

    return checked


@pytest.mark.parametrize("form", ["a byte-order mark", "CRLF", "trailing blanks"])
def test_a_saved_form_has_the_same_l2(check, form):
    result = check(SAVED[form](TEXT))
    assert not result.faults
    assert result.notes[0].startswith("L2 of 786,432 B")


@pytest.mark.parametrize(
    ("data", "remedy"),
    [(SAVED["PowerShell"](TEXT), "ASCII or UTF-8"), (TEXT.replace("\n", "\r").encode(), "LF line ends")],
    ids=["UTF-16", "CR"],
)
def test_a_form_that_the_simulator_misreads_is_one_fault(check, data, remedy):
    (fault,) = check(data).faults
    assert remedy in fault


def test_an_included_loop_of_links_is_a_fault(check, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert "cannot read it" in check(b"-config loop\n").faults[0]


def test_a_damaged_file_gets_a_verdict_in_short_lines(check):
    results = [check(text.encode()) for text in damaged(TEXT, 200)]
    assert {result.exit_status for result in results} == {0, 1}
    assert max(len(line) for each in results for line in (*each.faults, *each.warnings, *each.notes)) < 400
