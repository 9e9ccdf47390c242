"""How much memory benchmarks may use."""

import re
import resource
from collections.abc import Iterator
from pathlib import Path

SHARE = 4

# The mount, and the files of the limit, the usage and the cache that can be reclaimed.
CGROUP_V1 = ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")
CGROUP_V2 = ("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file")


def memory_budget(root: Path = Path("/")) -> int:
    """A quarter of what is free, on the machine and under every limit on this process."""
    free = [1024 * _number(root / "proc/meminfo", r"MemAvailable:\s+"), *_free_in_cgroups(root)]
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min(*free, *(limit for limit in limits if limit > 0), 1 << 62) // SHARE


def _free_in_cgroups(root: Path) -> Iterator[int]:
    listed = root / "proc/self/cgroup"
    for line in listed.read_text().splitlines() if listed.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit_file, usage_file, reclaimable = CGROUP_V1 if controllers else CGROUP_V2
        # In a container the path may not exist, and the limit is then on one of its parents.
        for group in (Path(path), *Path(path).parents):
            folder = root / mount / group.relative_to("/")
            if limit := _number(folder / limit_file):
                used = _number(folder / usage_file) - _number(folder / "memory.stat", reclaimable + " ")
                yield max(0, limit - max(0, used))


def _number(path: Path, label: str = "") -> int:
    try:
        found = re.search(rf"^{label}(\d+)", path.read_text(), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) if found else 0
