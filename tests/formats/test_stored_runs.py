"""`--from` concludes the first release's raw results, though calib has changed since."""

import json
import shutil
from dataclasses import replace

import pytest

import calib
from calib.backends.cpu import packing as cpu_packing
from calib.backends.cpu import suite as cpu_suite
from calib.backends.cuda import packing as cuda_packing
from calib.backends.cuda import suite as cuda_suite
from calib.core.checked_spec import Measure
from calib.pipeline import catalogue
from calib.pipeline.pack import recording
from tests.formats.samples import SAMPLES, run_calib, unpack
from tests.pack.far import reseal

OTHER_SOURCE = "as calib 0.1.0 packed it"


class Run:
    def __init__(self, folder, archive, spec, target):
        self.raw, self.out = unpack(archive, folder) / "raw", folder / "out"
        self.spec, self.target = shutil.copy(SAMPLES / spec, folder / spec), target

    def conclude(self):
        return calib.calibrate(self.spec, self.out, raw=self.raw)[self.target].parameters

    def evidence(self, path):
        return (self.out / self.target / path).read_text()

    def packed(self, path):
        return json.loads((self.raw / self.target / "pack-contents.json").read_bytes())["texts"][path]


@pytest.fixture
def cpu(tmp_path):
    return Run(tmp_path, "cpu-raw.tar.xz", "cpu.cal", "host")


@pytest.fixture
def gpu(tmp_path):
    return Run(tmp_path, "gpu-raw-synthetic.tar.xz", "gpu.cal", "card")


def changing(monkeypatch, module, name, change):
    """As if a later calib's function gave something else."""
    today = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: change(today(*arguments)))


def planning(monkeypatch, change):
    changing(monkeypatch, cpu_suite, "planned", change)


def seen(parameter):
    """The run was a noisy one, so a later calib may judge it otherwise. It must prove it, and read it."""
    assert parameter.stages["code"].verdict == "pass"
    return parameter.attempts[-1].observed


def test_a_cpus_run_is_concluded(cpu):
    found = cpu.conclude()
    assert (found["l1d_size"].status, found["l1d_size"].value) == ("reported", 32 << 10)
    assert seen(found["mul_i64_latency"]) == pytest.approx(3, rel=0.05)
    assert seen(found["l1d_latency"]) == pytest.approx(4, rel=0.1)
    written = [*cpu.out.rglob("*.json"), *cpu.out.rglob("*.jsonl")]
    assert len(written) > 2 and all('"format":' in path.read_text()[:20] for path in written)


def test_a_gpus_run_is_concluded(gpu):
    found = gpu.conclude()
    assert [found[name].value for name in ("l2_size", "l2_latency", "fma_fp32_latency")] == [8 << 20, 32, 4]


def test_reworded_cpu_benchmarks_conclude_and_the_evidence_is_what_ran(cpu, monkeypatch):
    planning(
        monkeypatch,
        lambda it: replace(it, benchmark=replace(it.benchmark, source="later")),
    )
    chase = cpu.conclude()["l1d_latency"]
    assert seen(chase) == pytest.approx(4, rel=0.1) and OTHER_SOURCE in chase.origin
    assert cpu.evidence(chase.attempts[-1].source) == (cpu.raw / "host/chase.c").read_text()


def test_another_harness_concludes_and_is_not_shown_as_what_ran(cpu, monkeypatch):
    later = {"harness/harness.c": "later", "harness/new.h": "later"}
    monkeypatch.setattr(cpu_packing, "render_harness", lambda _: later)
    multiply = cpu.conclude()["mul_i64_latency"]
    assert seen(multiply) == pytest.approx(3, rel=0.05) and OTHER_SOURCE in multiply.origin
    assert cpu.evidence("benchmarks/harness/harness.c") == cpu.packed("harness/harness.c")
    assert not (cpu.out / "host/benchmarks/harness/new.h").exists()


