"""The whole of `calib clone`, which sees only the profile."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.backends.cpu.host import describe_host
from calib.clone import prefetching, proposals
from calib.clone.assumed import assumed_causes
from calib.clone.caveats import caveats
from calib.clone.figures import known_figures
from calib.clone.finished import Clone
from calib.clone.matches import HEADLINES
from calib.clone.profilers.cachegrind import geometry_of
from calib.clone.runner import Runner
from calib.clone.search import Search
from calib.clone.synthesis.program import ROUND, Program
from calib.clone.synthesis.synthesis import Synthesis
from calib.core.errors import BadInput, MissingTool
from calib.core.profile import MIX, Effect, Profile
from calib.core.progress import Progress
from calib.places.simulated.runner import find_simulator

WINDOW = prefetching.Window(2 * ROUND, ROUND)


def clone(profile: Profile, model: str, progress: Progress, timing_s: float = 2) -> Clone:
    wanted, machine, lines = known_figures(profile), describe_host(), []
    if not wanted.keys() & {*HEADLINES, *MIX}:
        raise BadInput("the profile has no IPC, misses or mix, and those are what a clone matches")

    def log(line: str) -> None:
        lines.append(line)
        progress.announce(line)

    geometry = (profile.cachegrind and profile.cachegrind.geometry) or geometry_of(machine)
    with TemporaryDirectory(prefix="calib-") as scratch:
        runner = Runner(Path(scratch), machine, geometry, timing_s)
        progress.say("building it from the causes")
        causes = profile.causes or assumed_causes(profile, geometry)
        counted = [] if profile.causes else [x.geometry for x in profile.sensitivities.caches if x.geometry]
        search = Search(Synthesis(causes, geometry, wanted.get("ipc", 1), counted), runner, wanted, log)
        search.draft()
        progress.say("finishing it")
        best = search.finish()
        if model and best.gaps():
            best = proposals.with_kernel(model, search, runner, best, log, progress.announce)
        progress.say("measuring the finished clone")
        got = replace(
            runner.profile(best.program, wanted.get("ipc", 0)), arch=machine.arch, device=machine.device
        )
        if profile.sensitivities.prefetcher:
            got = replace(
                got,
                sensitivities=replace(got.sensitivities, prefetcher=_effect(runner, best.program, progress)),
            )
        makefile = runner.makefile()
    return Clone(
        best.program.source(), makefile, best.program.parts, profile, got, lines, [*caveats(profile, got)]
    )


def _effect(runner: Runner, program: Program, progress: Progress) -> Effect | None:
    try:
        find_simulator("gem5")
        clone = runner.built(program, WINDOW.skipped + 2 * WINDOW.measured)
        return Effect(prefetching.gain_in_gem5(clone, WINDOW, together=True), prefetching.SOURCE)
    except (MissingTool, prefetching.NotSimulated) as why:
        progress.announce(why.cause)  # which may name paths, and so is no note
        return None
