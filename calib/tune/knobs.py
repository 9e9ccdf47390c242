"""Reads emitters/*/tuning.yaml: which option each probe sets, and which options are fitted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal

from calib import simulators
from calib.core.calibration import Calibration
from calib.core.records import Number, from_json
from calib.core.resources import data_folder

LATENCY_TOLERANCE, OTHER_TOLERANCE = 0.02, 0.05


@dataclass(frozen=True)
class Knob:
    """One number, which stands at the places `fields` in each of `options`.

    The first of `probes` that has a target sets it. Its reading `adds` about `slope` for each unit, or
    `scales` with it, or is what it `divides`. That is only the first guess. It waits until the probes in
    `after` have settled, and never goes below the number at the place `not_below`.
    """

    probes: tuple[str, ...]
    options: tuple[str, ...]
    response: Literal["adds", "scales", "divides"] = "adds"
    fields: tuple[int, ...] = (0,)
    slope: Number = 1
    least: Number = 1
    most: Number = 1e9
    decimals: int = 0
    not_below: int | None = None
    after: tuple[str, ...] = ()

    @property
    def probe(self) -> str:
        return self.probes[0]


@dataclass(frozen=True)
class Choice:
    """The values to try for an option that no probe pins down, each `together` with some other settings.

    `ordered` ones stop at the first that does not help.
    """

    option: str
    values: tuple[str, ...]
    ordered: bool = False
    together: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """Neither `typed` parameters, which the files hold exactly, nor `passed_over` ones are probed."""

    typed: tuple[str, ...]
    knobs: tuple[Knob, ...]
    tolerances: Mapping[str, float]
    fitted: tuple[Choice, ...] = ()
    passed_over: tuple[str, ...] = ()

    def tolerance(self, probe: str) -> float:
        usual = LATENCY_TOLERANCE if probe.endswith("_latency") else OTHER_TOLERANCE
        return self.tolerances.get(probe, usual)

    def knobs_for(self, probes: Collection[str], options: Collection[str]) -> list[Knob]:
        """Those that can be turned, each with only the probes at hand. Of two for one number, the first."""
        chosen: dict[object, Knob] = {}
        for knob in self.knobs:
            at_hand = tuple(probe for probe in knob.probes if probe in probes)
            if at_hand and all(option in options for option in knob.options):
                chosen.setdefault((knob.options, knob.fields), replace(knob, probes=at_hand))
        return list(chosen.values())

    def lacking(self, calibration: Calibration) -> list[str]:
        """The probes that would have set an option, had the target not rejected them."""
        rejected = {name for name, held in calibration.parameters.items() if held.status == "rejected"}
        return [*dict.fromkeys(knob.probe for knob in self.knobs if knob.probe in rejected)]

    def passes_over(self, probe: str) -> bool:
        return not self.option_of(probe) and any(fnmatchcase(probe, each) for each in self.passed_over)

    def option_of(self, probe: str) -> str:
        return next((knob.options[0] for knob in self.knobs if probe in knob.probes), "")


def has_table(emitter: str) -> bool:
    return _table_file(emitter).is_file()


def _table_file(emitter: str) -> Path:
    return data_folder("emitters") / emitter / "tuning.yaml"


@cache
def table_of(emitter: str, arch: str) -> Table:
    return from_json(Table, simulators.tables(emitter).tuning(arch))
