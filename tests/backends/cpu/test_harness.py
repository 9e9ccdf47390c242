"""The harness's own parts. The PMU here is synthetic, since most machines that run tests have none."""

import os
import subprocess

import pytest

from calib.backends.cpu.host import host_arch
from calib.backends.cpu.render import LIBRARIES
from calib.counters.metrics import METRICS
from tests.synthetic import plan
from tests.toolchains import binaries_for, built, run, runnable_machine

ARCH = host_arch()

# Every read of a counter adds STEP, which is the length of the harness's own test chain when it is sound.
# As on a hybrid chip's small core, it counts only if it was opened for the CPU that runs the benchmark.
SYNTHETIC_PMU = """
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/types.h>
#define STEP atol(getenv("STEP"))
int sched_getcpu(void);
static int is_own_pmu;
long __wrap_syscall(long number, void *attributes, long process, long cpu) {
    is_own_pmu = cpu == sched_getcpu();
    errno = EACCES;
    return STEP < 0 ? -1 : open("/dev/null", O_RDONLY);
}
ssize_t __wrap_read(int file, long *count, size_t size) {
    static long total;
    *count = total += STEP * is_own_pmu;
    return size;
}
"""

WALK = """
#include <stdio.h>
#include <stdlib.h>
#include "harness/harness.h"
static void set_up(struct point *point) {
    size_t lines = point->arguments[0], seen = 0;
    char *base = buffer(lines * LINE), *visited = calloc(lines, 1);
    void *node = link_lines(base, lines);
    for (size_t i = 0; i < lines; i++, node = walk(node, 1)) seen += !visited[((char *)node - base) / LINE]++;
    printf("%zu", seen);
    exit(0);
}
const struct benchmark benchmark = {"1", set_up, NULL, 0};
"""

# A synthetic kernel with 64 KiB pages. It prints what is advised to be huge, and a chase's page stride.
LARGE_PAGES = """
#include <stdio.h>
#include <stdlib.h>
#include "harness/harness.h"
long __wrap_sysconf(int name) { return 64 << 10; }
FILE *__wrap_fopen(const char *path, const char *mode) { return fmemopen("536870912", 9, mode); }
int __wrap_sched_setaffinity(void) { return 0; }
int __wrap_madvise(void *base, size_t bytes, int advice) {
    printf("\\n%zu %zu %zu", bytes >> 20, (size_t)base % bytes, page_stride(200) >> 10);
    exit(0);
}
static void set_up(struct point *point) { if (!point->thread) buffer(LINE); }
const struct benchmark benchmark = {"1", set_up, NULL, 0};
"""


# A trip takes 10 ns, and each call a further 4 us, as on a core that slows dense code when it starts.
SLOW_START = """
#include "harness/harness.h"
static void kernel(long trips, void *state) {
    for (long end = now_ns() + 4000 + 10 * trips; now_ns() < end;) continue;
}
static void set_up(struct point *point) { point->kernel = kernel; }
static int is_right(struct point *point) { return 1; }
const struct benchmark benchmark = {"0", set_up, is_right, 0};
"""


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    return binaries_for(ARCH, tmp_path_factory.mktemp("built"), runnable_machine(ARCH))


@pytest.fixture(scope="module")
def chase(binaries):
    return built(binaries, plan("chase", binaries.machine, footprint=8192).benchmark).binary


@pytest.fixture
def with_pmu(binaries, chase, monkeypatch):
    if not (binaries.folder / "counted").exists():
        (binaries.folder / "pmu.c").write_text(SYNTHETIC_PMU)
        flags = plan("chase", binaries.machine, footprint=8192).benchmark.flags
        sources = [
            "chase.c",
            "harness/harness.c",
            "pmu.c",
            "-U_FORTIFY_SOURCE",
            "-Wl,--wrap=syscall,--wrap=read",
        ]
        binaries.compiler.run([*flags, *sources, "-o", "counted", *LIBRARIES], binaries.folder)
    events = [word for event in METRICS["l1d_hit_rate"].events for word in ("--count", event)]

    def visit(step):
        monkeypatch.setenv("STEP", str(step))
        return run(ARCH, binaries.folder / "counted", *events)

    return visit


