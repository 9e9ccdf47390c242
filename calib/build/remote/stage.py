"""The pipeline's side of remote targets. A build that has none imports nothing more."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from calib.build.evaluate import Scope
from calib.build.outcome import Outcome
from calib.build.progress import Progress
from calib.build.remote.budget import Reach
from calib.core.errors import CalibError
from calib.report.terminal import visible
from calib.spec import Spec, Target


class TargetsLost(CalibError):
    """Every other target has been built by now. The exit status is the highest of the causes'."""

    def __init__(self, lost: Sequence[tuple[Target, CalibError]]) -> None:
        self.names = [target.name for target, _ in lost]
        self.exit_status = max(error.exit_status for _, error in lost)
        self._each = [
            CalibError(
                f"{target.position}: '{target.name}' has no new results: {_own_words(target, error)}",
                visible(error.remedy),
            )
            for target, error in lost
        ]
        super().__init__("\n".join(each.cause for each in self._each))

    def render(self) -> str:
        return "\n".join(each.render() for each in self._each)


class RemoteStage:
    def __init__(self, spec: Spec, scopes: Sequence[Scope], out: Path, progress: Progress) -> None:
        self._progress, self._fleet = progress, None
        if scopes:
            from calib.build.remote.fleet import Fleet

            self._fleet = Fleet(spec, [(scope.target, scope.selected) for scope in scopes], out, progress)

    def gather(self, force: bool, reach: Reach) -> None:
        if self._fleet:
            self._fleet.gather(force, reach)

    def conclude(self, target: Target, finish: Callable[[Scope], Outcome]) -> Iterator[Outcome]:
        """Nothing, if the target is lost."""
        assert self._fleet
        errand = self._fleet.errands[target.name]
        if errand.failure:
            return
        try:
            with TemporaryDirectory(prefix="calib-") as scratch:
                outcome = finish(errand.scope(Path(scratch), self._progress))
        except CalibError as error:
            errand.fail(error)
        else:
            yield replace(outcome, warnings=(*errand.warnings, *outcome.warnings))

    def require_all(self) -> None:
        errands = self._fleet.errands.values() if self._fleet else ()
        for errand in errands:
            for warning in errand.warnings if errand.failure else ():
                self._progress.announce(f"warning: {visible(warning)}")
        if lost := [(each.target, each.failure) for each in errands if each.failure]:
            raise TargetsLost(lost)


def _own_words(target: Target, error: CalibError) -> str:
    """The far side may have written some of it."""
    return visible(error.cause.removeprefix(f"{target.position}: "))
