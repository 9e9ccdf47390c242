"""What packing asks of each kind of target."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calib.build.cache import Cache, digest
from calib.build.cpu import bundle
from calib.build.cpu.recorded import RecordedLaboratory
from calib.build.laboratory import Laboratory
from calib.build.pack.grid import GridPoint
from calib.build.pack.question import Arguments
from calib.build.progress import Progress
from calib.spec import Measure, Target

Requests = Sequence[tuple[Measure, Arguments]]
EVERY_MEASURE = "the kernels"


@dataclass(frozen=True)
class Replay:
    """`has_run` says whether the laboratory can answer a measure at those very arguments."""

    laboratory: Laboratory
    has_run: Callable[[Measure, Arguments], bool]


def target_files(target: Target, arch: str, points: Sequence[tuple[Measure, GridPoint]]) -> dict[str, str]:
    if target.kind == "cpu":
        return bundle.bundle_files(target, arch, points)
    from calib.build.gpu.packing import bundle_files

    return bundle_files(target, [(measure, point.arguments) for measure, point in points])


def benchmark_digests(
    target: Target, arch: str, requests: Requests, files: Mapping[str, str] | None = None
) -> dict[str, str]:
    """They differ when another calib would have packed other code. `files` saves making them again."""
    if target.kind == "cpu":
        return bundle.benchmark_digests(arch, requests)
    named = replace(target, options={"arch": arch, **target.options})  # so that no card is looked for
    files = files or target_files(named, arch, [(each, GridPoint(at, {})) for each, at in requests])
    return {EVERY_MEASURE: digest(sorted(item for item in files.items() if item[0] != "Makefile"))}


def replay(target: Target, raw: Path, requests: Requests, cache: Cache, progress: Progress) -> Replay:
    if target.kind == "cpu":
        laboratory = RecordedLaboratory(raw, cache, progress)
        return Replay(laboratory, laboratory.has_run)
    from calib.build.gpu.packing import recorded_laboratory

    packed = {(measure.name, *sorted(arguments.items())) for measure, arguments in requests}
    return Replay(
        recorded_laboratory(target, raw, requests, cache, progress),
        lambda measure, arguments: (measure.name, *sorted(arguments.items())) in packed,
    )