def test_a_sound_pmu_gives_cycles_for_each_sample_and_the_events_asked_for(with_pmu):
    visit = with_pmu(100_000)
    assert visit.no_pmu == ""
    assert visit.points[0].samples[0][-2:] == (100_000, 100_000)
    assert visit.points[0].counts == dict.fromkeys(METRICS["l1d_hit_rate"].events, 100_000)


@pytest.mark.parametrize(("step", "cause"), [(0, "miscounts"), (80_000, "miscounts"), (-1, "denied")])
def test_a_pmu_that_is_denied_or_miscounts_is_not_used(with_pmu, step, cause):
    visit = with_pmu(step)
    assert (visit.no_pmu, visit.points[0].counts, visit.points[0].samples[0].once_cycles) == (cause, {}, 0)


@pytest.mark.parametrize("lines", [4, 17, 1000, 65_536, 70_001])
def test_one_lap_of_a_chase_visits_every_line_once(binaries, lines):
    if not (binaries.folder / "walk").exists():
        (binaries.folder / "walk.c").write_text(WALK)
        binaries.compiler.run(["walk.c", "harness.o", "-o", "walk", *LIBRARIES], binaries.folder)
    printed = subprocess.run(
        [binaries.folder / "walk", str(lines)], capture_output=True, text=True, check=True
    )
    assert printed.stdout.endswith(f"[{lines}")


@pytest.mark.parametrize(
    ("mib", "team", "advised_mib", "stride_kib"),
    [
        (128, (), 512, 64),
        (4, (), 512, 20),
        (1, (), 2, 4),
        (2, ("--team", "0"), 2, 8),
        (300, ("--team", "0"), 512, 64),
    ],
)
def test_a_buffer_is_a_whole_huge_page_where_those_have_512_mib(
    binaries, chase, mib, team, advised_mib, stride_kib
):
    if not (binaries.folder / "large").exists():
        (binaries.folder / "large.c").write_text(LARGE_PAGES)
        wrapped = "-Wl,--wrap=sysconf,--wrap=fopen,--wrap=madvise,--wrap=sched_setaffinity"
        binaries.compiler.run(["large.c", "harness.o", wrapped, "-o", "large", *LIBRARIES], binaries.folder)
    printed = subprocess.check_output(
        [binaries.folder / "large", "--memory", str(mib << 20), *team], text=True
    )
    assert printed.splitlines()[-1] == f"{advised_mib} 0 {stride_kib}"


def test_runs_are_made_long_beside_what_it_costs_to_start_them(binaries):
    (binaries.folder / "slow.c").write_text(SLOW_START)
    binaries.compiler.run(["slow.c", "harness.o", "-o", "slow", *LIBRARIES], binaries.folder)
    # An interrupt can end the lengthening early, so the best of a few visits is judged.
    visits = [run(ARCH, binaries.folder / "slow", "--busy-ms", 1) for _ in range(5)]
    assert max(10 * visit.points[0].trips for visit in visits) > 4 * 4000


def test_a_benchmark_cannot_use_more_memory_than_its_plan_states(chase):
    done = subprocess.run([chase, "--memory", "4096", "8192"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, "the buffer is too large: raise --memory\n")


def test_memory_is_placed_on_the_node_asked_for_or_the_run_stops(chase):
    done = subprocess.run([chase, "--nodes", "1000"], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "cannot place memory on a NUMA node" in done.stderr


def test_the_harness_records_the_core_that_it_was_pinned_to(chase):
    core = max(os.sched_getaffinity(0))
    assert run(ARCH, chase, "--core", core).core == core
