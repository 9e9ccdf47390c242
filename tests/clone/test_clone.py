"""`calib clone`, from a traced program and from synthetic profiles. IPC is not sought."""

import json
import shutil
import subprocess
from dataclasses import replace

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.clone import proposals
from calib.clone.profilers.workload import Workload
from calib.clone.profiling import profile_of
from calib.clone.tracer.tracing import trace
from calib.core.profile import Cache, Geometry, Profile, Reading, profile_text
from calib.counters.cachegrind import cachegrind_runs
from calib.output_check.files import check_outputs

needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="there is no valgrind")
FIRST_LEVEL = Cache(32 << 10, 8, 64)
OWN = Geometry(FIRST_LEVEL, FIRST_LEVEL, Cache(8 << 20, 16, 64))
# A skewed choice among 512 functions, each of which reads a little of a table of its own.
ORIGINAL = r"""
#include <stdio.h>
static volatile unsigned tables[512][400], sum;
#define F(n) static __attribute__((noinline, aligned(128))) void f##n(unsigned x) { \
    sum += tables[0##n][x >> 28] * 0##n; sum ^= tables[0##n][x >> 26 & 31] + 77 * x; \
    sum += x >> 3; sum *= 0##n + 3; sum -= x / 5; sum ^= x << 7; sum += 1234567 ^ x; }
#define NAME(n) f##n,
#define EIGHT(do, n) do(n##0) do(n##1) do(n##2) do(n##3) do(n##4) do(n##5) do(n##6) do(n##7)
#define MANY(do, n) EIGHT(do, n##0) EIGHT(do, n##1) EIGHT(do, n##2) EIGHT(do, n##3) \
    EIGHT(do, n##4) EIGHT(do, n##5) EIGHT(do, n##6) EIGHT(do, n##7)
#define ALL(do) MANY(do, 0) MANY(do, 1) MANY(do, 2) MANY(do, 3) \
    MANY(do, 4) MANY(do, 5) MANY(do, 6) MANY(do, 7)
ALL(F)
static void (*const functions[])(unsigned) = {ALL(NAME)};
int main(void) {
    unsigned x = 1;
    for (int call = 0; call < 40000; call++) {
        x = x * 1664525 + 1013904223;
        unsigned rank = x >> 23;
        functions[rank * rank * rank >> 18](x * 2654435761u);
        for (int turn = 0; turn < 12; turn++) sum += turn;
    }
}
"""


@pytest.fixture
def cloning(tmp_path):
    def run(profile, *flags):
        (tmp_path / "p.json").write_text(profile if isinstance(profile, str) else profile_text(profile))
        words = ["clone", str(tmp_path / "p.json"), "--out", str(tmp_path / "a clone"), *flags]
        return CliRunner().invoke(main, words, catch_exceptions=False)

    return run


def counted(program, cache=FIRST_LEVEL):
    caches = [f"--{name}={cache.size},{cache.ways},{cache.line}" for name in ("I1", "D1")]
    under = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes", *caches]
    under += [f"--LL={8 << 20},16,{cache.line}", "--cachegrind-out-file=/dev/null"]
    printed = subprocess.run([*under, program], check=True, capture_output=True, text=True).stderr
    return cachegrind_runs(printed)[0].metrics


def synthetic(**metrics):
    return Profile(metrics, instructions=3_000_000, cachegrind=Reading("synthetic", metrics, 3_000_000, OWN))


@needs_valgrind
def test_the_clone_that_make_builds_responds_to_other_designs_as_its_original_does(cloning, tmp_path):
    original, folder = tmp_path / "original", tmp_path / "a clone"
    subprocess.run(["cc", "-O1", "-static", "-xc", "-", "-o", original], input=ORIGINAL.encode(), check=True)
    result = cloning(profile_of(trace(Workload([str(original)]), OWN)))
    assert result.exit_code == 0, result.output
    subprocess.run(["make"], cwd=folder, check=True, capture_output=True)
    assert len({subprocess.check_output([folder / "clone"]) for _ in range(2)}) == 1

    own = [counted(each) for each in (original, folder / "clone")]
    for name in ("l1i_mpki", "l1d_mpki", "llc_mpki", "branch_mpki"):
        assert own[1][name] == pytest.approx(own[0][name], rel=0.1, abs=0.1), name
    for cache in (Cache(32 << 10, 2, 64), Cache(32 << 10, 8, 128), Cache(64 << 12, 4, 4096)):
        wanted, got = (counted(each, cache) for each in (original, folder / "clone"))
        for name in ("l1i_mpki", "l1d_mpki"):
            assert got[name] == pytest.approx(wanted[name], rel=0.3, abs=0.3), (name, cache)

    shared = "".join(path.read_text() for path in folder.iterdir() if path.name != "clone")
    assert tmp_path.name not in shared and "/calib-" not in shared
    assert "<svg" in (folder / "report.html").read_text() and "try 1" in (folder / "log.txt").read_text()
    (folder / "clone.c").write_text("// mine")
    assert cloning(synthetic(l1d_mpki=5)).exit_code == 2 and (folder / "clone.c").read_text() == "// mine"


@needs_valgrind
def test_what_cannot_be_reached_exits_1_and_a_models_kernel_stays_only_if_it_helps(
    cloning, tmp_path, endpoint
):
    endpoint.says({"body": "return system(0);"}, {"body": "return x + i;"}, endpoint.error(401, "no more"))
    result = cloning(synthetic(l1d_mpki=900, l1i_mpki=0.2), "--model", "m")
    log, source = ((tmp_path / "a clone" / name).read_text() for name in ("log.txt", "clone.c"))
    assert result.exit_code == 1 and "did not converge" in result.stderr and "l1d_mpki" in result.stderr
    assert "diagnosis: the data is too local: l1d_mpki" in log
    assert (
        "a call of `system`" in endpoint.told(1) and log.count("is not kept") == 2 and "x + i" not in source
    )
    assert json.loads((tmp_path / "a clone/clone.json").read_text())["converged"] is False
    assert [list(each.faults) for each in check_outputs([tmp_path / "a clone/clone.json"])] == [[]]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"format": 1, "metrics": {"retiring": 0.4}}', "no IPC, misses or mix"),
        ('{"format": 1, "metrics": {"ipc": -1}}', "ipc cannot be -1"),
        ('{"format": 2, "metrics": {}}', "upgrade calib"),
        (
            profile_text(Profile({}, cachegrind=Reading("", {}, 1, replace(OWN, l1d=Cache(1000, 0, 64))))),
            "has no Cache",
        ),
        ("ipc 2", "is not JSON"),
    ],
)
def test_a_profile_that_cannot_be_cloned_is_bad_input(cloning, text, said):
    result = cloning(text)
    assert result.exit_code == 2 and said in result.stderr


def test_what_a_models_server_says_is_told_and_kept_out_of_the_log(endpoint):
    endpoint.says(endpoint.error(401, "alice@intranet may not"))
    log, told = [], []
    proposals.ask_for_kernel("m", [], [], str, log.append, told.append)
    assert log == ["the model gave no more"] and "alice@intranet" in told[0]
