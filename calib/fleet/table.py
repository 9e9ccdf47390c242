"""Sets machines side by side: one column for each parameter and unit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import PurePath

from calib.core.calibration import Status
from calib.core.errors import BadInput
from calib.core.names import did_you_mean
from calib.core.units import UnitError, convert
from calib.fleet.costs import UNITS, costs, rows_for
from calib.fleet.rates import Rates
from calib.fleet.summary import Summary
from calib.report.difference import Side

HEADLINES = (
    *("clock", "core_count", "sm_count", "l1d_size", "l1_size", "l2_size", "l3_size"),
    *(
        "l1d_latency",
        "l1_latency",
        "l2_latency",
        "dram_latency",
        "dram_bandwidth",
        "dram_bandwidth_all_cores",
    ),
    *("peak_fp64_flops", "peak_fp64_flops_all_cores"),
)


@dataclass(frozen=True)
class Column:
    name: str
    unit: str


@dataclass(frozen=True)
class Cell:
    """In its column's unit. A cost has a `basis`."""

    status: Status
    value: float | None
    interval: tuple[float, float] | None = None
    basis: str = ""


@dataclass(frozen=True)
class Table:
    """`leading` are the columns that are shown first, and `notes` are warnings."""

    machines: Sequence[Summary]
    cells: Sequence[Mapping[Column, Cell]]
    columns: Sequence[Column]
    leading: Sequence[Column]
    notes: Sequence[str]


def tabulate(
    machines: Sequence[Summary], rates: Rates, grid: float | None, only: Sequence[str] = ()
) -> Table:
    machines, rows = _labelled(machines), []
    by_name: dict[str, list[Column]] = {}
    money = [Column(name, unit) for name, unit in UNITS.items()]
    for machine in machines:
        row = dict(_placed(name, held, by_name) for name, held in machine.parameters.items())
        for name, figure in costs(machine, rates, grid).items():
            status = "derived" if figure.rests_on == "measured" else figure.rests_on
            row[Column(name, UNITS[name])] = Cell(status, figure.value, basis=figure.basis)
        rows.append(row)
    for pattern in only:
        if not any(fnmatchcase(name, pattern) for name in by_name):
            raise BadInput(f"--only {pattern} matches no parameter", did_you_mean(pattern, by_name))
    own = [
        column
        for name, columns in by_name.items()
        if not only or any(fnmatchcase(name, pattern) for pattern in only)
        for column in columns
    ]
    money = [column for column in money if any(column in row for row in rows)]
    headlines = [column for name in HEADLINES for column in by_name.get(name, ())]
    leading = own if only or len(own) <= len(HEADLINES) else headlines or own[: len(HEADLINES)]
    return Table(machines, rows, [*money, *own], [*money, *leading], _notes(machines, rows, rates, grid))


def _placed(name: str, held: Side, by_name: dict[str, list[Column]]) -> tuple[Column, Cell]:
    """In the first column of that name whose unit it converts to."""
    for column in by_name.setdefault(name, []):
        if column.unit == held.unit:
            return column, Cell(held.status, held.value, held.interval)
        try:
            factor = convert(1, held.unit, column.unit)
        except UnitError:
            continue
        ends = (factor * held.interval[0], factor * held.interval[1]) if held.interval else None
        return column, Cell(held.status, None if held.value is None else factor * held.value, ends)
    by_name[name].append(Column(name, held.unit))
    return by_name[name][-1], Cell(held.status, held.value, held.interval)


def _labelled(machines: Sequence[Summary]) -> list[Summary]:
    """Targets of one name are told apart by as much of their folders as it takes."""
    counts, labelled = Counter(each.target for each in machines), []
    for machine in machines:
        label, folders = machine.target, PurePath(machine.file).parts
        if counts[label] > 1:
            others = [
                PurePath(each.file).parts for each in machines if each.target == label and each is not machine
            ]
            depth = next(
                (n for n in range(2, len(folders)) if all(o[-n:] != folders[-n:] for o in others)),
                len(folders),
            )
            label = "/".join(folders[-depth:]).removesuffix("/calibration.json")
        labelled.append(replace(machine, label=label))
    return labelled


def _notes(
    machines: Sequence[Summary], rows: Sequence[Mapping[Column, Cell]], rates: Rates, grid: float | None
) -> list[str]:
    has = [{column.name for column, cell in row.items() if cell.basis} for row in rows]
    used = {row for machine in machines for row in rows_for(machine, rates)}
    priced = bool(rates.rows) or any(has)
    lacks = {
        "no price was given for": [
            m for m, own in zip(machines, has, strict=True) if priced and "price_per_hour" not in own
        ],
        "no cost without the whole machine's peak_fp64_flops or dram_bandwidth (on a CPU, _all_cores), for": [
            m
            for m, own in zip(machines, has, strict=True)
            if "price_per_hour" in own and not (m.whole.peak and m.whole.bandwidth)
        ],
        "no carbon without watts and a peak, for": [
            m
            for m, own in zip(machines, has, strict=True)
            if grid is not None and "carbon_per_gflop" not in own
        ],
    }
    notes = [f"{text} {_some([each.label for each in found])}" for text, found in lacks.items() if found]
    return notes + [f"no row of {rates.source} names one of these machines"] * bool(rates.rows and not used)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
