"""`calib profile`, on real commands and on synthetic counter files."""

import json
import os
import re
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.clone.prefetching import Window, gain_in_gem5
from calib.clone.profilers import cachegrind, perf
from calib.clone.profilers.workload import Workload
from calib.core.machine import Machine
from calib.core.profile import read_profile
from tests.clone.programs import needs_valgrind

# It reads each line of 96 KiB, over and over, and checks that it was given its input.
WALK = r"""
#include <stdio.h>
volatile char secret_table[96 << 10];
int main(int count, char **words) {
    for (int lap = 0; lap < 300; lap++)
        for (int at = 0; at < sizeof secret_table; at += 64) secret_table[at]++;
    return getchar() != words[1][0];
}
"""


def perf_file(instructions, cycles=1000):
    counts = {"cycles": cycles, "instructions": instructions, "branch-misses": "<not supported>"}
    return "".join(f"{count},,{event},9,100.00,,\n" for event, count in counts.items())


def profile(folder, *words):
    result = CliRunner().invoke(
        main, ["profile", "-o", str(folder / "p.json"), *map(str, words)], catch_exceptions=False
    )
    return result, json.loads((folder / "p.json").read_text()) if (folder / "p.json").exists() else None


@pytest.fixture
def no_pmu(monkeypatch):
    monkeypatch.setattr(perf, "has_counters", lambda: False)


@needs_valgrind
def test_a_command_is_counted_at_each_size_and_leaves_no_trace_of_itself(tmp_path, no_pmu):
    (tmp_path / "secret.c").write_text(WALK)
    (tmp_path / "secret.txt").write_text("s")
    subprocess.run(["cc", "-O1", "-g", "-static", "secret.c", "-o", "secret"], cwd=tmp_path, check=True)
    result, held = profile(
        tmp_path,
        "--quick",
        "--input",
        tmp_path / "secret.txt",
        "--",
        "sh",
        "-c",
        f"{tmp_path}/secret secret; exit",
    )
    curve = {
        each["geometry"]["l1d"]["size"] >> 10: each["metrics"]["l1d_mpki"]
        for each in held["sensitivities"]["caches"]
    }
    small = curve[16]
    assert result.exit_code == 0 and curve[128] < small / 20
    assert curve[64] > 0.9 * small and read_profile(tmp_path / "p.json").causes.phases
    assert small * held["instructions"] / 1000 == pytest.approx(300 * 1536, rel=0.03)
    assert (
        held["sources"]["l1d_mpki"] == "Valgrind, with Cachegrind's model"
        and held["metrics"]["btb_mpki"] is held["sources"]["btb_mpki"] is None
    )
    text = (tmp_path / "p.json").read_text()
    assert not any(word in text for word in ("secret", "main", str(tmp_path), "0x", "/"))
    symbols = subprocess.check_output(["nm", "secret"], cwd=tmp_path, text=True)
    addresses = {int(each, 16) for each in re.findall(r"^(\w+) [BDT] ", symbols, re.MULTILINE)}
    places = {address >> bits for address in addresses if address > 1 << 20 for bits in (0, 5, 6)}
    causes = re.sub(r'"(instructions|line)": \d+', "", json.dumps(held["causes"]))
    assert len(places) > 100 and not places & {float(each) for each in re.findall(r"\d[\d.]*", causes)}
    assert all(re.fullmatch(r'"[a-z0-9_]+":', each) for each in re.findall(r'"[^"]*":?', causes))


@needs_valgrind
@pytest.mark.parametrize(
    ("command", "status", "said"), [("no-such-program", 2, "not a program"), ("false", 1, "status 1")]
)
def test_a_command_that_fails_gives_no_profile(tmp_path, no_pmu, command, status, said):
    result, held = profile(tmp_path, "--", command)
    assert (result.exit_code, held) == (status, None) and said in result.stderr


def test_with_neither_counters_nor_valgrind_a_tool_is_missing(tmp_path, no_pmu, monkeypatch):
    command, _ = shutil.which("true"), monkeypatch.setenv("PATH", str(tmp_path))
    results = [profile(tmp_path, *words)[0] for words in (("--", command), ("--pid", 1))]
    assert [each.exit_code for each in results] == [3, 3] and "--load" in results[1].stderr


