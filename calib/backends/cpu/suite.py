"""A CPU's benchmarks: how each is planned, proved and judged, wherever it runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from calib.backends.cpu.binaries import Binaries
from calib.backends.cpu.methods import timed_methods
from calib.core.calibration import Attempt
from calib.core.checked_spec import Measure
from calib.core.fill import FILL
from calib.core.machine import Machine
from calib.core.method import Experiment, Request
from calib.core.samples import parse_visit
from calib.core.trial import Arguments, Code, Conditions, Samples, Trial
from calib.core.verdict import Verdict
from calib.isas.tables import architecture
from calib.toolchain.compiler import Compiler
from calib.validate.attempt import judge_run
from calib.validate.code import check_expected_opcode
from calib.validate.counters import counted_metrics, events_for
from calib.validate.neighbour import QuietRate
from calib.validate.simulated import judge_simulation


def planned(measure: Measure, request: Request) -> Experiment:
    """Raises what the method raises."""
    experiment = timed_methods()[measure.method].plan(request)
    run = replace(experiment.run, events=events_for(measure.counters), confined=FILL in request.arguments)
    return replace(experiment, run=run)


def samples_of(lines: Sequence[str], failure: str = "", seconds: float = 0) -> Samples:
    crash = Verdict.fail(failure, "run it by itself, with the command in its source's header")
    return Samples("".join(f"{line}\n" for line in lines), crash if failure else None, seconds=seconds)


class CpuSuite:
    """`binaries` is called only when there is something to prove, since it compiles the harness."""

    def __init__(self, machine: Machine, compiler: Compiler, binaries: Callable[[], Binaries]) -> None:
        self.machine, self.table, self.binaries = machine, machine.arch, binaries
        self.tools: object = compiler
        self.quiet, self._compiler = QuietRate(machine), compiler.version

    def plan(self, measure: Measure, arguments: Arguments, variant: int) -> Experiment:
        return planned(measure, Request(arguments, self.machine, variant))

    def variants(self, measure: Measure) -> int:
        return timed_methods()[measure.method].variants

    def prove(self, trials: Sequence[Trial[Experiment]]) -> Sequence[Code]:
        binaries, codes = self.binaries(), []
        for trial, built in zip(trials, binaries.of([each.experiment for each in trials]), strict=True):
            benchmark = trial.experiment.benchmark
            verdict = check_expected_opcode(trial.measure.code, benchmark.claims[0]) or built.verdict
            codes.append(Code(verdict, f"{benchmark.name}.c", built.source, built.listing, binaries.harness))
        return codes

    def judge(self, trial: Trial[Experiment], code: Verdict, samples: Samples) -> tuple[Attempt, Conditions]:
        visits = [parse_visit(line) for line in samples.text.splitlines()]
        if self.machine.simulator:
            attempt, rate = judge_simulation(trial, code, visits[0])
        else:
            attempt, rate = judge_run(trial, code, visits, self.quiet)
        return attempt, Conditions(
            trial.experiment.between,
            self.quiet.rate,
            rate,
            counted_metrics(visits),
            counted_cycles=any(not visit.no_pmu for visit in visits),
            huge_pages=any(visit.huge_bytes for visit in visits),
        )

    def stands(self, conditions: Conditions) -> bool:
        """Not if the probe has since run much faster, which shows that the core was shared."""
        self.quiet.raise_to(conditions.probe_rate)
        least = (1 - architecture(self.machine.arch).probe_slack) * self.quiet.rate
        return not 0 < conditions.probe_rate < least

    def provenance(self, ran: Sequence[Conditions]) -> Mapping[str, Any]:
        tools = {"compiler": self._compiler}
        if not ran:
            return tools
        if self.machine.simulator:
            return {
                **tools,
                "simulator": self.machine.device,
                "cycle_source": "the simulator",
                "kernel": None,
            }
        page = "huge_page_size" if any(each.huge_pages for each in ran) else "page_size"
        return {
            **tools,
            "page_size": self.machine.facts.get(page),
            "cycle_source": "PMU"
            if any(each.counted_cycles for each in ran)
            else "a chain of dependent adds",
            "probe_rate": max(each.probe_rate for each in ran),
        }
