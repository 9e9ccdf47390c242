"""Describing machines that the tests do not run on, from synthetic /sys and /proc trees."""

import pytest

from calib.core.errors import BadInput
from calib.runners import host
from calib.runners.memory import memory_budget

GIB = 1 << 30
CPU = "sys/devices/system/cpu"


def write_tree(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"{text}\n")
    return root


@pytest.fixture
def describe(tmp_path, monkeypatch):
    def described(files, allowed, core=None, arch="x86_64"):
        monkeypatch.setattr(host, "host_arch", lambda: arch)
        monkeypatch.setattr(host.os, "sched_getaffinity", lambda _: set(allowed))
        return host.describe_host(core, write_tree(tmp_path, files))

    return described


def two_sockets():
    files = {"sys/devices/system/node/has_memory": "0-1", f"{CPU}/online": "0-7"}
    blocks = []
    for cpu in range(8):
        socket = cpu % 4 // 2
        cache = f"{CPU}/cpu{cpu}/cache/index3"
        files |= {
            f"{CPU}/cpu{cpu}/topology/thread_siblings_list": f"{cpu % 4},{cpu % 4 + 4}",
            f"{CPU}/cpu{cpu}/node{socket}/cpulist": "",
            f"{cache}/level": 3,
            f"{cache}/type": "Unified",
            f"{cache}/size": "107520K",
            f"{cache}/shared_cpu_list": "2-3,6-7" if socket else "0-1,4-5",
        }
        blocks.append(f"processor\t: {cpu}\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143")
    return files | {"proc/cpuinfo": "\n\n".join(blocks)}


def test_threads_cores_sockets_and_nodes_are_told_apart(describe):
    machine = describe(two_sockets(), range(8))
    assert (machine.core, machine.siblings, machine.peers) == (3, (7,), (0, 1, 2))
    assert (machine.node, machine.other_nodes, machine.microarchitecture) == (1, (0,), "Sapphire Rapids")
    facts = machine.facts
    assert (facts["core_count"], facts["l3_shared_by"], facts["all_caches"]) == (4, 2, 2 * 105 << 20)
    assert "l3_ways" not in facts


def test_only_the_cpus_that_the_process_may_use_are_used(describe):
    machine = describe(two_sockets(), [1, 6])
    assert (machine.core, machine.siblings, machine.peers) == (6, (), (1,))
    assert (machine.facts["core_count"], machine.cores_withheld) == (4, 2)
    with pytest.raises(BadInput, match="core 3 is not available"):
        describe(two_sockets(), [1, 6], core=3)


def test_a_hybrid_chip_is_measured_on_a_performance_core(describe):
    machine = describe({"sys/devices/cpu_core/cpus": "0-1"}, range(6))
    assert (machine.core, machine.peers) == (1, (0,))


def test_an_arm_core_is_named_by_its_part_and_knows_its_vector_length(describe):
    info = "processor\t: 0\nFeatures\t: fp asimd sve\nCPU implementer\t: 0x41\nCPU part\t: 0xd40"
    machine = describe(
        {"proc/cpuinfo": info, "proc/sys/abi/sve_default_vector_length": 32}, [0], arch="aarch64"
    )
    assert (machine.device, machine.scalable_vector_bytes, "sve" in machine.features) == (
        "Neoverse V1",
        32,
        True,
    )


@pytest.mark.parametrize(
    ("files", "free"),
    [
        ({}, 16 * GIB),
        ({"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/b/memory.max": "max"}, 16 * GIB),
        (
            {
                "proc/self/cgroup": "0::/a/b",
                "sys/fs/cgroup/a/memory.max": 4 * GIB,
                "sys/fs/cgroup/a/memory.current": GIB,
            },
            3 * GIB,
        ),
        (
            {
                "proc/self/cgroup": "3:cpu:/\n4:memory:/docker/1234",
                "sys/fs/cgroup/memory/memory.limit_in_bytes": 4 * GIB,
                "sys/fs/cgroup/memory/memory.usage_in_bytes": 3 * GIB,
                "sys/fs/cgroup/memory/memory.stat": f"total_inactive_file {GIB}",
            },
            2 * GIB,
        ),
    ],
)
def test_buffers_get_a_quarter_of_what_is_free_under_every_limit(tmp_path, files, free):
    root = write_tree(tmp_path, {"proc/meminfo": f"MemTotal: 1 kB\nMemAvailable:   {16 << 20} kB", **files})
    assert memory_budget(root) == free // 4
