"""The counts written here are synthetic. The last test runs the real Cachegrind."""

import shutil
import subprocess

import pytest
from pytest import approx

from calib.clone.counter_file import read_counters
from calib.core.errors import BadInput
from calib.core.profile import Cache

FILE = """desc: I1 cache: 32768 B, 64 B, 8-way associative
desc: D1 cache: 49152 B, 64 B, 12-way associative
desc: LL cache: 1048576 B, 64 B, direct-mapped
cmd: ./secret
events: Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim
fn=secret
1 10000 30 10 3000 50 20 1000 20 10 1500 40 100 10
summary: 10000 30 10 3000 50 20 1000 20 10 1500 40 100 10
"""
LOG = """==7== I   refs:      10,000
==7== I1  misses:        30
==7== LLi misses:        10
==7== D   refs:       4,000  (3,000 rd   + 1,000 wr)
==7== D1  misses:        70  (   50 rd   +    20 wr)
==7== LLd misses:        30  (   20 rd   +    10 wr)
==7== Branches:       1,600  (1,500 cond +   100 ind)
==7== Mispredicts:       50  (   40 cond +    10 ind)
"""
METRICS = {"l1i_mpki": 3, "l1d_mpki": 7, "llc_mpki": 4, "branch_mpki": 5}
METRICS |= {"load_share": 0.3, "store_share": 0.1, "branch_share": 0.16, "indirect_share": 0.01}


@pytest.mark.parametrize("text", [FILE, FILE.rstrip(), LOG, LOG.rstrip()])
def test_misses_are_of_reads_and_writes_and_of_both_kinds_of_branch(text):
    reading = read_counters(text)
    assert (reading.source, reading.instructions, reading.metrics) == ("Cachegrind", 10000, approx(METRICS))
    assert "secret" not in repr(reading)


def test_the_file_gives_the_caches():
    geometry = read_counters(FILE).geometry
    assert (geometry.l1d, geometry.llc) == (Cache(49152, 12, 64), Cache(1048576, 1, 64))


def test_what_was_not_simulated_is_missing():
    assert read_counters("events: Ir\nsummary: 5\n").metrics == {}


def test_joined_files_and_interleaved_logs_are_separate_runs():
    other = LOG.replace("==7", "==8").replace("10,000", "20,000")
    mixed = "".join(a + b for a, b in zip(LOG.splitlines(True), other.splitlines(True), strict=True))
    for text in (mixed, FILE + FILE.replace("10000", "20000")):
        assert [read_counters(text, run).metrics["l1d_mpki"] for run in (1, 2)] == [7, 3.5]
        with pytest.raises(BadInput, match="holds 2 processes"):
            read_counters(text)


@pytest.mark.parametrize("text", [FILE, LOG], ids=["file", "log"])
def test_text_cut_anywhere_is_refused_or_gives_no_wrong_number(text):
    for end in range(len(text)):
        try:
            reading = read_counters(text[:end])
        except BadInput:
            continue
        assert reading.instructions == 10000
        assert reading.metrics == approx({name: METRICS[name] for name in reading.metrics})


def test_a_difference_of_two_runs_is_refused():
    with pytest.raises(BadInput, match="negative"):
        read_counters("events: Ir I1mr\nsummary: 50 -3\n")


@pytest.mark.skipif(not shutil.which("cg_annotate"), reason="Valgrind is not installed")
def test_the_real_file_log_and_annotation_agree(tmp_path):
    path = tmp_path / "counts"
    options = ["--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes", f"--cachegrind-out-file={path}"]
    log = subprocess.run(["valgrind", *options, "true"], capture_output=True, text=True, check=True).stderr
    annotated = subprocess.check_output(["cg_annotate", path], text=True)
    metrics = read_counters(path.read_text()).metrics
    assert len(metrics) == 8
    assert read_counters(log).metrics == read_counters(annotated).metrics == metrics
