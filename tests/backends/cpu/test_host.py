"""Describing machines that the tests do not run on, from synthetic /sys and /proc trees."""

import pytest

from calib.backends.cpu import host
from calib.core.errors import BadInput
from calib.core.method import Unsupported
from calib.places.local.memory import memory_budget
from tests.pack.far import hybrid_tree, numa_tree
from tests.synthetic import plan, timings

GIB = 1 << 30
CPU = "sys/devices/system/cpu"


def write_tree(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"{text}\n")
    return root


@pytest.fixture
def describe(tmp_path):
    def described(files, allowed, core=None, arch="x86_64"):
        return host.describe_host(core, write_tree(tmp_path, files), arch, allowed)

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


@pytest.mark.parametrize(("sharing", "cores"), [("3,7", 1), ("2-3,6-7", 2)])
def test_the_cores_that_share_an_l2_are_counted_without_their_threads(describe, sharing, cores):
    l2 = {"level": 2, "type": "Unified", "size": "2048K", "shared_cpu_list": sharing}
    files = two_sockets() | {f"{CPU}/cpu3/cache/index2/{name}": text for name, text in l2.items()}
    assert describe(files, range(8)).facts["l2_shared_by"] == cores


def test_only_the_cpus_that_the_process_may_use_are_used(describe):
    machine = describe(two_sockets(), [1, 6])
    assert (machine.core, machine.siblings, machine.peers) == (6, (), (1,))
    assert (machine.facts["core_count"], machine.cores_withheld) == (4, 2)
    with pytest.raises(BadInput, match="core 3 is not available"):
        describe(two_sockets(), [1, 6], core=3)


def test_a_hybrid_chip_is_measured_on_a_performance_core(describe):
    machine = describe({"sys/devices/cpu_core/cpus": "0-1"}, range(6))
    assert (machine.core, machine.peers) == (1, (0,))


@pytest.mark.parametrize(
    ("core", "name", "peers"), [(None, "Lion Cove", (0,)), (2, "Skymont", (3,)), (5, "Crestmont", (4,))]
)
def test_a_hybrid_chips_entry_and_peers_follow_the_kind_of_the_core(describe, core, name, peers):
    machine = describe(hybrid_tree(cpu_core="0-1", cpu_atom="2-3", cpu_lowpower="4-5"), range(6), core)
    assert (machine.microarchitecture, machine.peers) == (f"Arrow Lake ({name})", peers)


def test_a_guest_on_a_hybrid_chip_gets_no_entry_whatever_its_pmu_is_called(describe):
    assert describe(hybrid_tree("hypervisor", cpu_core="0-5"), range(6)).microarchitecture == ""


def chase_in(machine, memory):
    return plan("chase", machine, footprint=GIB, **({"memory": memory} if memory else {}))


@pytest.mark.parametrize(
    ("shape", "memory", "nodes"),
    [
        ({"distances": "21 31 12 10 50"}, "remote", (1,)),
        ({"distances": "12 21 21 10 50", "sockets": (0, 0, 0, 0)}, "remote", (1,)),
        ({"distances": "20 20 20 10 20", "sockets": (1, 0, 0, 1)}, "remote", (1,)),
        ({"allowed": "1-3"}, "remote", (1,)),
        ({}, "interleaved", (3, 0, 1, 2)),
    ],
)
def test_remote_memory_is_the_farthest_that_has_cpus(describe, shape, memory, nodes):
    assert chase_in(describe(numa_tree(**shape), range(4)), memory).run.nodes == nodes


@pytest.mark.parametrize(
    ("shape", "memory", "cause"),
    [
        ({"allowed": "2-3"}, "remote", "node 0 has no memory, or a cpuset withholds it"),
        ({"allowed": "1-3"}, "interleaved", "node 0 has no memory, or a cpuset withholds it"),
        ({"memory": "0-2"}, "local", "node 3 has no memory"),
        ({"memory": "3,5"}, "remote", "one NUMA node with both CPUs and memory"),
    ],
)
def test_no_other_node_stands_in_for_one_that_cannot_be_had(describe, shape, memory, cause):
    with pytest.raises(Unsupported, match=cause):
        chase_in(describe(numa_tree(**shape), range(4), core=3), memory)


@pytest.mark.parametrize("shape", [{"memory": "0-1"}, {"allowed": "0-1"}])
def test_the_core_chosen_has_memory_of_its_own(describe, shape):
    assert describe(numa_tree(**shape), range(4)).core == 1


@pytest.mark.parametrize(
    ("shape", "memory", "note"),
    [
        ({}, "remote", "core 3 is on NUMA node 3, and the memory was on node 0"),
        ({"memory": "0-2"}, "", "the memory was not on the core's own node"),
    ],
)
def test_a_result_says_where_its_memory_was(describe, shape, memory, note):
    experiment = chase_in(describe(numa_tree(**shape), range(4), core=3), memory)
    assert note in experiment.conclude(timings(experiment, lambda *_: 1600)).notes[0]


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
