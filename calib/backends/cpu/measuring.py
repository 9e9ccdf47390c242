"""Measures a CPU of this machine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from calib.backends.cpu.binaries import LocalBinaries
from calib.backends.cpu.host import describe_absent, describe_host, host_arch
from calib.backends.cpu.sampling import BenchmarkJob, Sampler, visit_seconds
from calib.backends.cpu.suite import CpuSuite, samples_of
from calib.core.checked_spec import Target
from calib.core.digest import digest
from calib.core.errors import BadInput, MissingTool
from calib.core.machine import Machine
from calib.core.method import Experiment
from calib.core.protocols.place import Place, Workspace
from calib.core.trial import NotRun, Samples, Trial
from calib.places.local.confinement import sandbox
from calib.places.local.memory import memory_budget
from calib.places.local.place import LocalPlace
from calib.report.wording import counted
from calib.toolchain.compiler import find_compiler

MORE_VISITS = 6  # for each try that has failed


def describe(target: Target, runs: bool) -> Machine:
    arch, core = str(target.options.get("arch", host_arch())), target.options.get("core")
    if arch == host_arch() and not target.is_remote:
        try:
            return describe_host(None if core is None else int(core))
        except BadInput as error:
            raise BadInput(f"{target.position}: {error.cause}", error.remedy) from error
    if runs:
        raise MissingTool(
            f"{target.position}: '{target.name}' is {arch}, and this machine is {host_arch()}",
            "run a `calib pack` of it on such a machine, or prove its code here with --no-run",
        )
    return describe_absent(arch)


def local_place(target: Target, workspace: Workspace) -> Place[Experiment]:
    return LocalCpu(describe(target, workspace.runs), workspace)


def cited(machine: Machine) -> Mapping[str, Any]:
    return {"core": machine.core}


class LocalCpu(LocalPlace[Experiment]):
    def __init__(self, machine: Machine, workspace: Workspace) -> None:
        compiler = find_compiler(machine.arch)
        self._binaries = cache(partial(LocalBinaries, workspace.binaries, machine, compiler))
        suite = CpuSuite(machine, compiler, self._binaries)
        super().__init__(suite, workspace)
        self._sampler = Sampler(machine.core, suite.quiet, workspace)
        self._jobs: dict[str, BenchmarkJob] = {}
        self._retry_s, self._paid_for = 0.0, set[str]()

    def admit(self, trial: Trial[Experiment]) -> Trial[Experiment]:
        plan, failed, runs = trial.experiment.run, len(trial.earlier), self.workspace.runs
        if runs and (needed := plan.total_memory_bytes) and needed > (budget := memory_budget()):
            raise NotRun(
                f"it needs {needed >> 20:,} MiB, and a quarter of the free memory is {budget >> 20:,} MiB",
                "free some memory",
            )
        samples = plan.samples + plan.samples * failed // 2
        plan = replace(plan, visits=plan.visits + MORE_VISITS * failed, samples=samples)
        how = f"{plan.visits} visits of {plan.samples} samples or more"
        if runs and plan.confined:
            how += ", under bubblewrap" if sandbox(self.workspace.binaries) else ", with no sandbox"
        return replace(trial, experiment=replace(trial.experiment, run=plan), how=how)

    def seconds_for(self, trials: Sequence[Trial[Experiment]]) -> float:
        plans = {self._key(trial): trial.experiment.run for trial in trials}
        return sum(plan.visits * visit_seconds(plan) for plan in plans.values())

    def run(self, trials: Sequence[Trial[Experiment]]) -> Sequence[Samples]:
        jobs = self._jobs = {}
        for trial in trials:
            key, binary = self._key(trial), self._binaries().built[trial.experiment.name].binary
            job = self._sampler.job(key, trial.experiment, binary, needed=False, is_retry=bool(trial.earlier))
            jobs.setdefault(key, job).needed |= trial.needed
        core = self.suite.machine.core
        self.workspace.progress.say(f"measuring {counted(len(trials), 'parameter')} on core {core}")
        self._sampler.run(list(jobs.values()), patient=any(each.earlier and each.needed for each in trials))
        self._retry_s, self._paid_for = self._sampler.extra_s, set()
        ran = (jobs[self._key(trial)] for trial in trials)
        return [samples_of(job.outputs, job.failure, job.seconds_a_visit) for job in ran]

    def bar_to_retry(self, trial: Trial[Experiment], following: Experiment) -> str:
        """On a busy machine, trying every optional measurement again would double the build's length."""
        job = self._jobs.get(self._key(trial))
        if job is None or trial.needed or job.key in self._paid_for:
            return ""
        cost_s = 2 * MORE_VISITS * job.seconds_a_visit
        if cost_s > self._retry_s:
            return "there was no time for another try"
        self._retry_s -= cost_s
        self._paid_for.add(job.key)
        return ""

    def _key(self, trial: Trial[Experiment]) -> str:
        """A variant that only asks for more samples keeps its key, and so adds to the visits made before."""
        plan = replace(trial.experiment.run, visits=0, samples=0)
        return digest(self.identity, trial.experiment.name, plan)
