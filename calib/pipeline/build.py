"""A whole build: the order in which its targets are built."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from calib.agent.model import chosen_model
from calib.core.checked_spec import Spec
from calib.core.errors import CalibError, MissingTool
from calib.core.progress import Progress
from calib.pipeline.evaluate import Parameters, Scope
from calib.pipeline.filling import Filler
from calib.pipeline.lock import locked
from calib.pipeline.options import Options
from calib.pipeline.outcome import Outcome
from calib.pipeline.remote.stage import RemoteStage
from calib.pipeline.scopes import all_scopes, is_sent, scope_of, waits_for_files
from calib.pipeline.selection import targets_read
from calib.pipeline.target import build_target


def build(spec: Spec, options: Options, progress: Progress) -> Iterator[Outcome]:
    """Raises TargetsLost at the very end, if any remote target gave no results."""
    built: dict[str, Parameters] = {}
    model = chosen_model(options.model or spec.agent.model) if options.may_ask else ""
    with all_scopes(spec, options, progress) as scopes, locked(options.out, progress):
        targets, read = [scope.target for scope in scopes], targets_read(spec.targets)

        def finish(scope: Scope) -> Outcome:
            again = options.again.get(scope.target.name, frozenset())
            measurer, recorded = scope.measurer, bool(scope.recorded)
            filler = Filler(spec, scope.target, measurer, model, recorded) if measurer else None
            outcome = build_target(spec, replace(scope, others=built, again=again, filler=filler), options)
            if scope.target.name in read:
                built[scope.target.name] = outcome.calibration.parameters
            return outcome

        # Remote jobs come first: following them would disturb this machine's own measurements.
        sent = [each for each in scopes if is_sent(each.target, options)]
        remote = RemoteStage(spec, sent, options.out, progress, finish)
        yield from remote.gather(options.force, options.limits)
        for made in scopes:
            try:
                if is_sent(made.target, options):
                    yield from remote.conclude(made.target)
                elif waits_for_files(made.target, targets, options):
                    yield finish(scope_of(made.target, made.selected, options, progress))
                else:
                    yield finish(made)
            except CalibError as error:
                remote.lose(made.target, error)
        remote.require_all()


def require_fills(unfilled: Sequence[str]) -> None:
    """Called last, so that a missing fill costs no other parameter and no other target."""
    if unfilled:
        raise MissingTool("\nerror: ".join(unfilled))
