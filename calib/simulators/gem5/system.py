"""From a calibration to the settings of a whole system, each with its origin."""

from collections.abc import Mapping, Sequence

from calib.core.calibration import Calibration
from calib.core.errors import BadInput
from calib.core.tuning import Step
from calib.simulators.emitted import Emitted
from calib.simulators.gem5 import caches, core, memory, rules, tables
from calib.simulators.gem5.options import raw_settings, rest_of_new_units
from calib.simulators.gem5.script import render
from calib.simulators.gem5.settings import System
from calib.simulators.inputs import Inputs
from calib.simulators.settings import Setting, Value
from calib.simulators.tuned import tuned_settings


def emit(
    calibration: Calibration,
    what_ifs: Mapping[str, float],
    options: Mapping[str, Value],
    steps: Sequence[Step] = (),
) -> Emitted:
    system = configure(calibration, what_ifs, options, steps)
    settings = {name: str(setting.value) for name, setting in system.settings.items()}
    return Emitted({"system.py": render(system)}, system.warnings, settings=settings)


def configure(
    calibration: Calibration,
    what_ifs: Mapping[str, float],
    options: Mapping[str, Value],
    steps: Sequence[Step] = (),
) -> System:
    """Parameters give the settings, steps and raw options replace them, and the dependent ones follow."""
    target = calibration.target
    architecture = tables.architectures().get(target.arch)
    if target.kind != "cpu" or architecture is None:
        known = " and ".join(tables.architectures())
        raise BadInput(f"gem5 systems are for {known} CPUs, and {target.name!r} is {target.arch!r}")
    raw = raw_settings(options)
    _refuse(rules.schema_faults(_values(raw), complete=False))

    inputs = Inputs("gem5", tables.parameters(), calibration, what_ifs)
    settings = _from_parameters(inputs, architecture, raw)
    kept = [step for step in steps if "l3.size" in settings or "l3" not in step.option]
    settings |= tuned_settings(kept, settings, raw_settings)
    _refuse(rules.schema_faults(_values(settings), complete=False))
    if "memory.bandwidth" in raw:
        settings.pop("memory.bandwidth_per_core", None)
    settings |= raw
    if core.ISSUE_QUEUE in settings.keys() - raw.keys() and (what_ifs or raw):
        settings |= core.scaled_issue_queue(settings, configure(calibration, {}, {}, steps).settings)
    following = core.dependent_settings(settings, architecture) | rest_of_new_units(settings)
    settings |= {name: setting for name, setting in following.items() if name not in settings}

    _refuse(rules.faults(_values(settings)))
    warnings = (*rules.cautions(_values(settings)), *inputs.warnings())
    device = str(calibration.provenance.get("device") or "")
    return System(target.name, target.arch, device, settings, tuple(f"gem5: {text}" for text in warnings))


def _from_parameters(
    inputs: Inputs, architecture: tables.Architecture, raw: Mapping[str, Setting]
) -> dict[str, Setting]:
    line = raw.get("machine.cache_line_size") or caches.line_size(inputs)
    levels = raw.get("machine.cache_levels") or caches.cache_levels(inputs)
    settings = memory.machine_settings(inputs)
    settings |= {"machine.cache_line_size": line, "machine.cache_levels": levels}
    if levels.value == 3:
        settings |= memory.l3_sharing(inputs)
    elif stray := [name for name in raw if "l3" in name]:
        raise BadInput(f"this gem5 system has no L3 for {stray[0]}", "the what-if l3_size adds one")
    settings |= core.core_settings(inputs, architecture)
    settings |= caches.cache_settings(inputs, int(line.value), int(levels.value))
    return settings | memory.memory_settings(inputs, int(line.value), int(levels.value))


def _values(settings: Mapping[str, Setting]) -> dict[str, Value]:
    return {name: setting.value for name, setting in settings.items()}


def _refuse(faults: list[str]) -> None:
    if faults:
        raise BadInput("gem5 cannot use " + "; ".join(faults))
