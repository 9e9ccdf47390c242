"""Finds what each target of a build runs on: its machine, and the laboratory that measures it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.backends.cpu.host import describe_absent, describe_host, host_arch
from calib.core.checked_spec import Measure, Spec, Target
from calib.core.errors import BadInput, MissingTool
from calib.core.machine import Machine
from calib.core.progress import Progress
from calib.core.protocols.language import REPORTED
from calib.pipeline.cache import Cache
from calib.pipeline.cpu.laboratory import CpuLaboratory
from calib.pipeline.evaluate import Scope
from calib.pipeline.laboratory import Laboratory
from calib.pipeline.options import Options
from calib.pipeline.pack.question import needs_machine
from calib.pipeline.selection import select
from calib.pipeline.simulation import emits_config, is_simulated, simulated_place, simulator_of
from calib.toolchain.compiler import find_compiler


@contextmanager
def all_scopes(spec: Spec, options: Options, progress: Progress) -> Iterator[list[Scope]]:
    """All are made before any target is built, so that a refusal or a missing tool costs nothing."""
    if options.raw is None:
        chosen = _chosen(spec, select(spec, options.targets, options.only), options.out)
        targets = [target for target, _ in chosen]
        yield [
            Scope(target, {}, selected)
            if waits_for_files(target, targets, options) or is_sent(target, options)
            else scope_of(target, selected, options, progress)
            for target, selected in chosen
        ]
        return
    if not options.run:
        raise BadInput("--no-run and --from cannot be used together", "--from runs nothing either")
    from calib.pipeline.pack.recording import Recording
    from calib.pipeline.saved_fills import with_saved_fills

    spec = with_saved_fills(spec, options.targets)
    with TemporaryDirectory(prefix="calib-") as scratch:
        recording = Recording(spec, options.raw, Path(scratch))
        chosen = _chosen(spec, recording.selection(options.targets, options.only), options.out)
        yield [recording.scope(target, selected, progress) for target, selected in chosen]


def _chosen(
    spec: Spec, selection: Mapping[str, frozenset[str]], out: Path
) -> list[tuple[Target, frozenset[str]]]:
    chosen = [(target, selection[target.name]) for target in spec.targets if target.name in selection]
    for target, _ in chosen:
        if target.loaded_from and target.loaded_from.parent.resolve() == (out / target.name).resolve():
            raise BadInput(
                f"{target.position}: '{target.name}' would overwrite the file that it loads",
                "give it another name",
            )
    return chosen


def is_sent(target: Target, options: Options) -> bool:
    return target.is_remote and options.run and options.raw is None and needs_machine(target)


def waits_for_files(target: Target, targets: Sequence[Target], options: Options) -> bool:
    """Whether it simulates files that this build emits, and so must not read them until then."""
    if not (is_simulated(target) and options.run and options.raw is None):
        return False
    names = [each.name for each in targets]
    writer = next((each for each in targets if emits_config(each, target, options.out)), None)
    if writer is None or writer.name == target.name:
        return False
    if names.index(writer.name) > names.index(target.name):
        raise BadInput(
            f"{target.position}: '{target.name}' simulates files that '{writer.name}' would emit after it",
            f"write it below '{writer.name}', or build one at a time with --target",
        )
    simulator_of(target)  # a missing one is still found before anything is built
    return True


def scope_of(target: Target, selected: frozenset[str], options: Options, progress: Progress) -> Scope:
    folder = options.out / target.name
    measures = [each for each in target.definitions.values() if isinstance(each, Measure)]
    if not measures:
        return Scope(target, {}, selected)
    if is_simulated(target):
        simulated = _simulated(target, Cache(folder / ".cache"), options, progress)
        return Scope(target, {}, selected, options.force, simulated.machine, simulated)
    if target.kind == "cuda":
        from calib.pipeline.gpu.opening import open_laboratory

        on_card = open_laboratory(target, Cache(folder / ".cache"), progress, options.run)
        return Scope(target, {}, selected, options.force, on_card.machine, on_card)
    machine = _machine(target, options.run)
    if not target.is_remote and all(measure.method == REPORTED for measure in measures):
        return Scope(target, {}, selected, machine=machine)
    laboratory = CpuLaboratory(
        machine, find_compiler(machine.arch), Cache(folder / ".cache"), progress, options.run
    )
    return Scope(target, {}, selected, options.force, machine, laboratory)


def _simulated(target: Target, cache: Cache, options: Options, progress: Progress) -> Laboratory:
    place = simulated_place(target, cache, options.force, options.run)
    if target.kind == "cuda":
        from calib.pipeline.gpu.simulated import AccelsimPlace

        return AccelsimPlace(target, place.runner, cache, progress).laboratory(
            place.config, options.run, place.blind
        )
    from calib.pipeline.cpu.simulated import SimulatedCpu

    return SimulatedCpu(arch_of(target), place.runner, cache, progress).laboratory(
        place.config, options.run, place.blind
    )


def _machine(target: Target, run: bool) -> Machine:
    arch, core = arch_of(target), target.options.get("core")
    if arch == host_arch() and not target.is_remote:
        try:
            return describe_host(None if core is None else int(core))
        except BadInput as error:
            raise BadInput(f"{target.position}: {error.cause}", error.remedy) from error
    if run:
        raise MissingTool(
            f"{target.position}: '{target.name}' is {arch}, and this machine is {host_arch()}",
            "run a `calib pack` of it on such a machine, or prove its code here with --no-run",
        )
    return describe_absent(arch)


def arch_of(target: Target) -> str:
    if target.loaded:
        return target.loaded.target.arch
    return str(target.options.get("arch", host_arch() if target.kind == "cpu" else "unknown"))
