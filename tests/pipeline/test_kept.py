"""A build keeps what it cannot make again, and nothing else. The timings are synthetic."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

import calib
from calib.backends.cpu import measuring
from calib.cli import main
from calib.core.calibration import Calibration, Parameter, TargetIdentity
from calib.core.profile import Profile, profile_text
from calib.core.protocols.remote import Job
from calib.pipeline.loss import loss
from calib.pipeline.remote.job_record import JobFolder, Submission
from tests.reference import unpacked

ROOT = Path(__file__).parents[2]
MUL = "measure mul: cycles { method latency(op = mul_i64) range 2 .. 4 }\nemit gem5()\n"


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def evidence(folder, name):
    attempt = calib.load(folder).parameters[name].attempts[-1]
    return [(folder / path).read_bytes() for path in (attempt.source, attempt.listing, attempt.raw)]


def test_ordinary_rebuilds_keep_nothing_and_say_nothing(host):
    said = [host.build(MUL).stderr, host.build(MUL).stderr, host.build(MUL, "--force").stderr]
    shutil.rmtree(host.out / "t/.cache")
    said.append(host.build(MUL.replace("mul_i64", "add_i64") + "assume l2_size = 2 MB").stderr)
    assert not list(host.out.glob("t/earlier*")) and "kept" not in "".join(said)


def test_a_value_that_a_rebuild_rejects_is_kept_with_its_samples_and_loads(host):
    host.build(MUL)
    before, cycles = evidence(host.out / "t", "mul"), host._cycles
    host._cycles = lambda name, point: 2 * cycles(name, point)
    built = host.build(MUL, "--force")
    host.build(MUL)
    (kept,) = host.out.glob("t/earlier-*")
    assert built.parameters["mul"]["status"] == "rejected" and f"(mul); it is kept in {kept}" in built.stderr
    assert host.build(f'target s = load("{kept}")', target="s").parameters["mul"]["value"] == 3
    assert evidence(kept, "mul") == evidence(host.out / "s", "mul") == before


def test_two_processors_that_take_turns_in_a_folder_are_each_kept_once(host, monkeypatch):
    here = measuring.describe_host()
    for device in "abab":
        monkeypatch.setattr(measuring, "describe_host", lambda core, name=device: replace(here, device=name))
        built = host.build(MUL)
    assert sorted(calib.load(each).provenance["device"] for each in host.out.glob("t/earlier-*")) == [
        "a",
        "b",
    ]
    assert "is of another processor (a)" in built.stderr


def test_a_checkout_of_an_earlier_releases_results_is_kept_whole(host):
    source = unpacked("zen4-vm-tuned")
    shutil.copytree(source, host.out / "t", ignore=shutil.ignore_patterns(".*"))
    host.build("assume clock = 3 GHz\nemit gem5()")
    (kept,) = host.out.glob("t/earlier-*")
    files = [path.relative_to(source) for path in source.glob("[!.]*/**/*.*")]
    for path in (*files, "calibration.json", "tuning.json", "report.html"):
        assert (kept / path).read_bytes() == (source / path).read_bytes()


@pytest.mark.parametrize("pattern", ["gem5/system.py", "benchmarks/latency*.c", "benchmarks/harness/timer.h"])
def test_an_edited_file_is_kept_alone(host, pattern):
    host.build(MUL)
    (path,) = (host.out / "t").glob(pattern)
    written = path.read_text()
    path.write_text("mine")
    built = host.build(MUL)
    (kept,) = (each for each in host.out.glob("t/earlier-*/**/*") if each.is_file())
    assert (kept.read_text(), path.read_text(), str(kept) in built.stderr) == ("mine", written, True)


def test_the_copy_is_named_even_when_the_build_then_fails(host):
    spec = "target t = cuda(arch = sm_90a)\nemit accelsim()\n"
    host.build(spec)
    (host.out / "t/accelsim/gpgpusim.config").write_text("mine")
    built = host.build(spec + 'emit accelsim(name = "bad", l2_size = 0 B)')
    (kept,) = host.out.glob("t/earlier-*/accelsim/gpgpusim.config")
    assert (built.status, kept.read_text(), str(kept) in built.stderr) == (2, "mine", True)


def synthetic(value=100, status="measured", cores=4, mhz=3000, origin="chase()", **cited):
    parameters = {
        "x": Parameter(status, value, "cycles", value and (value - 1, value + 1), origin=origin),
        "cores": Parameter("reported", cores, "", origin="reported(fact = core_count)"),
        "mhz": Parameter("reported", mhz, "MHz", origin="reported(fact = clock)"),
    }
    return Calibration(TargetIdentity("t", "cpu", "x86_64"), {"device": "synthetic", **cited}, parameters)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"microarchitecture": "other"}, "another processor"),
        ({"cores": 8}, "another processor"),
        ({"status": "assumed"}, "lacks (x)"),
        ({"status": "unsupported", "value": None}, "lacks (x)"),
        ({"value": 120}, "differ from this build's (x)"),
        ({"value": 101, "tuning": None}, "the tuning rests on"),
    ],
)
def test_what_counts_as_a_loss(change, words):
    assert words in loss(synthetic(tuning="one"), synthetic(**{"tuning": "one", **change}))


@pytest.mark.parametrize("change", [{"value": 108}, {"mhz": 800}, {"core": 3}, {"value": 9, "origin": "new"}])
def test_what_does_not(change):
    assert loss(synthetic(), synthetic(**change)) == ""


@pytest.mark.parametrize("concluded", [False, True])
def test_a_remote_run_is_dropped_only_once_it_has_been_concluded(tmp_path, concluded):
    jobs = JobFolder(tmp_path)
    for name in ("first", "second"):
        submission = Submission(Job(name, "t"), "key", "ssh", {}, "x86_64", (), concluded=concluded)
        jobs.raw(submission).mkdir(parents=True)
        (jobs.raw(submission) / "pack.json").write_text(name)
        jobs.write("back", submission)
    assert [path.read_text() for path in tmp_path.glob("earlier-*/pack.json")] == ["first"] * (not concluded)
    assert list(jobs.path.glob("raw-*")) == [jobs.raw(submission)]


def test_packing_again_keeps_edited_makefiles_even_of_a_target_that_has_gone(tmp_path):
    def pack(target):
        spec = f"target {target} = cpu()\nmeasure cores {{ method reported(fact = core_count) }}"
        (tmp_path / "spec.cal").write_text(spec)
        return run("pack", tmp_path / "spec.cal", "--out", tmp_path / "pack").stderr

    assert "kept" not in pack("a") + pack("b")
    for name in ("Makefile", "targets/b/Makefile"):
        (tmp_path / "pack" / name).write_text("mine")
    said, kept = pack("c"), list(tmp_path.glob("pack/earlier-*/**/Makefile"))
    assert [(path.read_text(), str(path) in said) for path in kept] == [("mine", True)] * 2


def test_a_comparison_keeps_a_file_of_its_name(host):
    host.build("assume clock = 3 GHz")
    (host.out / "comparison.csv").write_text("mine")
    said = [run("compare", host.out, "--out", host.out).stderr for _ in range(2)]
    (kept,) = host.out.glob("earlier-*/*")
    assert (kept.read_text(), str(kept) in said[0], "kept" in said[1]) == ("mine", True, False)


def test_a_profile_keeps_the_one_before_where_an_audit_does_not_count_it(tmp_path):
    def profile(cycles):
        (tmp_path / "perf.csv").write_text(f"{cycles},,cycles,1,100.00,,\n4000,,instructions,1,100.00,,\n")
        return run("profile", "-o", tmp_path / "set/p.json", "--read", tmp_path / "perf.csv").stderr

    assert "kept" not in profile(2000) + profile(2000)
    said, (kept,) = profile(1000), tmp_path.glob("set/.earlier/*")
    assert (json.loads(kept.read_text())["metrics"]["ipc"], str(kept) in said) == (2, True)
    for name, ipc in {"set/q": 1, "set/r": 2, "all/a": 1, "all/b": 3, "all/c": 4}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.json").write_text(profile_text(Profile({"ipc": ipc})))
    (tmp_path / "audit.html").write_text("mine")
    audited = run("audit", tmp_path / "set", "--reference", tmp_path / "all", "--out", tmp_path, "--json")
    assert audited.exit_code == 0 and kept.stem not in audited.stdout and '"q"' in audited.stdout
    assert [path.read_text() for path in tmp_path.glob("earlier-*/*")] == ["mine"]
