"""What packing asks of each kind of target."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from calib.build.cache import Cache
from calib.build.cpu import bundle
from calib.build.laboratory import Laboratory
from calib.build.pack.contents import HARNESS, Contents
from calib.build.pack.cpu_replay import CpuReplay
from calib.build.pack.grid import GridPoint
from calib.build.pack.manifest import PackedTarget
from calib.build.pack.question import Arguments
from calib.build.progress import Progress
from calib.spec import Measure, Target

Requests = Sequence[tuple[Measure, Arguments]]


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
    from calib.build.pack.gpu_replay import GpuReplay

    asked = {(measure.name, *sorted(arguments.items())) for measure, arguments in requests}
    return Replay(
        GpuReplay(target, raw, contents, cache, progress),
        lambda measure, arguments: (measure.name, *sorted(arguments.items())) in asked,
    )