def test_a_later_claim_is_held_against_the_binary_that_ran(cpu, monkeypatch):
    def asking_for_more(experiment):
        claim, *others = experiment.benchmark.claims
        groups = {name: replace(group, count=group.count + 1) for name, group in claim.groups.items()}
        claims = (replace(claim, groups=groups), *others)
        return replace(experiment, benchmark=replace(experiment.benchmark, source="later", claims=claims))

    planning(monkeypatch, asking_for_more)
    multiply = cpu.conclude()["mul_i64_latency"]
    assert (multiply.status, multiply.stages["code"].verdict) == ("rejected", "fail")


@pytest.mark.parametrize(
    "change",
    [
        lambda it: replace(it, benchmark=replace(it.benchmark, name="later", source="later")),
        lambda it: replace(
            it, benchmark=replace(it.benchmark, source="later"), run=replace(it.run, idle_ms=7)
        ),
    ],
    ids=["name", "arguments"],
)
def test_a_cpu_benchmark_that_means_something_else_costs_only_itself(cpu, monkeypatch, change):
    planning(monkeypatch, lambda it: change(it) if "mul" in it.benchmark.name else it)
    found = cpu.conclude()
    assert (found["mul_i64_latency"].status, found["mul_i64_latency"].value) == ("not_run", None)
    assert "calib 0.1.0 packed no run" in found["mul_i64_latency"].reason
    assert seen(found["l1d_latency"]) == pytest.approx(4, rel=0.1)


def test_reworded_kernels_conclude_and_the_evidence_is_what_ran(gpu, monkeypatch):
    changing(
        monkeypatch, cuda_suite, "plan", lambda it: replace(it, kernel=replace(it.kernel, source="later"))
    )
    monkeypatch.setattr(cuda_packing, "harness_files", lambda: {"harness/launch.c": "later"})
    fma = gpu.conclude()["fma_fp32_latency"]
    assert fma.value == 4 and OTHER_SOURCE in fma.origin
    assert gpu.evidence(fma.attempts[-1].source) == gpu.packed("fma_fp32_latency.cu")
    assert gpu.evidence("benchmarks/harness/launch.c") == gpu.packed("harness/launch.c")


def test_another_launch_costs_only_itself(gpu, monkeypatch):
    def with_more_threads(experiment):
        launches = {at: replace(launch, threads=96) for at, launch in experiment.launches.items()}
        return replace(experiment, launches=launches) if "fma" in experiment.name else experiment

    changing(monkeypatch, cuda_suite, "plan", with_more_threads)
    found = gpu.conclude()
    assert (found["fma_fp32_latency"].status, found["l2_latency"].value) == ("not_run", 32)


@pytest.mark.parametrize(
    ("name", "reason"), [("added", "no such measure"), ("mul_i64_latency", "op = mul_i64")]
)
def test_a_measure_that_a_library_has_gained_or_changed_costs_only_itself(cpu, monkeypatch, name, reason):
    def with_later_library(spec):
        (target,) = spec.targets
        measure = Measure(
            name,
            "cycles",
            "latency",
            "latency(op = add_i64)",
            {"op": "add_i64"},
            target.position,
            from_library=True,
        )
        return replace(spec, targets=(replace(target, definitions={**target.definitions, name: measure}),))

    changing(monkeypatch, catalogue, "read_spec", with_later_library)
    found = cpu.conclude()
    assert found[name].status == "not_run" and reason in found[name].reason
    assert seen(found["l1d_latency"]) == pytest.approx(4, rel=0.1)


def test_a_later_calib_still_refuses_the_users_other_spec(cpu, monkeypatch):
    monkeypatch.setattr(recording, "VERSION", "99.0")
    cpu.spec.write_text(cpu.spec.read_text().replace("op = mul_i64", "op = add_i64"))
    with pytest.raises(calib.BadInput, match="another spec"):
        cpu.conclude()


@pytest.mark.parametrize(
    ("file", "cause"),
    [("pack-run.txt", "has format 2"), ("machine.txt", "not of format 1"), ("runs.tsv", "not of format 1")],
)
def test_a_newer_run_is_refused(cpu, file, cause):
    path = cpu.raw / "host" / file
    path.write_text(path.read_text().replace("format 1", "format 2", 1))
    reseal(path.parent)
    result = run_calib("build", cpu.spec, "--from", cpu.raw, "--out", cpu.out)
    assert result.exit_code == 2 and cause in result.stderr
    assert not cpu.out.exists()
