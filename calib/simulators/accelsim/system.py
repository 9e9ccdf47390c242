"""From a calibration to gpgpusim.config and trace.config, each option with its origin."""

from collections.abc import Iterator, Mapping, Sequence

from calib.core.calibration import Calibration
from calib.core.errors import BadInput
from calib.core.tuning import Step
from calib.simulators.accelsim import guide, rules, sm, tables, timing
from calib.simulators.accelsim.configuration import Configuration
from calib.simulators.accelsim.memory import memory
from calib.simulators.accelsim.options import raw_settings
from calib.simulators.accelsim.rules_core import SCHEDULERS
from calib.simulators.accelsim.syntax import Entry
from calib.simulators.emitted import Emitted
from calib.simulators.inputs import Inputs
from calib.simulators.settings import UNMEASURED, Setting, Value
from calib.simulators.text import header, inert, template
from calib.simulators.tuned import tuned_settings


def emit(
    calibration: Calibration,
    what_ifs: Mapping[str, float],
    options: Mapping[str, Value],
    steps: Sequence[Step] = (),
) -> Emitted:
    """Parameters give the settings, steps and raw options replace them, and the dependent ones follow."""
    target = calibration.target
    if target.kind != "cuda":
        raise BadInput(f"Accel-Sim models cuda targets, and {target.name!r} is {target.kind}")
    architecture, raw = tables.architecture(target.arch), raw_settings(options)
    inputs = Inputs("Accel-Sim", tables.parameters_for(architecture), calibration, what_ifs)

    settings = _defaults() | sm.card_settings(inputs, architecture) | sm.scheduler_settings(inputs, raw)
    schedulers, sms = int(settings[SCHEDULERS].value), int(settings["-gpgpu_n_clusters"].value)
    beyond = memory(inputs, raw)
    timings = timing.class_timings(inputs, architecture, schedulers)
    settings |= {**beyond.settings, **sm.cache_settings(inputs, beyond.in_flight / sms)}
    settings |= timing.trace_settings(timings)
    settings |= tuned_settings(steps, settings, raw_settings) | raw
    settings |= (
        timing.specialised_units(settings, schedulers) | timing.ptx_settings(inputs, timings, settings) | raw
    )

    config = Configuration(
        (Entry(name, str(setting.value)) for name, setting in settings.items()), True, True
    )
    problems = rules.problems(config)
    if faults := [f"{problem.option}: {problem.text}" for problem in problems if problem.is_fault]:
        raise BadInput("Accel-Sim cannot use " + "; ".join(faults))
    cautions = (f"{problem.option}: {problem.text}" for problem in problems)
    warnings = (*_of_architecture(target.arch, architecture), *cautions, *inputs.warnings())

    device = str(calibration.provenance.get("device") or "")
    lines = header(
        target.name, target.arch, device, [*rules.facts(config), *(f"Warning: {w}" for w in warnings)]
    )
    page = template(tables.FOLDER, "config.j2")
    files = {
        name: page.render(
            name=name, header=lines if name == tables.MAIN_FILE else lines[:1], sections=sections
        )
        for name, sections in _laid_out(settings).items()
    }
    gaps = tuple(guide.gaps(calibration, architecture, timings))
    values = {name: str(setting.value) for name, setting in settings.items()}
    return Emitted(files, tuple(f"accelsim: {text}" for text in warnings), gaps, values)


def _of_architecture(arch: str, architecture: tables.Architecture) -> Iterator[str]:
    if architecture.capability is None:
        yield f"the architecture is unknown, so the defaults are those of sm_{architecture.like}"
        return
    if not guide.reads_traces(architecture):
        yield (
            f"stock Accel-Sim (October 2024) cannot read {arch} traces: it prints 'unsupported binary"
            " version' and exits with status 0; traces of sm_80 or sm_86 code run on these files"
        )
    if architecture.capability != architecture.like:
        yield f"{arch} has no defaults of its own, so they are those of sm_{architecture.like}"


def _defaults() -> dict[str, Setting]:
    return {
        name: Setting(entry[0], f"default: {entry[1]}")
        if isinstance(entry, list)
        else Setting(entry, UNMEASURED)
        for sections in tables.table("layout").values()
        for section in sections.values()
        for name, entry in section.items()
        if entry is not None
    }


def _laid_out(settings: Mapping[str, Setting]) -> dict[str, dict[str, list[tuple[str, str]]]]:
    def line(name: str) -> tuple[str, str]:
        value = str(settings[name].value)
        return f'{name} "{value}"' if " " in value else f"{name} {value}", inert(settings[name].origin)

    layout = tables.table("layout")
    files = {
        file: {title: [*map(line, names)] for title, names in parts.items()} for file, parts in layout.items()
    }
    placed = {name for parts in layout.values() for names in parts.values() for name in names}
    for name in (name for name in settings if name not in placed):
        for_traces = tables.options()[name].trace_only or name.startswith("-specialized_unit")
        sections = files[tables.TRACE_FILE if for_traces else tables.MAIN_FILE]
        sections.setdefault("Other raw options", []).append(line(name))
    return files
