"""A whole build: for each target, measure, compare, emit and publish."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from calib import emit
from calib.agent.model import chosen_model
from calib.build.cache import Cache, digest
from calib.build.compare import compared
from calib.build.cpu.laboratory import CpuLaboratory
from calib.build.evaluate import Evaluation, Parameters, Scope
from calib.build.filling import Account, Filler
from calib.build.laboratory import Laboratory
from calib.build.outcome import Outcome
from calib.build.pack.question import needs_machine
from calib.build.progress import Progress
from calib.build.provenance import provenance
from calib.build.publish import earlier_calibration, evidence_beside, publish
from calib.build.remote.budget import Reach
from calib.build.remote.stage import RemoteStage
from calib.build.selection import select, targets_read
from calib.build.simulation import emits_config, is_simulated, simulated_place, simulator_of
from calib.build.tuned import emit_tuned, standing_tuning
from calib.core.calibration import Calibration, CheckResult, Gap, TargetIdentity
from calib.core.errors import BadInput, CalibError, MissingTool
from calib.core.machine import Machine
from calib.core.tuning import Tuning
from calib.methods import REPORTED
from calib.runners.host import describe_absent, describe_host, host_arch
from calib.spec import FormulaError, Measure, Spec, Target
from calib.toolchain.compiler import find_compiler


@dataclass(frozen=True)
class Options:
    """`again` names, for each target, the measures to take afresh with the patience of required ones."""

    out: Path = Path("outputs")
    targets: Sequence[str] = ()
    only: Sequence[str] = ()
    run: bool = True
    force: bool = False
    strict: bool = False
    raw: Path | None = None
    again: Mapping[str, frozenset[str]] = field(default_factory=dict)
    model: str = ""
    may_ask: bool = True
    reach: Reach = field(default_factory=Reach)


def build(spec: Spec, options: Options, progress: Progress) -> Iterator[Outcome]:
    """Raises TargetsLost at the very end, if any remote target gave no results."""
    built: dict[str, Parameters] = {}
    model = chosen_model(options.model or spec.agent.model) if options.may_ask else ""
    with _scopes(spec, options, progress) as scopes, locked(options.out, progress):
        targets, read = [scope.target for scope in scopes], targets_read(spec.targets)

        def finish(scope: Scope) -> Outcome:
            again = options.again.get(scope.target.name, frozenset())
            laboratory, recorded = scope.laboratory, bool(scope.recorded)
            filler = Filler(spec, scope.target, laboratory, model, recorded) if laboratory else None
            outcome = _build_target(spec, replace(scope, others=built, again=again, filler=filler), options)
            if scope.target.name in read:
                built[scope.target.name] = outcome.calibration.parameters
            return outcome

        # Remote jobs come first: following them would disturb this machine's own measurements.
        sent = [each for each in scopes if _is_sent(each.target, options)]
        remote = RemoteStage(spec, sent, options.out, progress, finish)
        yield from remote.gather(options.force, options.reach)
        for made in scopes:
            try:
                if _is_sent(made.target, options):
                    yield from remote.conclude(made.target)
                elif _waits(made.target, targets, options):
                    yield finish(_scope(made.target, made.selected, options, progress))
                else:
                    yield finish(made)
            except CalibError as error:
                remote.lose(made.target, error)
        remote.require_all()


def _is_sent(target: Target, options: Options) -> bool:
    return target.is_remote and options.run and options.raw is None and needs_machine(target)


def require_fills(unfilled: Sequence[str]) -> None:
    """Called last, so that a missing fill costs no other parameter and no other target."""
    if unfilled:
        raise MissingTool("\nerror: ".join(unfilled))


@contextmanager
def _scopes(spec: Spec, options: Options, progress: Progress) -> Iterator[list[Scope]]:
    """All are made before any target is built, so that a refusal or a missing tool costs nothing."""
    if options.raw is None:
        chosen = _chosen(spec, select(spec, options.targets, options.only), options.out)
        targets = [target for target, _ in chosen]
        yield [
            Scope(target, {}, selected)
            if _waits(target, targets, options) or _is_sent(target, options)
            else _scope(target, selected, options, progress)
            for target, selected in chosen
        ]
        return
    if not options.run:
        raise BadInput("--no-run and --from cannot be used together", "--from runs nothing either")
    from calib.build.pack.recording import Recording
    from calib.build.saved_fills import with_saved_fills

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


def _waits(target: Target, targets: Sequence[Target], options: Options) -> bool:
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


def _scope(target: Target, selected: frozenset[str], options: Options, progress: Progress) -> Scope:
    folder = options.out / target.name
    measures = [each for each in target.definitions.values() if isinstance(each, Measure)]
    if not measures:
        return Scope(target, {}, selected)
    if is_simulated(target):
        simulated = _simulated(target, Cache(folder / ".cache"), options, progress)
        return Scope(target, {}, selected, options.force, simulated.machine, simulated)
    if target.kind == "cuda":
        from calib.build.gpu.opening import open_laboratory

        on_card = open_laboratory(target, Cache(folder / ".cache"), progress, options.run)
        return Scope(target, {}, selected, options.force, on_card.machine, on_card)
    machine = _machine(target, options.run)
    if not target.is_remote and all(measure.method == REPORTED.name for measure in measures):
        return Scope(target, {}, selected, machine=machine)
    laboratory = CpuLaboratory(
        machine, find_compiler(machine.arch), Cache(folder / ".cache"), progress, options.run
    )
    return Scope(target, {}, selected, options.force, machine, laboratory)


def _simulated(target: Target, cache: Cache, options: Options, progress: Progress) -> Laboratory:
    place = simulated_place(target, cache, options.force, options.run)
    if target.kind == "cuda":
        from calib.build.gpu.simulated import AccelsimPlace

        return AccelsimPlace(target, place.runner, cache, progress).laboratory(
            place.config, options.run, place.blind
        )
    from calib.build.cpu.simulated import Gem5Place

    return Gem5Place(_arch(target), place.runner, cache, progress).laboratory(
        place.config, options.run, place.blind
    )


def _machine(target: Target, run: bool) -> Machine:
    arch, core = _arch(target), target.options.get("core")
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


def _arch(target: Target) -> str:
    if target.loaded:
        return target.loaded.target.arch
    return str(target.options.get("arch", host_arch() if target.kind == "cpu" else "unknown"))


@contextmanager
def locked(out: Path, progress: Progress) -> Iterator[None]:
    """One build at a time in a folder: a second would disturb the first one's timings and files."""
    from filelock import FileLock, Timeout

    try:
        out.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise BadInput(
            f"cannot use {out} as the output folder: {error.strerror}", "choose another with --out"
        ) from error
    lock = FileLock(out / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        progress.say(f"waiting for another build in {out}")
        lock.acquire(poll_interval=0.5)
    try:
        yield
    finally:
        lock.release()


def _build_target(spec: Spec, scope: Scope, options: Options) -> Outcome:
    target, laboratory = scope.target, scope.laboratory
    folder = options.out / target.name
    earlier = earlier_calibration(folder)
    evaluation, checks = compared(measure_all(scope))
    if not scope.recorded:
        _refuse_to_lose_values(evaluation, earlier, folder)
    identity = TargetIdentity(
        target.name, target.kind, scope.machine.arch if scope.machine else _arch(target)
    )
    inherited = target.loaded.checks if target.loaded else ()
    calibration = Calibration(
        identity, provenance(spec, evaluation, earlier), evaluation.parameters, inherited + checks
    )

    tuning, untuned = standing_tuning(target, folder, calibration) if options.run else (None, [])
    output, refusal = _emit_all(calibration, evaluation, tuning) if options.run else (emit.Emitted({}), None)
    files, warnings = {**output.files}, (*output.warnings, *untuned)
    # With the digest, another tuning makes another calibration, and so a new report.
    tuned = {"tuning": f"{tuning.date}, on {tuning.simulator} ({digest(tuning)[:8]})"} if tuning else {}
    cited = {key: value for key, value in calibration.provenance.items() if key != "tuning"} | tuned
    emitted = tuple(folder / path for path in files)
    calibration = replace(
        calibration, provenance=cited, warnings=(*spec.warnings, *warnings), guide=output.guide
    )
    if target.loaded and target.loaded_from:
        files |= evidence_beside(calibration, target.loaded_from.parent)
    if laboratory:
        digests = {
            path: name for result in evaluation.results.values() for path, name in result.files.items()
        }
        files |= {path: laboratory.cache.evidence(name) for path, name in digests.items()}
    notices = publish(folder, calibration, files, earlier, tuning)
    if laboratory and laboratory.worked and not scope.recorded:
        laboratory.cache.forget_unfinished()
        laboratory.cache.drop_unused_evidence()
    if refusal:
        raise refusal

    account = scope.filler.account if scope.filler else Account()
    own = {name: calibration.parameters[name] for name in target.definitions if name in scope.selected}
    unfilled = {
        name: why for name, why in account.unfilled.items() if options.strict or not own[name].optional
    }
    faults = _faults(target, {name: own[name] for name in own if name not in unfilled}, checks, options.run)
    failures = tuple(text for text, optional in faults if options.strict or not optional)
    tolerated = [f"{text} (optional)" for text, optional in faults if optional and not options.strict]
    chosen = [
        f"{name} times `{held.fill.instruction}`, which {held.fill.author} chose: it has no `expect code`"
        for name, held in own.items()
        if held.fill and held.fill.chosen_by_author and not held.fill.fault and held.fill.instruction
    ]
    notices += account.notices
    return Outcome(
        calibration,
        folder,
        emitted,
        failures,
        (*warnings, *tolerated, *chosen, *notices),
        tuple(notices),
        account.spent,
        tuple(f"{target.definitions[name].position}: {name}: {why}" for name, why in unfilled.items()),
    )


def _faults(
    target: Target, own: Parameters, checks: Sequence[CheckResult], ran: bool
) -> list[tuple[str, bool]]:
    """Each with whether it is optional."""
    faults = [
        (f"{name} was rejected", held.optional) for name, held in own.items() if held.status == "rejected"
    ]
    faults += [(f"`{check.text}` failed", check.optional) for check in checks if check.outcome.failed]
    return faults + [
        (f"{name} was not run: {held.reason}", held.optional)
        for name, held in own.items()
        if held.status == "not_run" and ran and isinstance(target.definitions[name], Measure)
    ]


def _refuse_to_lose_values(evaluation: Evaluation, earlier: Calibration | None, folder: Path) -> None:
    """A crash or a hang says nothing about the machine, so it may not replace a value that is there."""
    for name, result in evaluation.results.items():
        before = earlier.parameters.get(name) if earlier else None
        if result.unfinished and before and before.status in ("measured", "simulated"):
            raise CalibError(
                f"{name}: {result.parameter.reason}; the earlier results in {folder} are kept",
                "build again to go on; if it keeps happening, build into another folder with --out",
            )


def measure_all(scope: Scope) -> Evaluation:
    if scope.laboratory and scope.force:
        scope.laboratory.cache.forget_unfinished()
    while True:
        standard = scope.laboratory.standard if scope.laboratory else 0
        evaluation = Evaluation(scope)
        if scope.laboratory and evaluation.tasks:
            waiting = len(evaluation.pending) - len(evaluation.tasks)
            (scope.filler or scope.laboratory).try_each(evaluation.tasks, waiting)
        elif not scope.laboratory or scope.laboratory.standard == standard:
            return evaluation


def _emit_all(
    calibration: Calibration, evaluation: Evaluation, tuning: Tuning | None
) -> tuple[emit.Emitted, CalibError | None]:
    """A refused `emit` is returned, so that the measurements can be published before it is raised."""
    files: dict[str, str] = {}
    warnings: list[str] = []
    guide: list[Gap] = []
    refusal: CalibError | None = None
    for line in evaluation.scope.target.emits:
        try:
            what_ifs = {name: formula.evaluate(evaluation.lookup) for name, formula in line.what_ifs.items()}
            emit_with = partial(emit.emit, line.emitter, calibration, what_ifs, line.options)
            emitted = emit_tuned(emit_with, tuning.steps_with_caveats()) if tuning else emit_with(())
        except (BadInput, FormulaError) as error:
            refusal = refusal or type(error)(
                f"{line.position}: cannot emit {line.folder}: {error.cause}", error.remedy
            )
            continue
        files |= {f"{line.folder}/{name}": text for name, text in emitted.files.items()}
        warnings += [f"{line.folder}: {text.removeprefix(line.emitter + ': ')}" for text in emitted.warnings]
        guide += [gap for gap in emitted.guide if gap not in guide]
    return emit.Emitted(files, tuple(warnings), tuple(guide)), refusal
