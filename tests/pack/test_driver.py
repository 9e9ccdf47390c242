"""On made-up machines, the driver sees what a live build sees, and picks the jobs that are asked for."""

import subprocess
from dataclasses import replace
from functools import cache

import pytest

from calib.backends.cpu import host
from calib.backends.cpu.arguments import job_arguments
from calib.backends.cpu.pack.records import read_machine
from calib.backends.cpu.suite import planned
from calib.core.method import Request, Unsupported
from calib.pipeline.catalogue import read_spec
from calib.pipeline.pack.grid import grid_points
from calib.pipeline.pack.nearest import NearestPoint
from calib.pipeline.pack.question import Questions, timed_measures
from calib.pipeline.pack.writer import make_pack, write_pack
from calib.places.local.memory import memory_budget
from tests.pack.far import hybrid_tree, numa_tree, system_tree, write_tree

SPEC = """
use cpu.system
target far = cpu(arch = {arch})
measure l1d_size: B {{ method l1d_geometry(find = size)  range 16 KiB .. 128 KiB }}
measure l2_size: B  {{ method l2_capacity(above = l1d_size)  range 256 KiB .. 2 MiB }}
measure l3_latency: cycles {{ method chase(footprint = 4 * l2_size, level_to = 6 * l2_size) }}
measure remote: cycles     {{ method chase(footprint = dram_footprint, memory = remote) }}
measure spread: cycles     {{ method chase(footprint = 1 MiB, memory = interleaved) }}
measure triad: GB/s {{ method bandwidth(kernel = triad, footprint = dram_footprint_all_cores, cores = all) }}
measure flops: GFLOP/s     {{ method flops(type = fp64, cores = all) }}
measure smt: op/cycle      {{ method throughput(op = add_i64, cores = siblings) }}
measure pass: ns           {{ method ping_pong() }}
measure entries            {{ method tlb(level = l1, find = entries) }}
"""

# It may use the CPUs that FAR_CPUS counts.
WRAPPER = """
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
static int far_affinity(int process, size_t size, cpu_set_t *mask) {
    CPU_ZERO_S(size, mask);
    for (int cpu = process; cpu < atoi(getenv("FAR_CPUS")); cpu++) CPU_SET_S(cpu, size, mask);
    return 0;
}
#define sched_getaffinity far_affinity
#define ROOT "system"
#include "driver/driver.c"
"""

AVX2 = "avx avx2 fma sse4_1 popcnt"
SVE = "proc/sys/abi/sve_default_vector_length"
CGROUP = {
    "proc/self/cgroup": "0::/a/b",
    "sys/fs/cgroup/a/memory.max": 1 << 28,
    "sys/fs/cgroup/a/memory.current": 1 << 27,
}
MACHINES = {
    "two sockets with AVX-512": (
        "x86_64",
        28,
        28,
        {
            "features": f"{AVX2} avx512f",
            "smt": 2,
            "nodes": 2,
            "l1d_kib": 48,
            "l2_kib": 1280,
            "l3_kib": 107520,
        },
        {},
    ),
    "a hybrid chip": (
        "x86_64",
        6,
        6,
        {"features": AVX2, "l3_kib": 36608},
        {"sys/devices/cpu_core/cpus": "0-2"},
    ),
    "small cores": ("x86_64", 6, 4, {}, hybrid_tree(cpu_lowpower="0-1", cpu_atom="2-3", cpu_core="4-5")),
    "a hybrid chip's guest": ("x86_64", 6, 6, {}, hybrid_tree("hypervisor", cpu_core="0-5")),
    "clusters and CXL": ("x86_64", 4, 4, {"nodes": 4}, numa_tree(distances="21 31 12 10 50")),
    "no distances": ("x86_64", 4, 4, {"nodes": 4}, numa_tree(distances="", sockets=(1, 0, 0, 1))),
    "one node allowed": ("x86_64", 4, 4, {"nodes": 4}, numa_tree(allowed="0")),
    "a node withheld": ("x86_64", 4, 4, {"nodes": 4}, numa_tree(allowed="1-3")),
    "no local memory": ("x86_64", 4, 1, {"nodes": 4}, numa_tree(memory="1-3")),
    "one old core": ("x86_64", 1, 1, {"features": "sse2", "l2_kib": 256, "l3_kib": 0}, {}),
    "part of a node": ("x86_64", 8, 3, {"features": AVX2}, CGROUP),
    "no reported caches": ("aarch64", 4, 4, {"l1d_kib": 0, "l2_kib": 0, "l3_kib": 0}, {SVE: 16}),
    "a RISC-V board": ("riscv64", 4, 4, {"features": "rv64imafdc_zba_zbb", "l3_kib": 0}, {}),
    "wide SVE": ("aarch64", 5, 5, {"features": "fp sve", "l1d_kib": 64, "l2_kib": 1024}, {SVE: 64}),
}


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    @cache
    def built(arch):
        folder = tmp_path_factory.mktemp(arch)
        (folder / "spec.cal").write_text(SPEC.format(arch=arch))
        spec = read_spec(folder / "spec.cal")
        write_pack(make_pack(spec), folder / "pack")
        target = folder / "pack/targets/far"
        settings = target / "driver/settings.h"
        settings.write_text(settings.read_text().replace("#error", "//"))
        (target / "wrapper.c").write_text(WRAPPER)
        subprocess.run(
            ["cc", "-Wall", "-Wextra", "-Werror", "wrapper.c", "-o", "drive", "-lm"], cwd=target, check=True
        )
        return spec, target

    return built


