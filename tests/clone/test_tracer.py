"""The tracer's caches and reuse, with the real Cachegrind as the judge."""

import platform
import shutil
import subprocess
import tempfile
from dataclasses import astuple
from pathlib import Path

import pytest

from calib.clone.profilers.workload import Workload
from calib.clone.profiling import LONG_RUN, profile_of
from calib.clone.tracer.building import valgrind_in
from calib.clone.tracer.phases import metrics_of, phase_of, summed
from calib.clone.tracer.tracing import Options, trace
from calib.core.causes import Causes
from calib.core.causes_check import faults_in
from calib.core.errors import BadInput, CalibError, MissingTool
from calib.core.profile import Cache, Geometry
from calib.counters.cachegrind import events_in, reading_of

pytestmark = pytest.mark.skipif(not shutil.which("valgrind"), reason="there is no valgrind")
KIB = 1024
OWN = Geometry(Cache(8 * KIB, 4, 64), Cache(32 * KIB, 8, 64), Cache(512 * KIB, 16, 64))
TRIPS = 25_000


@pytest.fixture(scope="module")
def habits(tmp_path_factory):
    program = tmp_path_factory.mktemp("habits") / "habits"
    subprocess.run(["cc", "-O1", "-static", Path(__file__).with_name("habits.c"), "-o", program], check=True)
    return lambda how, trips=TRIPS: Workload([str(program), how, str(trips)])


@pytest.fixture(scope="module")
def mixed(habits):
    return trace(habits("mixed"), OWN)


def cachegrind(workload, geometry):
    caches = zip(("I1", "D1", "LL"), astuple(geometry), strict=True)
    with tempfile.NamedTemporaryFile("r") as out:
        words = [
            "--tool=cachegrind",
            "--cache-sim=yes",
            "--branch-sim=yes",
            f"--cachegrind-out-file={out.name}",
        ]
        workload.run(
            ["valgrind", *words, *(f"--{name}={size},{ways},{line}" for name, (size, ways, line) in caches)]
        )
        return reading_of([events_in(out.read())], geometry)


