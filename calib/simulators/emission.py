"""The steps that every emitter takes, from raw options to the header of its files."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence

from calib.core.errors import BadInput
from calib.core.protocols.simulator import EmitRequest, Tables, Value
from calib.core.tuning import Step
from calib.core.version import VERSION
from calib.simulators.inputs import Inputs
from calib.simulators.settings import RAW, Setting, inert
from calib.simulators.tuned import tuned_settings


class Emission:
    """One `emit` line being carried out.

    `spell` gives a raw option's name and value as the simulator writes them, and refuses an unknown name.
    `option_faults` says which values the simulator cannot take, each one judged alone.
    """

    def __init__(
        self,
        request: EmitRequest,
        tables: Tables,
        spell: Callable[[str, Value], tuple[str, Value]],
        option_faults: Callable[[Mapping[str, Value]], Sequence[str]],
    ) -> None:
        self.request, self.target = request, request.calibration.target
        self._title, self._spell, self._option_faults = tables.TITLE, spell, option_faults
        if self.target.kind != tables.TARGET_KIND:
            modelled = f"{tables.TITLE} models {tables.TARGET_KIND} targets"
            raise BadInput(f"{modelled}, and {self.target.name!r} is {self.target.kind}")
        self.raw = self._read(request.options)
        wanted = tables.parameters(self.target.arch)
        self.inputs = Inputs(tables.TITLE, wanted, request.calibration, request.what_ifs)

    def overridden(self, settings: Mapping[str, Setting], steps: Sequence[Step]) -> dict[str, Setting]:
        """By a tuning's steps, and then by the raw options."""
        return {**settings, **tuned_settings(steps, settings, self._read), **self.raw}

    def refuse(self, faults: Sequence[str]) -> None:
        if faults:
            raise BadInput(f"{self._title} cannot use " + "; ".join(faults))

    def header(self, warnings: Iterable[str], facts: Iterable[str] = ()) -> list[str]:
        """The lines of a comment. The first names the target."""
        device = str(self.request.calibration.provenance.get("device") or "")
        identity = f"{self.target.arch:.200}" + (f", {device:.200}" if device else "")
        title = f"Target: {self.target.name:.200} ({identity}), by calib {VERSION}"
        texts = (title, *facts, *(f"Warning: {warning}" for warning in warnings))
        return [line for text in texts for line in textwrap.wrap(inert(text), 108, subsequent_indent="  ")]

    def _read(self, options: Mapping[str, Value]) -> dict[str, Setting]:
        values: dict[str, Value] = {}
        for key, given in sorted(options.items()):
            is_whole = isinstance(given, float) and given.is_integer()  # a spec's numbers are all floats
            name, value = self._spell(key, int(given) if is_whole else given)
            if name in values:
                raise BadInput(f"the {self._title} option {name} is given twice")
            values[name] = value
        self.refuse(self._option_faults(values))
        return {name: Setting(value, RAW) for name, value in values.items()}