@pytest.mark.parametrize("name", MACHINES)
def test_every_plan_of_a_live_build_has_its_job(driver, name, tmp_path, monkeypatch):
    arch, cpus, allowed, shape, more = MACHINES[name]
    spec, folder = driver(arch)
    root = write_tree(tmp_path / "system", system_tree(arch, range(cpus), **shape) | more)
    (tmp_path / "jobs.txt").symlink_to(folder / "jobs.txt")
    subprocess.run([folder / "drive", "."], cwd=tmp_path, env={"FAR_CPUS": str(allowed)}, check=True)

    monkeypatch.setattr(host, "host_arch", lambda: arch)
    monkeypatch.setattr(host.os, "sched_getaffinity", lambda _: set(range(allowed)))
    machine, live = read_machine(tmp_path), host.describe_host(None, root)
    assert machine == replace(live, facts={**live.facts, "dram_size": machine.facts["dram_size"]})

    rows = [row.split("\t") for row in (tmp_path / "runs.tsv").read_text().splitlines()[1:]]
    picked = {((folder / f"benchmarks/{row[0]}.c").read_text(), row[1]) for row in rows}

    def has_run(measure, arguments):
        try:
            experiment = planned(measure, Request(arguments, machine))
        except Unsupported:
            return True
        return (experiment.benchmark.source, " ".join(job_arguments(experiment.run))) in picked

    target, questions = spec.targets[0], Questions(spec)
    asked = {measure.name: questions.of(target, measure) for measure in timed_measures(target)}
    points = {
        name: [p.arguments for p in grid_points(each, target, questions)] for name, each in asked.items()
    }
    nearest = NearestPoint(asked, points, machine, has_run)
    found = {"l1d_size": 64 << 10, "l2_size": 1 << 20, **machine.facts}
    for question in asked.values():
        values = {
            name: formula.evaluate(lambda read: (found[read.name.removeprefix("reported_")], "B"))
            for name, formula in question.swept.items()
        }
        assert has_run(question.measure, nearest(question.measure, {**question.fixed, **values})[0])
    assert len(rows) < 40, "a machine runs only the points near its own figures"


def test_buffers_get_the_same_memory_as_in_a_live_build(driver, tmp_path):
    _, folder = driver("x86_64")
    root = write_tree(tmp_path / "system", system_tree("x86_64", range(2), features=AVX2) | CGROUP)
    write_tree(tmp_path, {"jobs.txt": f"big always 0 1 8 6 5 - - {1 << 30} 0 0 0 0", "build/bin/big": ""})
    subprocess.run([folder / "drive", "."], cwd=tmp_path, env={"FAR_CPUS": "2"}, check=True)
    assert memory_budget(root) == 32 << 20
    assert "the free memory was 32 MiB" in (tmp_path / "runs.tsv").read_text()
