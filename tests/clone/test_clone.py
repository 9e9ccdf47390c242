"""`calib clone`, from synthetic profiles. The clones are short and really counted. IPC is not sought."""

import json
import shutil
import subprocess
from dataclasses import replace

import click
import pytest
from calib.clone.corpus import Member, Surveyed
from calib.clone.goals import Goal, goals_of
from calib.clone.mixer import Mixer, rate_of
from click.testing import CliRunner

from calib.backends.cpu.host import describe_host
from calib.cli import main
from calib.clone import cloner, corpus, proposals, runner, search
from calib.clone.profilers import cachegrind
from calib.clone.profilers.workload import Workload
from calib.clone.tables import match_table, matches
from calib.core.profile import Cache, Profile, Reading, Sensitivities, profile_text
from calib.output_check.files import check_outputs

needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="there is no valgrind")
SMALL, _, OWN, LARGE, *_ = cachegrind.other_geometries(64)


def reading(geometry, **metrics):
    return Reading("Cachegrind", metrics, 10**9, geometry)


@pytest.fixture
def cloning(tmp_path, monkeypatch):
    for module, name, value in [
        (runner, "ROUNDS", 4),
        (search, "TIMING_S", 0),
        (cloner, "FINAL_TIMING_S", 0),
    ]:
        monkeypatch.setattr(module, name, value)

    def run(profile, *flags):
        (tmp_path / "p.json").write_text(profile if isinstance(profile, str) else profile_text(profile))
        words = ["clone", str(tmp_path / "p.json"), "--out", str(tmp_path / "a clone"), *flags]
        return CliRunner().invoke(main, words, catch_exceptions=False)

    return run


@needs_valgrind
def test_the_clone_that_make_builds_has_the_profiles_misses_and_repeats_itself(
    cloning, tmp_path, monkeypatch
):
    # The survey starts Valgrind twice for each kind of kernel. The next test runs every kind.
    members, kinds = corpus.members, ("sums", "coins", "code", "stride", "scatter")
    monkeypatch.setattr(corpus, "members", lambda *sizes: [x for x in members(*sizes) if x.kind in kinds])
    own = reading(OWN, l1i_mpki=0.15, l1d_mpki=20, branch_mpki=12)
    other = reading(SMALL, l1i_mpki=15, l1d_mpki=45)
    result = cloning(
        Profile({**own.metrics, "btb_mpki": 3}, cachegrind=own, sensitivities=Sensitivities((other,))),
        "--strict",
    )
    folder = tmp_path / "a clone"
    assert result.exit_code == 0, result.stdout
    subprocess.run(["make"], cwd=folder, check=True, capture_output=True)
    assert len({subprocess.check_output([folder / "clone"]) for _ in range(2)}) == 1
    for wanted in (own, other):
        got = cachegrind.count(Workload([str(folder / "clone")]), wanted.geometry).metrics
        assert {name: got[name] for name in wanted.metrics} == pytest.approx(wanted.metrics, rel=0.1, abs=0.3)
    shared = "".join(path.read_text() for path in folder.iterdir() if path.name != "clone")
    assert tmp_path.name not in shared and "/calib-" not in shared
    page = (folder / "report.html").read_text()
    assert page.count("<svg") == 2 and "not measured" in page and "try 1" in (folder / "log.txt").read_text()

    (folder / "clone.c").write_text("// mine")
    assert cloning(Profile(own.metrics)).exit_code == 2 and (folder / "clone.c").read_text() == "// mine"


@needs_valgrind
def test_cachegrind_counts_every_load_that_a_kernel_makes(tmp_path):
    """By default it drops a load whose result is unused, and a clone would miss more than it was seen to."""
    kinds = {each.kind: each for each in corpus.members(10 << 10, 10 << 10, {})}
    steps = [
        runner.Step(each, 0, 1 << 16 if each.level == "l1d" else 4, 1024 * 500) for each in kinds.values()
    ]
    program = runner.MixRunner(tmp_path, describe_host(), list(kinds.values()), {}).trial(steps).command

    def reads(*flags):
        out = tmp_path / "counts"
        under = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", f"--cachegrind-out-file={out}", *flags]
        subprocess.run([*under, program[0], "1", *program[2:]], check=True, capture_output=True)
        lines = dict(line.split(":", 1) for line in out.read_text().splitlines() if ": " in line)
        return int(dict(zip(lines["events"].split(), lines["summary"].split(), strict=True))["Dr"])

    exact = reads("--px-default=allregs-at-each-insn", "--px-file-backed=allregs-at-each-insn")
    assert reads() == pytest.approx(exact, abs=200)


