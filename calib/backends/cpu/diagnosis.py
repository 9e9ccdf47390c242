"""What `calib doctor` says of this machine's CPU."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.binaries import LocalBinaries
from calib.backends.cpu.host import describe_host
from calib.backends.cpu.methods import timed_methods
from calib.backends.cpu.methods.chase import SMALL_PAGES
from calib.backends.cpu.published import published_values
from calib.backends.cpu.sampling import Sampler
from calib.core.checked_spec import Spec
from calib.core.errors import MissingTool
from calib.core.machine import Machine
from calib.core.method import Request, Unsupported
from calib.core.progress import Progress
from calib.core.protocols.measuring import Ability
from calib.core.protocols.place import Workspace
from calib.counters.metrics import NO_PMU
from calib.isas.tables import ARCHITECTURES, operations
from calib.places.local.memory import memory_budget
from calib.places.local.process import LocalHost
from calib.toolchain.compiler import Compiler, find_compiler
from calib.validate.estimate import estimate, sort_samples
from calib.validate.neighbour import QuietRate


def abilities(read_spec: Callable[[Path], Spec]) -> Iterator[Ability]:
    step = "machine"
    try:
        machine = describe_host()
        yield from _hardware(machine, bool(published_values(machine, read_spec)))
        step = "C compiler"
        compiler = find_compiler(machine.arch)
        trial = list(_trial_run(machine, compiler))
        yield from (Ability(step, True, compiler.version, needed=True), *trial, *_cross_compilers(machine))
    except MissingTool as missing:
        yield Ability(step, False, missing.cause, missing.remedy, needed=True)


def _published(machine: Machine, has_values: bool) -> str:
    """isa/ knows more cores than the library has values for."""
    core = machine.microarchitecture
    if has_values:
        return f"{core or 'a core'}, with published values to check"
    return f"{core}, with no published values" if core else "no published values"


def _hardware(machine: Machine, has_values: bool) -> Iterator[Ability]:
    known = _published(machine, has_values)
    yield Ability(
        "machine", True, f"{machine.device} ({machine.arch}; {known}), core {machine.core}", needed=True
    )
    asm, usable = Assembler(machine), 0
    for op in operations().values():
        try:
            usable += bool(asm.lowering(op))
        except Unsupported:
            continue
    vector_bits = 8 * asm.bytes(asm.widest("add", "double").bank)
    yield Ability(
        "instructions", True, f"{usable} of {len(operations())}, with vectors of up to {vector_bits} bits"
    )
    for name, count, unit in (
        ("several cores", 1 + len(machine.peers), "core"),
        ("SMT", 1 + len(machine.siblings), "thread a core"),
        ("NUMA", 1 + len(machine.other_nodes), "node"),
    ):
        yield Ability(
            name, count > 1, str(count) if count > 1 else f"one {unit}, so these measurements are unsupported"
        )
    budget, wanted = memory_budget(), max(128 << 20, 4 * machine.facts["all_caches"])
    detail = f"benchmarks may use {budget >> 20:,} MiB, and main memory's need {int(wanted) >> 20:,} MiB"
    yield Ability("memory", budget > wanted, detail, "free some memory" * (budget <= wanted))


def _trial_run(machine: Machine, compiler: Compiler) -> Iterator[Ability]:
    """Asks the harness itself, by way of one short pointer chase."""
    footprint = 256 * int(machine.facts["page_size"])  # more pages than the first TLB holds
    experiment = timed_methods()["chase"].plan(Request({"footprint": footprint}, machine))
    quiet = QuietRate(machine)
    with tempfile.TemporaryDirectory(prefix="calib-") as scratch:
        (built,) = LocalBinaries(Path(scratch), machine, compiler).of([experiment])
        sampler = Sampler(machine.core, quiet, Workspace(Path(scratch), Progress(), LocalHost()))
        job = sampler.job("trial", experiment, built.binary)
        job.failure = built.verdict.reason if built.verdict.failed else ""
        sampler.run([job])
    if job.failure:
        raise MissingTool(f"a trial benchmark failed: {job.failure}", "name another compiler in CC")

    no_pmu = job.visits[0].no_pmu
    cause, remedy = NO_PMU.get(no_pmu, ("cycles and events are counted", ""))
    yield Ability("counters", not no_pmu, cause + "; cycles come from a chain of adds" * bool(no_pmu), remedy)

    samples = sort_samples(experiment, job.visits, quiet.rate)
    share = samples.disturbed / samples.taken
    detail = f"{share:.0%} of samples were disturbed just now"
    yield Ability("quiet core", share < 0.5, detail, "stop other work, or expect rejections" * (share >= 0.5))

    finding = estimate(experiment, samples, 0).finding
    if not any(visit.huge_bytes for visit in job.visits):
        remedy = "echo madvise > /sys/kernel/mm/transparent_hugepage/enabled"
        yield Ability("huge pages", False, "not granted, so L3 and memory latency include TLB misses", remedy)
    elif finding and SMALL_PAGES in finding.notes:
        detail = "granted, but they act as small ones, so L3 and memory latency include TLB misses"
        yield Ability("huge pages", False, detail, "back this virtual machine with huge pages on its host")
    else:
        yield Ability("huge pages", True, "granted")


def _cross_compilers(machine: Machine) -> Iterator[Ability]:
    for arch in ARCHITECTURES:
        if arch != machine.arch:
            try:
                yield Ability(f"{arch} compiler", True, find_compiler(arch).version)
            except MissingTool as missing:
                yield Ability(
                    f"{arch} compiler", False, "only --no-run of such a target needs it", missing.remedy
                )
