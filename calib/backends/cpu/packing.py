"""Packs a CPU target, and reads its raw results back."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from calib.backends.cpu.arguments import job_arguments
from calib.backends.cpu.assembler import Assembler
from calib.backends.cpu.binaries import RULERS, Binaries, Built, uncompiled
from calib.backends.cpu.methods import timed_methods
from calib.backends.cpu.pack.bundle import bundle_files
from calib.backends.cpu.pack.profiles import full_machine
from calib.backends.cpu.pack.records import RecordedJob, read_compiler, read_jobs, read_machine
from calib.backends.cpu.render import harness_claims, render_harness
from calib.backends.cpu.suite import CpuSuite, samples_of
from calib.core.checked_spec import Measure, Target
from calib.core.errors import BadInput, CalibError
from calib.core.method import Experiment, Request
from calib.core.privacy import without_folders
from calib.core.protocols.language import method_signatures
from calib.core.protocols.packing import HARNESS, Contents, GridPoint, RecordedRun, Recording
from calib.core.protocols.place import Suite
from calib.core.sweep import KIB, MIB, grid
from calib.core.trial import Samples
from calib.isas.tables import ARCHITECTURES
from calib.toolchain.compiler import Compiler

USUAL: Mapping[str, Sequence[float]] | None = {
    "l1d_size": [size * KIB for size in (32, 48, 64, 128)],
    "l1i_size": [size * KIB for size in (32, 64, 128, 192)],
    "l1d_ways": [2, 4, 8, 12, 16],
    "l2_size": [size * KIB for size in (256, 512, 1024, 1280, 2048, 2560, 3072)],
    "l3_size": grid(4 * MIB, 128 * MIB, 1),
}
LIMITS: Mapping[str, tuple[float, float]] = {
    **dict.fromkeys(("l1d_size", "l1i_size"), (8 * KIB, 512 * KIB)),
    **dict.fromkeys(("l3_size", "largest_cache", "all_caches"), (256 * KIB, 8192 * MIB)),
    **dict.fromkeys(("l1d_ways", "l1i_ways", "l2_ways", "l3_ways", "threads_per_core"), (1, 32)),
    **dict.fromkeys(("core_count", "l2_shared_by", "l3_shared_by", "numa_nodes"), (1, 1024)),
    "l2_size": (64 * KIB, 64 * MIB),
    "cache_line_size": (16, 256),
    "page_size": (4 * KIB, 64 * KIB),
}


def foretold_by(measure: Measure) -> tuple[str, float]:
    least = {each.name: each.minimum or 1 for each in method_signatures("cpu")[measure.method].arguments}
    arguments = {
        name: given if isinstance(given, str) else least[name] for name, given in measure.arguments.items()
    }
    with suppress(CalibError):
        return timed_methods()[measure.method].plan(
            Request(arguments, full_machine(ARCHITECTURES[-1]))
        ).reported or ("", 0)
    return "", 0


def pack(
    target: Target, arch: str, points: Sequence[tuple[Measure, GridPoint]]
) -> tuple[dict[str, str], dict[str, str]]:
    """Only the harness is kept, since the run copies the source of each benchmark that it picks."""
    if arch not in ARCHITECTURES:
        raise BadInput(
            f"{target.position}: there are no benchmarks for {arch}",
            f"say which processor will run them, as in cpu(arch = {ARCHITECTURES[-1]})",
        )
    files = bundle_files(target, arch, points)
    named = ((path.removeprefix("benchmarks/"), text) for path, text in files.items())
    return files, {path: text for path, text in named if path.startswith(HARNESS)}


def recording(target: Target, raw: Path, contents: Contents) -> Recording[Experiment]:
    return CpuRecording(raw, contents)


class CpuRecording(Binaries):
    def __init__(self, raw: Path, contents: Contents) -> None:
        super().__init__(read_machine(raw), contents.harness)
        suite = CpuSuite(self.machine, Compiler((), read_compiler(raw)), lambda: self)
        self.suite: Suite[Experiment] = suite
        self.own_harness: Mapping[str, str] = render_harness(Assembler(full_machine(self.machine.arch)))
        self._raw, jobs = raw, read_jobs(raw)
        self._by_name: dict[tuple[str, str], list[RecordedJob]] = defaultdict(list)
        for job in jobs:
            self._by_name[re.sub(r"-\d+$", "", job.stem), job.arguments].append(job)
        for one_round in zip_longest(*(job.visits for job in jobs)):
            for visit in filter(None, one_round):
                suite.quiet.observe(visit)

    def find(self, experiment: Experiment) -> RecordedRun | None:
        if (job := self._job(experiment)) is None:
            return None
        how, no_memory = f"{len(job.visits)} recorded visits", job.detail if job.outcome == "memory" else ""
        return RecordedRun((job.stem, job.arguments), job.source, how, job.outcome == "ran", no_memory)

    def samples(self, experiment: Experiment, measure: Measure) -> Samples:
        job = self._job(experiment)
        assert job
        failure = without_folders(job.detail) if job.outcome not in ("ran", "dear") else ""
        if any(tuple(run.point for run in visit.points) != experiment.points for visit in job.visits):
            failure = "the benchmark printed the samples of other points"
        return samples_of(job.lines, failure)

    def of(self, experiments: Sequence[Experiment]) -> list[Built]:
        for experiment in experiments:
            if experiment.name not in self.built:
                self.built[experiment.name] = self._built(experiment)
        return [self.built[experiment.name] for experiment in experiments]

    def _built(self, experiment: Experiment) -> Built:
        """The harness's rulers are proved too, from the same binary."""
        job = self._job(experiment)
        assert job
        binary = self._raw / f"{job.stem}.elf"
        if job.outcome == "uncompiled":
            return Built(binary, "", uncompiled(job.detail), job.source)
        built = self.prove(binary, harness_claims(Assembler(self.machine)))
        if not built.verdict.failed:
            self.harness.setdefault(RULERS, built.listing)
            built = self.prove(binary, experiment.benchmark.claims)
        return replace(built, source=job.source)

    def _job(self, experiment: Experiment) -> RecordedJob | None:
        """One name may have a source for each width of vector, and then only the very source will do."""
        namesakes = self._by_name[experiment.name, " ".join(job_arguments(experiment.run))]
        exact = [job for job in namesakes if job.source == experiment.source]
        return exact[-1] if exact else namesakes[0] if len(namesakes) == 1 else None