@needs_valgrind
def test_what_cannot_be_matched_is_said_and_a_models_kernel_stays_only_if_it_helps(
    cloning, tmp_path, endpoint, monkeypatch
):
    monkeypatch.setattr(corpus, "members", lambda *_: list(corpus.PLAIN[:1]))
    monkeypatch.setattr(search, "FEWEST_TRIES", 1)
    endpoint.says(
        {"body": "return system(0);"},
        {"body": "return x + i;"},
        {"body": "store(1, x); store(2, x); return x + 1;"},
    )
    result = cloning(Profile({"store_share": 0.3, "load_share": 0.3}), "--model", "m")
    log, source = ((tmp_path / "a clone" / name).read_text() for name in ("log.txt", "clone.c"))
    assert "a call of `system`" in endpoint.told(1) and log.count("is not kept") == 2
    assert "store(2, x)" in source and "x + i" not in source
    assert "diagnosis: the mix has too few of these: load_share" in log
    record = json.loads((tmp_path / "a clone/clone.json").read_text())
    assert [each["name"] for each in record["matches"] if not each["matched"]] == ["load_share"]
    assert result.exit_code == 0 and "these did not match: load_share" in result.stderr
    assert [list(each.faults) for each in check_outputs([tmp_path / "a clone/clone.json"])] == [[]]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"format": 1, "metrics": {"retiring": 0.4}}', "no IPC, misses or mix"),
        ('{"format": 1, "metrics": {"ipc": -1}}', "ipc cannot be -1"),
        ('{"format": 2, "metrics": {}}', "upgrade calib"),
        (profile_text(Profile({}, cachegrind=reading(replace(OWN, l1d=Cache(1000, 0, 64))))), "has no Cache"),
        ("ipc 2", "is not JSON"),
    ],
)
def test_a_profile_that_cannot_be_cloned_is_bad_input(cloning, text, said):
    result = cloning(text)
    assert result.exit_code == 2 and said in result.stderr


@pytest.mark.parametrize(
    ("name", "original", "clone", "shown"),
    [
        ("indirect_share", 0.014, 0.005, "0.014 0.005 -64.3% near"),
        ("store_share", 0.15, 0.104, "0.15 0.104 -30.7% fail"),
        ("l1i_mpki", 0.0004, 0.0002, "0.0004 0.0002 -50.0% near"),
        ("l1i_mpki", 0, 0.05, "0 0.05 near"),
        ("l1i_mpki", 0, 0, "0 0 +0.0% pass"),
        ("l1d_mpki", 20, 21, "20 21 +5.0% pass"),
        ("ipc", 0.1, 0.08, "0.1 0.08 -20.0% fail"),
    ],
)
def test_an_error_is_that_of_the_two_figures_beside_it(name, original, clone, shown):
    wanted = Profile({name: original})
    rows = matches(goals_of(wanted, OWN), wanted, Profile({name: clone}))
    assert f"{name} {shown}" in " ".join(click.unstyle(match_table(rows)).split())
    assert bool(rows[0].matched) == shown.endswith("pass")


def test_what_a_models_server_says_is_told_and_kept_out_of_the_log(endpoint):
    endpoint.says(endpoint.error(401, "alice@intranet may not"))
    log, told = [], []
    proposals.ask_for_kernel("m", [], [], str, log.append, told.append)
    assert log == ["the model gave no more"] and "alice@intranet" in told[0]


def test_the_kind_of_miss_changes_while_its_rate_stays():
    synthetic = [
        Surveyed(Member(kind, size, kind), 10, {"l1d_mpki": rate}, cycles)
        for kind, size, rate, cycles in [
            ("sums", 1, 0, 0.25),
            ("stride", 1 << 20, 400, 1),
            ("chase", 1 << 20, 150, 4),
        ]
    ]
    goal = Goal("l1d_mpki", 30, 5, 0.1, OWN.l1d)
    for strided in (0, 0.25, 1):
        shares = Mixer(synthetic, [goal], None).solve(strided)
        misses = [share * rate_of(each, goal) for share, each in zip(shares, synthetic, strict=True)]
        assert (sum(misses), misses[1]) == pytest.approx((30, 30 * strided), abs=0.1)


def test_a_size_between_two_counted_ones_is_sought_too():
    profile = Profile(
        {}, cachegrind=reading(OWN, l1d_mpki=16), sensitivities=Sensitivities((reading(LARGE, l1d_mpki=4),))
    )
    (between,) = [goal for goal in goals_of(profile, OWN) if not goal.counted]
    assert between.cache == Cache(48 << 10, 12, 64) and 6 < between.value < 9
