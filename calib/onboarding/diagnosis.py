"""What this machine can do, and how to get the rest."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from calib import simulators
from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.binaries import Workshop
from calib.backends.cpu.host import describe_host
from calib.backends.cpu.methods import timed_methods
from calib.backends.cpu.methods.chase import SMALL_PAGES
from calib.backends.cpu.published import published_values
from calib.backends.cpu.sampling import Job, Sampler
from calib.backends.cuda.bench import NO_NCU
from calib.backends.cuda.toolchain.toolkit import find_cuda_tool, find_toolkit
from calib.core.errors import BadInput, MissingTool
from calib.core.machine import Machine
from calib.core.method import Request, Unsupported
from calib.core.progress import Progress
from calib.counters.metrics import NO_PMU
from calib.isas.tables import ARCHITECTURES, operations
from calib.pipeline.cache import Cache
from calib.pipeline.gpu.opening import WAYS_ON, find_card
from calib.places.local.confinement import sandbox
from calib.places.local.memory import memory_budget
from calib.places.simulated.runner import find_simulator, kind_of
from calib.toolchain.compiler import Compiler, find_compiler
from calib.validate.estimate import estimate, sort_samples
from calib.validate.neighbour import QuietRate


@dataclass(frozen=True)
class Ability:
    """Without a `needed` one, nothing can be measured."""

    name: str
    present: bool
    detail: str
    remedy: str = ""
    needed: bool = False


def diagnose() -> list[Ability]:
    abilities: list[Ability] = []
    step = "machine"
    try:
        machine = describe_host()
        abilities += _hardware(machine)
        step = "C compiler"
        compiler = find_compiler(machine.arch)
        trial = list(_trial_run(machine, compiler))
        abilities += [Ability(step, True, compiler.version, needed=True), *trial, *_cross_compilers(machine)]
    except MissingTool as missing:
        abilities.append(Ability(step, False, missing.cause, missing.remedy, needed=True))
    return [
        *abilities,
        *_gpu(),
        *filter(None, map(_simulator, simulators.names())),
        _sandbox(),
    ]


def _sandbox() -> Ability:
    if sandbox(Path()):
        return Ability("sandbox", True, "filled code runs under bubblewrap")
    return Ability(
        "sandbox", False, "filled code has limits, and no sandbox", "install bubblewrap, and let it run"
    )


def _simulator(name: str) -> Ability | None:
    try:
        kind = kind_of(name)
    except BadInput:  # its files are only written
        return None
    try:
        return Ability(kind.title, True, find_simulator(name).executable)
    except MissingTool as error:
        return Ability(
            kind.title, False, f"not found; `calib tune` and `on {name}(...)` need it", error.remedy
        )


def _gpu() -> Iterator[Ability]:
    try:
        yield Ability("CUDA toolkit", True, find_toolkit().nvcc.version)
    except MissingTool as missing:
        yield Ability("CUDA toolkit", False, f"{missing.cause}; only cuda targets need it", missing.remedy)
        return
    try:
        card = find_card(0)
    except MissingTool as missing:
        yield Ability("GPU", False, missing.cause, WAYS_ON)
        return
    yield Ability("GPU", True, f"{card.name} ({card.arch}), with a driver {card.driver_version}")
    ncu = find_cuda_tool("ncu")
    absent = "not found, so a GPU's counters stage is skipped"
    yield Ability("Nsight Compute", bool(ncu), ncu or absent, NO_NCU.remedy * (not ncu))


def _published(machine: Machine) -> str:
    """isa/ knows more cores than the library has values for."""
    core = machine.microarchitecture
    if published_values(machine):
        return f"{core or 'a core'}, with published values to check"
    return f"{core}, with no published values" if core else "no published values"


def _hardware(machine: Machine) -> Iterator[Ability]:
    known = _published(machine)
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
        workshop = Workshop(Path(scratch), machine, compiler)
        workshop.build([experiment.benchmark], Progress())
        built = workshop.built[experiment.benchmark.name]
        job = Job("trial", experiment, built.binary, failure=built.verdict.reason * built.verdict.failed)
        Sampler(machine.core, quiet, Cache(Path(scratch)), Progress()).run([job])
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