def test_where_perf_counts_it_gives_the_metrics_and_can_attach(tmp_path, monkeypatch):
    """The perf is a stand-in, which knows three events and prints synthetic counts."""
    (tmp_path / "perf").write_text(
        '#!/bin/sh\necho "$@" >>"$0.calls"\n'
        'case "$*" in *"-o "*) exec 2>"$4" ;; *cycles* | *branch-misses*) ;; *) exit 1 ;; esac\n'
        "printf '%s;;%s:u;9;100.00;;\\n' 1000 cycles 2000 instructions 10 branch-misses >&2\n"
    )
    (tmp_path / "perf").chmod(0o755)
    (tmp_path / "true").symlink_to(shutil.which("true"))
    monkeypatch.setenv("PATH", str(tmp_path))
    for words in (("--", "true"), ("--pid", 77, "--seconds", 2)):
        held = profile(tmp_path, *words)[1]
        assert (held["metrics"]["ipc"], held["metrics"]["branch_mpki"], held["sources"]["ipc"]) == (
            2,
            5,
            "perf",
        )
        assert any("no causes" in note for note in held.get("notes", ())) == ("true" in words)
    assert (
        (tmp_path / "perf.calls")
        .read_text()
        .endswith("cycles:u,instructions:u,branch-misses:u --pid 77 -- sleep 2.0\n")
    )


@pytest.mark.skipif(not shutil.which("perf"), reason="there is no perf")
def test_the_members_of_a_group_keep_their_privilege_in_perfs_output(monkeypatch):
    monkeypatch.setattr(perf, "NEEDED", "task-clock:u")
    monkeypatch.setattr(perf, "FURTHER", ["{page-faults,minor-faults}"])
    monkeypatch.setattr(perf, "TLBS", [])
    monkeypatch.setattr(perf, "read_counters", str)
    if not perf._counts("page-faults:u"):
        pytest.skip("perf may not count here")
    assert ";minor-faults:u;" in perf.count(Workload(["true"]), shown=False)[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_give_metrics_and_a_pair_of_them_the_prefetchers_effect(tmp_path, encoding):
    for name, instructions in (("on", 1500), ("off", 1200)):
        (tmp_path / name).write_text(perf_file(instructions), encoding=encoding, newline="\r\n")
    held = profile(tmp_path, "--read", tmp_path / "on", "--prefetchers", tmp_path / "on", tmp_path / "off")[1]
    assert (held["metrics"]["ipc"], held["metrics"]["branch_mpki"]) == (1.5, None)
    assert held["sensitivities"]["prefetcher"]["gain"] == pytest.approx(0.25)


def test_a_cache_whose_sets_are_no_power_of_two_keeps_its_size():
    facts = {"l1d_size": 48 << 10, "l1d_ways": 12, "l3_size": 36 << 20, "l3_ways": 12}
    geometry = cachegrind.geometry_of(Machine("x86_64", "a synthetic CPU", frozenset(), facts=facts))
    assert (geometry.l1d.ways, geometry.llc.size, geometry.llc.ways) == (12, 36 << 20, 18)


def test_a_run_is_chosen_only_in_the_files_that_hold_several(tmp_path):
    (tmp_path / "one").write_text(
        perf_file(500).replace("<not supported>", "5").replace("cycles", "branches")
    )
    (tmp_path / "two").write_text("".join(f"# started on Mon\n\n{perf_file(each)}" for each in (2000, 3000)))
    _, held = profile(tmp_path, "--read", tmp_path / "one", "--read", tmp_path / "two", "--nth", 2)
    assert (held["metrics"]["branch_mpki"], held["metrics"]["ipc"]) == (10, 3)


@pytest.mark.skipif(not os.environ.get("CALIB_GEM5"), reason="there is no gem5")
def test_prefetchers_help_a_strided_walk_in_gem5(tmp_path):
    # Each load waits for the last. Independent ones would fill the memory's bandwidth by themselves.
    walk = "volatile long t[1 << 20]; int main() { for (long at = 0;; at += 8 + t[at % (1 << 20)]); }"
    (tmp_path / "walk.c").write_text(walk)
    subprocess.run(["cc", "-O1", "walk.c", "-o", "walk"], cwd=tmp_path, check=True)
    assert gain_in_gem5(Workload([str(tmp_path / "walk")]), Window(900_000, 100_000), together=True) > 1


@needs_valgrind
def test_a_profile_outlives_a_gem5_that_cannot_run_the_command(tmp_path, no_pmu, monkeypatch):
    (gem5 := tmp_path / "gem5.opt").write_text(
        "#!/bin/sh\necho 'fatal: syscall /secret unimplemented'; exit 1\n"
    )
    gem5.chmod(0o755)
    monkeypatch.setenv("CALIB_GEM5", str(gem5))
    result, held = profile(tmp_path, "--quick", "--gem5", "--skip", 10, "--", "true")
    assert result.exit_code == 0 and "unimplemented" in result.stderr and "secret" not in json.dumps(held)
    assert held["metrics"]["l1d_mpki"] > 0 and any("effect is missing" in each for each in held["notes"])
