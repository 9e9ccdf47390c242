"""The programs of one tuning, with their cycles on the hardware and in any gem5 system."""

from collections.abc import Mapping, Sequence

from calib.core.progress import Progress
from calib.places.local.process import RunFailed
from calib.places.simulated.runner import Runner, Script
from calib.tune.programs import Built, Run, in_gem5

SECONDS_A_PROGRAM = 3.0


class Workload:
    """`failures` has the last one of each program."""

    def __init__(
        self, programs: Sequence[Built], hardware: Mapping[str, Run], runner: Runner, progress: Progress
    ) -> None:
        self.programs, self.hardware = programs, hardware
        self.failures: dict[str, str] = {}
        self._runner, self._progress = runner, progress

    def cycles(
        self, script: Script, megahertz: float, what: str, held_out_too: bool = True
    ) -> dict[str, float]:
        """Of those that run, and print what they print on the hardware."""

        def simulate(program: Built) -> float | None:
            try:
                run = in_gem5(program, script, megahertz, self._runner)
                if run.output == self.hardware[program.name].output:
                    return round(run.cycles)
                self.failures[program.name] = "in gem5 it prints something other than on the hardware"
            except RunFailed as error:
                self.failures[program.name] = str(error)
            return None

        chosen = [each for each in self.programs if held_out_too or not each.held_out]
        self._progress.expect(SECONDS_A_PROGRAM * len(chosen))
        self._progress.say(f"simulating {len(chosen)} programs: {what}")
        found: dict[str, float] = {}
        for program, cycles in zip(chosen, self._runner.each(simulate, chosen), strict=True):
            self._progress.advance(SECONDS_A_PROGRAM)
            found |= {program.name: cycles} if cycles else {}
        return found
