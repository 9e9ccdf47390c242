"""What packing asks of each kind of target."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from calib.backends.cpu.pack import bundle
from calib.core.checked_spec import Measure, Target
from calib.core.progress import Progress
from calib.pipeline.cache import Cache
from calib.pipeline.laboratory import Laboratory
from calib.pipeline.pack.contents import HARNESS, Contents
from calib.pipeline.pack.cpu_replay import CpuReplay
from calib.pipeline.pack.grid import GridPoint
from calib.pipeline.pack.manifest import PackedTarget
from calib.pipeline.pack.question import Arguments

Requests = Sequence[tuple[Measure, Arguments]]


@dataclass(frozen=True)
class Replay:
    """`has_run` says whether the laboratory can answer a measure at those very arguments."""

    laboratory: Laboratory
    has_run: Callable[[Measure, Arguments], bool]


def target_files(target: Target, arch: str, points: Sequence[tuple[Measure, GridPoint]]) -> dict[str, str]:
    if target.kind == "cpu":
        return bundle.bundle_files(target, arch, points)
    from calib.pipeline.gpu.packing import bundle_files

    return bundle_files(target, [(measure, point.arguments) for measure, point in points])


def texts_to_keep(target: Target, files: Mapping[str, str]) -> dict[str, str]:
    """Those that the conclusion needs. A CPU's run copies the source of each benchmark that it picks."""
    if target.kind != "cpu":
        return {path: text for path, text in files.items() if path != "Makefile"}
    named = ((path.removeprefix("benchmarks/"), text) for path, text in files.items())
    return {path: text for path, text in named if path.startswith(HARNESS)}


def replay(
    target: Target,
    packed: PackedTarget,
    raw: Path,
    contents: Contents,
    requests: Requests,
    cache: Cache,
    progress: Progress,
) -> Replay:
    if target.kind == "cpu":
        laboratory = CpuReplay(raw, contents, packed.files.values(), cache, progress)
        return Replay(laboratory, laboratory.has_run)
    from calib.pipeline.pack.gpu_replay import GpuReplay

    asked = {(measure.name, *sorted(arguments.items())) for measure, arguments in requests}
    return Replay(
        GpuReplay(target, raw, contents, cache, progress),
        lambda measure, arguments: (measure.name, *sorted(arguments.items())) in asked,
    )
