"""Runs the library's probes in a simulator, on the files that a calibration and some steps emit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from calib import simulators
from calib.core.calibration import Calibration, Parameter
from calib.core.checked_spec import Measure, Target
from calib.core.errors import BadInput
from calib.core.files import write_together
from calib.core.progress import Progress
from calib.core.protocols.language import REPORTED
from calib.core.tuning import Step, value_of
from calib.pipeline.cache import Cache
from calib.pipeline.catalogue import read_spec
from calib.pipeline.cpu.simulated import SimulatedCpu, SimulatedCpuLaboratory
from calib.pipeline.evaluate import Scope, measure_all
from calib.pipeline.gpu.simulated import AccelsimPlace
from calib.pipeline.laboratory import Laboratory
from calib.places.simulated.runner import Runner, Script, runner_module
from calib.tune.knobs import table_of
from calib.tune.targets import in_units

SUITES = Path(__file__).with_name("suites")


@dataclass(frozen=True)
class Reading:
    """A probe's value, or the `reason` why it has none. A simulator that `failed` crashed or hung."""

    value: float | None
    reason: str = ""
    failed: bool = False


class Prober:
    """It writes only under `scratch`, and in the runner's cache."""

    def __init__(
        self, target: Target, calibration: Calibration, runner: Runner, scratch: Path, progress: Progress
    ) -> None:
        self.calibration, self.runner, self._scratch = calibration, runner, scratch
        self.emitter, arch = runner.simulator.name, calibration.target.arch
        self.table = table_of(self.emitter, arch)
        suite = read_spec(SUITES / f"{target.kind}.cal").targets[0]
        # The library's ranges and published values are for real chips, and an untuned simulator is not one.
        definitions = {
            name: replace(each, range=None, known=()) if isinstance(each, Measure) else each
            for name, each in suite.definitions.items()
        }
        options = {**target.options, **({} if arch == "unknown" else {"arch": arch})}
        self._suite = replace(
            suite,
            name=target.name,
            position=target.position,
            options=options,
            definitions=definitions,
            checks=(),
        )
        self.place: SimulatedCpu | AccelsimPlace
        if target.kind == "cpu":
            self.place = SimulatedCpu(arch, runner, Cache(scratch), progress)
            self._machine = self.place.describe(self.script(()))
            self.version = self._machine.device
        else:
            self.place = AccelsimPlace(self._suite, runner, Cache(scratch), progress)
            self.version = self.place.version

    def probes(self) -> list[str]:
        return [
            name
            for name, each in self._suite.definitions.items()
            if isinstance(each, Measure) and each.method != REPORTED
            if not any(fnmatchcase(name, pattern) for pattern in self.table.typed)
        ]

    def targets(self) -> dict[str, float]:
        """Each parameter that has both a value and a probe, in the probe's unit."""
        units = {name: self.unit(name) for name in self.probes() if value_of(self.calibration, name)}
        return in_units(self.emitter, self.calibration, units)

    def unit(self, probe: str) -> str:
        return self._suite.definitions[probe].unit

    def emitted(self, steps: Sequence[Step]) -> simulators.Emitted:
        return simulators.emit(self.emitter, self.calibration, {}, {}, steps)

    def script(self, steps: Sequence[Step]) -> Script:
        return Script(self.emitted(steps).files[runner_module(self.emitter).SCRIPT].encode())

    def read(self, steps: Sequence[Step], probes: Collection[str]) -> dict[str, Reading]:
        try:
            laboratory = self._laboratory(steps)
        except BadInput as error:
            return dict.fromkeys(probes, Reading(None, error.cause))
        evaluation = measure_all(
            Scope(self._suite, {}, frozenset(probes), False, laboratory.machine, laboratory)
        )
        crashed = {name for name, result in evaluation.results.items() if result.unfinished}
        return {name: _reading(evaluation.parameters[name], name in crashed) for name in probes}

    def _laboratory(self, steps: Sequence[Step]) -> Laboratory:
        if isinstance(
            self.place, SimulatedCpu
        ):  # no step changes a size, so the system is described only once
            return SimulatedCpuLaboratory(self.place, self._machine, self.script(steps), run=True)
        folder = self._scratch / "config"
        write_together({folder / name: text for name, text in self.emitted(steps).files.items()})
        return self.place.laboratory(folder)


def _reading(parameter: Parameter, crashed: bool) -> Reading:
    return Reading(parameter.value, parameter.reason, crashed)
