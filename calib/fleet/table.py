"""Sets machines side by side: one column for each parameter and unit."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import compress
from pathlib import PurePath

from calib.core.errors import BadInput
from calib.core.names import did_you_mean
from calib.core.units import UnitError
from calib.fleet.costs import UNITS, Cost, costs, rows_for
from calib.fleet.rates import Rates
from calib.fleet.summary import Summary
from calib.report.difference import Side

HEADLINES = (
    *("clock", "core_count", "sm_count", "l1d_size", "l1_size", "l2_size", "l3_size"),
    *("l1d_latency", "l1_latency", "l2_latency", "dram_latency"),
    *("dram_bandwidth", "dram_bandwidth_all_cores", "peak_fp64_flops", "peak_fp64_flops_all_cores"),
)
MOST_NAMED = 8


@dataclass(frozen=True)
class Column:
    name: str
    unit: str


@dataclass(frozen=True)
class Table:
    """`leading` are the columns that are shown first, and `notes` are warnings."""

    machines: Sequence[Summary]
    cells: Sequence[Mapping[Column, Side]]
    columns: Sequence[Column]
    leading: Sequence[Column]
    notes: Sequence[str]


def tabulate(
    machines: Sequence[Summary], rates: Rates, grid: float | None = None, only: Sequence[str] = ()
) -> Table:
    machines, rows = _labelled(machines), []
    by_name: dict[str, list[Column]] = {}
    for machine in machines:
        row = dict(_placed(name, held, by_name) for name, held in machine.parameters.items())
        rows.append(row | {Column(name, cost.unit): cost for name, cost in costs(machine, rates, grid)})
    for pattern in only:
        if not any(fnmatchcase(name, pattern) for name in by_name):
            raise BadInput(f"--only {pattern} matches no parameter", did_you_mean(pattern, by_name))
    chosen = [name for name in by_name if any(fnmatchcase(name, pattern) for pattern in only or ["*"])]
    own = [column for name in chosen for column in by_name[name]]
    money = [Column(*each) for each in UNITS.items() if any(Column(*each) in row for row in rows)]
    headlines = [column for name in HEADLINES for column in by_name.get(name, ())]
    leading = own if only or len(own) <= len(HEADLINES) else headlines or own[: len(HEADLINES)]
    return Table(machines, rows, [*money, *own], [*money, *leading], _notes(machines, rows, rates, grid))


def _placed(name: str, held: Side, by_name: dict[str, list[Column]]) -> tuple[Column, Side]:
    """In the first column of that name whose unit it converts to."""
    for column in by_name.setdefault(name, []):
        with suppress(UnitError):
            return column, held.in_unit(column.unit)
    by_name[name].append(Column(name, held.unit))
    return by_name[name][-1], held


def _labelled(machines: Sequence[Summary]) -> list[Summary]:
    """Targets of one name are told apart by as much of their folders as it takes."""
    paths, labelled = [PurePath(each.file).parts for each in machines], []
    for machine, own in zip(machines, paths, strict=True):
        others = [path for each, path in zip(machines, paths, strict=True) if each.target == machine.target]
        depths = (n for n in range(2, len(own)) if [path[-n:] for path in others].count(own[-n:]) == 1)
        label = "/".join(own[-next(depths, len(own)) :]).removesuffix("/calibration.json")
        labelled.append(replace(machine, label=label) if others[1:] else machine)
    return labelled


def _notes(
    machines: Sequence[Summary], rows: Sequence[Mapping[Column, Side]], rates: Rates, grid: float | None
) -> list[str]:
    has = [{column.name for column, cell in row.items() if isinstance(cell, Cost)} for row in rows]
    is_priced = bool(rates.rows) or any(has)
    lacks = {
        "no price was given for": [is_priced and "price_per_hour" not in own for own in has],
        "no cost without the whole machine's peak_fp64_flops or dram_bandwidth (on a CPU, _all_cores), for": [
            "price_per_hour" in own and not {"cost_per_gflops", "cost_per_bandwidth"} <= own for own in has
        ],
        "no carbon without watts and a peak, for": [
            grid is not None and "carbon_per_gflop" not in own for own in has
        ],
    }
    notes = []
    for text, flags in lacks.items():
        if names := [each.label for each in compress(machines, flags)]:
            more = f" and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else ""
            notes.append(f"{text} {', '.join(names[:MOST_NAMED])}{more}")
    if rates.rows and not any(rows_for(machine, rates) for machine in machines):
        notes.append(f"no row of {rates.source} names one of these machines")
    return notes
