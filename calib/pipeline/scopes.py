"""Finds what each target of a build runs on: its machine, and the place that measures it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.core.checked_spec import Spec, Target
from calib.core.errors import BadInput
from calib.core.progress import Progress
from calib.core.protocols.measuring import measuring
from calib.core.protocols.place import Workspace
from calib.pipeline.cache import Cache, own_digest
from calib.pipeline.evaluate import Scope
from calib.pipeline.measuring import Measurer
from calib.pipeline.options import Options
from calib.pipeline.pack.question import needs_machine, timed_measures
from calib.pipeline.selection import select
from calib.pipeline.simulation import emits_config, is_simulated, require_simulator, simulated_place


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
    require_simulator(target)  # a missing one is still found before anything is built
    return True


def scope_of(target: Target, selected: frozenset[str], options: Options, progress: Progress) -> Scope:
    if not needs_machine(target):
        return Scope(target, {}, selected)
    if not (target.place or timed_measures(target)):  # reported figures need no compiler
        machine = measuring(target.kind).describe(target, options.run)
        return Scope(target, {}, selected, machine=machine, runs=options.run)
    workspace = workspace_of(target, options, progress)
    if is_simulated(target):
        place = simulated_place(target, workspace)
    else:
        place = measuring(target.kind).local_place(target, workspace)
    measurer = Measurer(target.kind, place, Cache(workspace))
    return Scope(target, {}, selected, options.force, measurer.machine, measurer, runs=options.run)


def workspace_of(target: Target, options: Options, progress: Progress) -> Workspace:
    cache, code = options.out / target.name / ".cache", own_digest(is_simulated(target))
    return Workspace(
        cache, progress, options.host, code, options.run, cache / "simulations", not options.force
    )
