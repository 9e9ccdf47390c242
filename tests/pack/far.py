"""Made-up far machines: synthetic /proc and /sys trees, and a compiler that spoils some benchmarks."""

import shutil
import subprocess

CPU = "sys/devices/system/cpu"

SPEC = """
target far = cpu()
measure first: B   { method reported(fact = l1d_size) }
measure last: B    { method reported(fact = l3_size) }
measure multiply: cycles { method latency(op = mul_i64)  range 1 .. 10 }
measure beyond: cycles   { method chase(footprint = 3 * first)  optional }
measure off_grid: cycles { method chase(footprint = last / 8)  optional }
measure across: cycles   { method chase(footprint = 1.02 * last)  optional }
measure huge: cycles     { method chase(footprint = 1 GiB)  optional }
measure lacking: cycles  { method latency(op = add_fp64x8) }
measure crashing: cycles { method store_forwarding(data = integer)  optional }
measure hanging: cycles  { method mispredict()  optional }
measure uncompiled: cycles { method store_forwarding(data = fp64)  optional }
"""

COMPILER = """#!/bin/sh
case "$*" in
  --version) echo "farcc 1.0"; exit ;;
  *driver.c*) set -- '-DROOT="{root}"' "$@" ;;
  *forwarding_integer_32.c*) set -- "{root}/crash.c" "$@" ;;
  *branch_conditional.c*) set -- "{root}/hang.c" "$@" ;;
  *forwarding_fp64_*) echo "error: no such instruction" >&2; exit 1 ;;
esac
exec {cc} "$@"
"""
BEFORE_MAIN = (
    "#include <stdlib.h>\n#include <unistd.h>\n__attribute__((constructor)) static void spoil(void) {{ {}; }}"
)


def write_tree(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"{text}\n")
    return root


def compiler_for(root):
    script = COMPILER.format(root=root, cc=shutil.which("cc"))
    write_tree(
        root,
        {"farcc": script, "crash.c": BEFORE_MAIN.format("abort()"), "hang.c": BEFORE_MAIN.format("pause()")},
    )
    (root / "farcc").chmod(0o755)
    return root / "farcc"


def system_tree(
    arch, cpus, *, features="", smt=1, nodes=1, l1d_kib=32, l2_kib=512, l3_kib=32768, free_mib=1 << 20
):
    """A cache of size 0 is not reported."""
    cpus = sorted(cpus)
    cores = len(cpus) // smt
    files = {
        f"{CPU}/online": ",".join(map(str, cpus)),
        "sys/devices/system/node/has_memory": f"0-{nodes - 1}",
        "proc/meminfo": f"MemTotal: 1 kB\nMemAvailable:   {free_mib << 10} kB",
    }
    identity = "CPU implementer\t: 0x41\nCPU part\t: 0xd40\nFeatures"
    if arch == "x86_64":
        identity = "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 9999\ncpu MHz\t\t: 2100.4\nflags"
    if arch == "riscv64":
        identity = "uarch\t\t: made,up\nmvendorid\t: 0x489\nmarchid\t\t: 0x8000000000000007\nisa\t"
    blocks = (
        f'processor\t: {cpu}\nmodel name\t: Made-up "Far" CPU\n{identity}\t: {features}' for cpu in cpus
    )
    for at, cpu in enumerate(cpus):
        threads = ",".join(map(str, cpus[at % cores :: cores]))
        node = at % cores * nodes // cores
        socket = ",".join(str(each) for i, each in enumerate(cpus) if i % cores * nodes // cores == node)
        files |= {
            f"{CPU}/cpu{cpu}/topology/thread_siblings_list": threads,
            f"{CPU}/cpu{cpu}/node{node}/cpulist": "",
        }
        caches = [
            (1, "Data", l1d_kib, threads),
            (2, "Unified", l2_kib, threads),
            (3, "Unified", l3_kib, socket),
        ]
        for index, (level, kind, kib, shared) in enumerate(cache for cache in caches if cache[2]):
            said = {"level": level, "type": kind, "size": f"{kib}K", "shared_cpu_list": shared}
            said |= {"ways_of_associativity": l1d_kib // 4, "coherency_line_size": 64}
            files |= {f"{CPU}/cpu{cpu}/cache/index{index}/{name}": text for name, text in said.items()}
    return files | {"proc/cpuinfo": "\n\n".join(blocks)}


def hybrid_tree(flags="", **pmus):
    """Arrow Lake H. Its favoured core has more capacity than the others of its kind."""
    block = "processor\t: {}\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 197\nflags\t\t: sse2 {}"
    files = {f"sys/devices/{pmu}/cpus": cpus for pmu, cpus in pmus.items()}
    files |= {f"{CPU}/cpu{cpu}/cpu_capacity": 990 if cpu else 1024 for cpu in range(6)}
    return files | {"proc/cpuinfo": "\n\n".join(block.format(cpu, flags) for cpu in range(6))}


def numa_tree(memory="0-3,5", allowed="0-5", distances="21 21 12 10 50", sockets=(0, 0, 1, 1)):
    """Four nodes of one CPU each, and node 5, which is CXL memory. `distances` are from node 3."""
    nodes = "sys/devices/system/node"
    files = {f"{nodes}/online": "0-3,5", f"{nodes}/has_cpu": "0-3", f"{nodes}/has_memory": memory}
    for cpu, socket in enumerate(sockets):
        files |= {f"{nodes}/node{cpu}/cpulist": cpu, f"{CPU}/cpu{cpu}/topology/physical_package_id": socket}
        files |= {f"{CPU}/cpu{cpu}/node{cpu}/cpulist": cpu}
    files |= {f"{nodes}/node0/distance": "10 12 21 21 50", f"{nodes}/node3/distance": distances}
    return files | {"proc/self/status": f"Mems_allowed:\t3f\nMems_allowed_list:\t{allowed}"}


def reseal(folder):
    """As if the run itself had written what is there now."""
    names = sorted(path.name for path in folder.iterdir() if path.name != "pack-checksums.txt")
    sums = subprocess.check_output(["cksum", *names], cwd=folder)
    (folder / "pack-checksums.txt").write_bytes(
        sums + b"end " + subprocess.check_output(["cksum"], input=sums)
    )