def misses(phase, side, cache):
    return phase.reuse(side, cache.line).misses(cache.size // cache.line // cache.ways, cache.ways)


@pytest.mark.parametrize(
    "geometry",
    [
        OWN,
        Geometry(Cache(4 * KIB, 1, 32), Cache(48 * KIB, 12, 64), Cache(640 * KIB, 20, 128)),
        Geometry(Cache(6 * KIB, 3, 128), Cache(160 * KIB, 40, 4096), Cache(2048 * KIB, 4, 4096)),
    ],
)
def test_its_counts_are_those_of_cachegrind(habits, geometry):
    found, judge = trace(habits("mixed"), geometry), cachegrind(habits("mixed"), geometry)
    assert found.instructions == pytest.approx(judge.instructions, rel=0.001)
    assert metrics_of(summed(found.intervals)) == pytest.approx(judge.metrics, rel=0.01, abs=1e-4)


@pytest.mark.parametrize(
    ("code", "data"),
    [
        (Cache(8 * KIB, 1, 32), Cache(8 * KIB, 16, 32)),
        (Cache(16 * KIB, 2, 128), Cache(256 * KIB, 1, 64)),
        (Cache(8 * KIB, 16, 256), Cache(48 * KIB, 3, 128)),
        (Cache(16 * KIB, 2, 4096), Cache(64 * 4096, 4, 4096)),
        (Cache(48 * 64, 48, 64), Cache(160 * KIB, 160, 1024)),
    ],
)
def test_one_pass_gives_the_misses_of_other_caches(habits, mixed, code, data):
    judge, phase = cachegrind(habits("mixed"), Geometry(code, data, OWN.llc)), phase_of(mixed.intervals)
    assert misses(phase, "code", code) == pytest.approx(judge.metrics["l1i_mpki"], rel=0.01)
    assert misses(phase, "data", data) == pytest.approx(judge.metrics["l1d_mpki"], rel=0.01)


def test_windows_stand_for_the_whole_run(habits):
    workload = habits("mixed", 15 * TRIPS)
    found = trace(workload, OWN, Options(full=0, share=0.1))
    phase = phase_of(found.intervals)
    assert found.sampled == pytest.approx(0.1, abs=0.02) and not list(faults_in(Causes((phase,))))
    assert misses(phase, "code", OWN.l1i) == pytest.approx(phase.counts["l1i_mpki"], rel=1e-3)
    assert misses(phase, "data", OWN.l1d) == pytest.approx(phase.counts["l1d_mpki"], rel=1e-3)
    # The second of these takes longer to fill than a window lasts.
    for code, data in [(Cache(4 * KIB, 1, 32), Cache(16 * KIB, 2, 128)), (OWN.l1i, Cache(1024 * KIB, 8, 64))]:
        judge = cachegrind(workload, Geometry(code, data, OWN.llc)).metrics
        assert misses(phase, "code", code) == pytest.approx(judge["l1i_mpki"], rel=0.04)
        assert misses(phase, "data", data) == pytest.approx(judge["l1d_mpki"], rel=0.04)


@pytest.mark.parametrize("llc", [OWN.llc, Cache(16 << 20, 16, 64)])
def test_stretches_stand_for_a_long_run_and_its_profile_says_so(habits, llc):
    workload, geometry = habits("mixed", 15 * TRIPS), Geometry(OWN.l1i, OWN.l1d, llc)
    exact, found = (
        trace(workload, geometry, Options((10_000_000,), 0, 0.005, 5000, exact=most, stretch=1 << 15))
        for most in (None, 2_000_000)
    )
    assert found.skipped > 0.6 and found.intervals[0].instructions == pytest.approx(10_000_000, abs=200)
    for ours, theirs in zip(found.intervals, exact.intervals, strict=True):
        assert ours.counts["executed"] == pytest.approx(theirs.counts["executed"], rel=1e-4)
        for line in (64, 4096):
            first = [phase_of([each]).reuse("data", line).first for each in (ours, theirs)]
            assert first[0] == pytest.approx(first[1], rel=0.03, abs=1e-4)
        assert metrics_of(ours.counts) == pytest.approx(metrics_of(theirs.counts), rel=0.03)
    profile = profile_of(found)
    assert LONG_RUN in profile.notes and "sampled" in profile.sources["l1d_mpki"]
    assert not list(faults_in(profile.causes)) and not profile_of(exact).notes


def test_a_sweep_of_24_mib_misses_until_a_cache_holds_it(habits):
    lines = (24 << 20) // 64
    phase = phase_of(trace(habits("sweeps", lines), OWN, Options(full=0, share=0.1)).intervals)
    for line in (64, 256, 4096):
        reuse, once = phase.reuse("data", line), 1000 * lines * 64 / line / phase.instructions
        assert reuse.first == pytest.approx(once, rel=0.02)
        assert reuse.at_distance((20 << 20) / line) == pytest.approx(3 * once, rel=0.04)
        assert reuse.at_distance((28 << 20) / line) == pytest.approx(once, rel=0.04)


def test_intervals_end_at_the_cuts_and_add_up(habits, mixed):
    found = trace(habits("mixed"), OWN, Options(cuts=(300_000, 1_000_000, 10**12)))
    lengths = [each.instructions for each in found.intervals]
    assert lengths[:2] == pytest.approx([300_000, 700_000], abs=200) and len(lengths) == 3
    assert sum(lengths) == pytest.approx(mixed.instructions, rel=0.01)
    assert phase_of(found.intervals).data[1].sets[3] == pytest.approx(
        phase_of(mixed.intervals).data[1].sets[3], rel=0.01
    )


@pytest.mark.parametrize(("how", "processes"), [("fails-to-exec", 1), ("child-aborts", 2)])
def test_no_work_is_lost_or_counted_twice(habits, mixed, how, processes):
    found = trace(habits(how), OWN)
    assert (len(found.processes), found.lost) == (processes, 0)
    assert found.instructions == pytest.approx(2 * mixed.instructions, rel=0.03)


def test_a_child_that_was_killed_is_known_to_be_lost(habits):
    assert [each.is_whole for each in trace(habits("child-is-killed", 10), OWN).processes] == [True, False]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the instruction is x86-64's")
def test_an_unknown_instruction_is_named_and_no_file_is_left(habits, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(CalibError, match="does not know one of the command's instructions"):
        trace(habits("unknown", 1), OWN)
    assert not list(tmp_path.iterdir())


def test_an_impossible_cache_is_refused(habits):
    with pytest.raises(BadInput, match="has no Cache"):
        trace(habits("mixed"), Geometry(Cache(24 * KIB, 8, 64), OWN.l1d, OWN.llc))


@pytest.mark.parametrize("libraries", ["lib", "lib64", "lib/aarch64-linux-gnu"])
def test_valgrind_is_found_wherever_its_package_puts_it(tmp_path, libraries):
    folder, header = tmp_path / libraries, tmp_path / "include/valgrind/pub_tool_tooliface.h"
    archives = [folder / f"valgrind/lib{name}-arm64-linux.a" for name in ("coregrind", "vex")]
    for path in (header, *archives, folder / "pkgconfig/valgrind.pc"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("prefix=/elsewhere\nplatform=arm64-linux\nvalt_load_address=0x58000000\n")
    assert list(valgrind_in(tmp_path, tmp_path / "bin/valgrind", "aarch64").libraries) == archives
    header.unlink()
    with pytest.raises(MissingTool, match="lacks the headers"):
        valgrind_in(tmp_path, tmp_path / "bin/valgrind", "aarch64")
