"""Describes this machine from what Linux reports."""

import os
import platform
import re
from dataclasses import replace
from pathlib import Path

from calib.core.errors import BadInput, MissingTool
from calib.core.isa import ARCHITECTURES, architecture, operations
from calib.core.machine import ABSENT, Machine

CACHE_NAMES = {
    ("1", "Data"): "l1d",
    ("1", "Instruction"): "l1i",
    ("2", "Unified"): "l2",
    ("3", "Unified"): "l3",
}
PR_SVE_GET_VL = 51
SUFFIXES = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


def host_arch() -> str:
    return platform.machine()


def describe_host(core: int | None = None, root: Path = Path("/")) -> Machine:
    arch = host_arch()
    if platform.system() != "Linux" or arch not in ARCHITECTURES:
        raise MissingTool(
            f"calib measures Linux on x86-64 and AArch64, and this is {platform.system()} on {arch}"
        )
    cpus, allowed = root / "sys/devices/system/cpu", sorted(os.sched_getaffinity(0))
    if core is not None and core not in allowed:
        raise BadInput(f"core {core} is not available", f"choose one of {', '.join(map(str, allowed))}")

    online = sorted({*_numbers(cpus / "online"), *allowed})
    threads = {cpu: _numbers(cpus / f"cpu{cpu}/topology/thread_siblings_list") or [cpu] for cpu in online}
    every_core = sorted({min(threads[cpu]) for cpu in online} & set(online))
    cores = [cpu for cpu in allowed if cpu == min(set(threads[cpu]) & set(allowed))]
    performance = _numbers(root / "sys/devices/cpu_core/cpus")
    kind = {cpu: (cpu in performance, _integer(cpus / f"cpu{cpu}/cpu_capacity") // 200) for cpu in allowed}
    if core is None:
        core = max(cores, key=lambda cpu: (kind[cpu], cpu))  # the first cores take most interrupts

    info = _cpuinfo(root, core)
    keys = ("vendor_id", "cpu family", "model") if arch == "x86_64" else ("CPU implementer", "CPU part")
    identity = " ".join(info.get(key, "?") for key in keys)
    with_memory = _numbers(root / "sys/devices/system/node/has_memory") or [0]
    node = next((int(path.name[4:]) for path in (cpus / f"cpu{core}").glob("node[0-9]*")), with_memory[0])
    facts = {
        **_cache_facts(cpus, core, every_core, threads),
        "core_count": len(every_core),
        "threads_per_core": len(threads[core]),
        "numa_nodes": len(with_memory),
        "dram_size": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        "page_size": os.sysconf("SC_PAGE_SIZE"),
        "huge_page_size": _integer(root / "sys/kernel/mm/transparent_hugepage/hpage_pmd_size"),
        "clock": _nominal_mhz(cpus / f"cpu{core}/cpufreq", info),
    }
    return replace(
        identified(arch, identity, info.get("model name", ""), info.get("flags") or info.get("Features", "")),
        scalable_vector_bytes=_scalable_vector_bytes(root) if arch == "aarch64" else 0,
        core=core,
        peers=tuple(cpu for cpu in cores if cpu not in threads[core] and kind[cpu] == kind[core]),
        cores_withheld=len(every_core) - len(cores),
        siblings=tuple(cpu for cpu in threads[core] if cpu != core and cpu in allowed),
        node=node,
        other_nodes=tuple(other for other in with_memory if other != node),
        facts={
            name: value for name, value in facts.items() if value or name in ("largest_cache", "all_caches")
        },
    )


def identified(arch: str, identity: str, name: str, features: str) -> Machine:
    """A machine by its lines of /proc/cpuinfo, with what isa/ knows of its core."""
    model = next((model for model in architecture(arch).cores if re.fullmatch(model.id, identity)), None)
    return Machine(
        arch,
        name or (model.name if model else identity),
        frozenset(features.split()),
        microarchitecture=model.name if model else "",
        free_no_op_rate=model.no_ops if model else 0,
    )


def describe_absent(arch: str) -> Machine:
    """A machine with every feature of `arch`, for proving code that will not be run."""
    needed = {bank.needs for bank in architecture(arch).banks.values()}
    needed |= {op.lowerings[arch].needs for op in operations().values() if arch in op.lowerings}
    return Machine(arch, ABSENT, frozenset(needed - {""}), scalable_vector_bytes=32, peers=(1,))


def _cache_facts(cpus: Path, core: int, cores: list[int], threads: dict[int, list[int]]) -> dict[str, float]:
    facts: dict[str, float] = {}
    for index in sorted((cpus / f"cpu{core}/cache").glob("index*")):
        name = CACHE_NAMES.get((_text(index / "level"), _text(index / "type")))
        if name:
            facts[f"{name}_size"] = _integer(index / "size")
            facts[f"{name}_ways"] = _integer(index / "ways_of_associativity")
        if name == "l1d":
            facts["cache_line_size"] = _integer(index / "coherency_line_size")
        if name == "l3":
            facts["l3_shared_by"] = len(_numbers(index / "shared_cpu_list")) // len(threads[core])
    instances = {
        (index.name, _text(index / "shared_cpu_list")): _integer(index / "size")
        for cpu in cores
        for index in (cpus / f"cpu{cpu}/cache").glob("index*")
    }
    return facts | {
        "largest_cache": max(instances.values(), default=0),
        "all_caches": sum(instances.values()),
    }


def _scalable_vector_bytes(root: Path) -> int:
    """A container may hide the file, and the kernel is then asked. Without SVE, the answer is not used."""
    import ctypes

    default = _integer(root / "proc/sys/abi/sve_default_vector_length")
    return default or max(16, int(ctypes.CDLL(None).prctl(PR_SVE_GET_VL, 0, 0, 0, 0))) & 0xFFFF


def _nominal_mhz(cpufreq: Path, info: dict[str, str]) -> float:
    """`cpu MHz` is not used where the clock is scaled, since it then changes at each reading."""
    kilohertz = _integer(cpufreq / "base_frequency") or _integer(cpufreq / "cpuinfo_max_freq")
    scaled = "aperfmperf" in info.get("flags", "")
    return kilohertz / 1000 or (0 if scaled else round(float(info.get("cpu MHz", 0))))


def _cpuinfo(root: Path, core: int) -> dict[str, str]:
    for block in _text(root / "proc/cpuinfo").split("\n\n"):
        info = {
            key.strip(): value.strip()
            for key, _, value in (line.partition(":") for line in block.splitlines())
        }
        if info.get("processor") == str(core):
            return info
    return {}


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def _integer(path: Path) -> int:
    found = re.fullmatch(r"(\d+)([KMG]?)", _text(path))
    return int(found[1]) * SUFFIXES.get(found[2], 1) if found else 0


def _numbers(path: Path) -> list[int]:
    """A list such as 0-3,8."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", _text(path))
    return [number for first, last in spans for number in range(int(first), int(last or first) + 1)]
