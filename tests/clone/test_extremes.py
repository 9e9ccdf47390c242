"""Clones of synthetic profiles that are far from typical, and what their users may get wrong."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.clone.assumed import assumed_causes
from calib.clone.caveats import caveats
from calib.clone.comparison import compare
from calib.clone.profile_table import profile_table
from calib.clone.profilers.cachegrind import USUAL
from calib.clone.synthesis import descent, layout
from calib.clone.synthesis.program import FLAGS
from calib.clone.synthesis.synthesis import Synthesis
from calib.clone.synthesis.walks import DATA_TILE, LINE, Shape, Walk
from calib.core.causes import DISTANCES, LINES, Causes, Phase, Reuse
from calib.core.profile import Profile, Reading, Sensitivities, profile_text
from calib.core.sweep import MIB

NOTHING = tuple(Reuse(line, 0) for line in LINES)


def program_of(*phases):
    synthesis = Synthesis(Causes(phases), USUAL, 1)
    synthesis.choose_walks(0)
    synthesis.write_routines(0)
    return synthesis.program()


def claimed(data, threads):
    private, shared = layout.extents(data)
    return threads * private + shared


def test_many_threads_do_not_each_get_a_copy_of_what_one_of_them_touches():
    stream = tuple(Reuse(line, 20 * LINE / line) for line in LINES)
    program = program_of(Phase(10**16, NOTHING, stream, threads=(0.685, *[0.005] * 63)))
    assert 100 * MIB < claimed(program.data, 64) <= layout.MOST_MEMORY
    assert "a place of its own" in program.source()


def test_a_phase_of_one_thread_keeps_its_working_set_where_another_has_many():
    lines = 32 * MIB // LINE
    curves = [[10 * LINE / line for each in DISTANCES if each * line < lines * LINE] for line in LINES]
    data = tuple(
        Reuse(line, 0.3 * LINE / line, tuple(each)) for line, each in zip(LINES, curves, strict=True)
    )
    alone = Phase(10**9, NOTHING, data)
    program = program_of(alone, replace(alone, threads=(1 / 16,) * 16))
    assert sum(each.walk.lines for each in program.data if not each.walk.endless) > lines / 2


@pytest.mark.parametrize(
    ("large", "threads", "sharing", "kept"),
    [(100, 4, layout.PRIVATE, 100), (100, 64, layout.POOLED, 100), (5000, 1, layout.PRIVATE, 680)],
)
def test_walks_are_pooled_or_cut_short_only_where_memory_needs_it(large, threads, sharing, kept):
    walks = {at: Walk(Shape(1, 1), DATA_TILE, 1024 * size, 1) for at, size in enumerate((1, large))}
    small, big = data = layout.in_memory(walks, walks, [layout.PRIVATE] * 2, threads)
    assert (small.sharing, small.size, big.sharing) == (layout.PRIVATE, MIB, sharing)
    assert big.size == pytest.approx(kept * MIB, rel=0.04) and claimed(data, threads) <= layout.MOST_MEMORY


def test_a_clone_of_no_traffic_runs_and_refuses_what_is_no_length(tmp_path):
    (tmp_path / "clone.c").write_text(program_of(Phase(1, NOTHING, NOTHING)).source())
    subprocess.run(["cc", *FLAGS, "-Wall", "-Werror", "clone.c"], cwd=tmp_path, check=True)

    def run(*words):
        done = subprocess.run([tmp_path / "a.out", *words], capture_output=True, timeout=20)
        return done.returncode, b"usage" in done.stderr

    assert {run(), run("0"), run("0.5", "time")} == {(0, False)}
    assert {*map(run, ("abc", "", "-3", "10M", "nan", "inf", "--help")), run("1", "2")} == {(2, True)}


def test_rates_stay_as_they_are_where_the_solver_gives_up(monkeypatch):
    def give_up(*_, **__):
        raise RuntimeError("Maximum number of iterations reached.")

    monkeypatch.setattr(descent, "nnls", give_up)
    rates = np.array([1.0, 2.0])
    assert descent.solved(np.eye(2), np.ones(2), rates, rates > 0).tolist() == [1, 2]


def test_without_valgrind_it_exits_3_before_it_starts(tmp_path):
    (tmp_path / "p.json").write_text(profile_text(Profile({"l1d_mpki": 5})))
    words = ["clone", str(tmp_path / "p.json"), "--out", str(tmp_path / "out")]
    result = CliRunner().invoke(main, words, env={"PATH": str(tmp_path)})
    assert result.exit_code == 3 and "no valgrind" in result.stderr and "building" not in result.stderr


def test_what_is_assumed_or_estimated_is_called_so():
    counted = Reading("synthetic", {"l1d_mpki": 5}, 1, USUAL)
    got = Profile(counted.metrics, arch="x86_64", cachegrind=counted, notes=("it has no IPC",))
    said = " ".join(caveats(Profile({"l1d_mpki": 5, "dtlb_mpki": 1}, arch="aarch64"), got))
    assert all(each in said for each in ("L1D 32 KiB", "1,536 entries", "on aarch64")) and "IPC" not in said

    sized = replace(got, sensitivities=Sensitivities((counted,)))
    traced = replace(sized, causes=assumed_causes(got, USUAL))
    assert not [*caveats(traced, got)]
    assert "estimated" in profile_table(traced) and "estimated" not in profile_table(sized)


def test_one_share_says_too_little_of_the_mix():
    shares = {"load_share": 0.3, "store_share": 0.1, "branch_share": 0.2}

    def trust(given):
        return next(x.trust for x in compare(Profile(given), Profile(shares)).answers if x.question == "mix")

    assert [*map(trust, (shares, {"branch_share": 0.2}, {"branch_share": 0.02}))] == [
        "roughly",
        "unknown",
        "no",
    ]
