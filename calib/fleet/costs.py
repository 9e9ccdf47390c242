"""Dollars and carbon for each unit of work. Where a figure was not given, there is none."""

from dataclasses import dataclass

from calib.core.calibration import Status
from calib.fleet.rates import Rates
from calib.fleet.summary import Summary
from calib.report.series import Level

JOULES_IN_A_KWH = 3.6e6


@dataclass(frozen=True)
class Figure:
    """`basis` says what it was worked out from, and `rests_on` is the status of the parameter in that."""

    value: float
    basis: str
    rests_on: Status = "assumed"


UNITS = {
    "price_per_hour": "$/h",
    "cost_per_gflops": "$/h per GFLOP/s",
    "cost_per_bandwidth": "$/h per GB/s",
    "carbon_per_gflop": "ug CO2/GFLOP",
}


def rows_for(machine: Summary, rates: Rates) -> list[tuple[str, str]]:
    names = [machine.label, machine.target, str(machine.place.get("instance", "")), machine.device]
    return rates.keys_for(names, str(machine.place.get("region", "")))


def costs(machine: Summary, rates: Rates, grid: float | None) -> dict[str, Figure]:
    """The price file comes before what the calibration recorded."""
    given = {
        key: Figure(held, str(machine.place.get(f"{key}_source", "the spec")))
        for key in ("price", "watts")
        if (held := machine.stated(key))
    }
    given |= {"grid": Figure(grid, "--grid")} if grid is not None else {}
    # One card was measured. Figures are for all that the instance has, unless their row names the card.
    cards = machine.stated("cards") or 1
    for row in rows_for(machine, rates):
        times = cards if row[0] == machine.device.casefold() else 1
        given |= {
            key: Figure(held * (1 if key == "grid" else times), rates.source)
            for key, held in rates.rows[row].items()
        }
    share = f", for one of {cards:g} cards" if cards > 1 else ""
    found, roof = {}, machine.whole

    def per(level: Level, amount: float, source: str) -> Figure:
        status = machine.parameters[level.name].status
        return Figure(amount / cards / level.value, f"{level.name} ({status}); {source}{share}", status)

    if price := given.get("price"):
        found["price_per_hour"] = price
        for name, level in (("cost_per_gflops", roof.peak), ("cost_per_bandwidth", roof.bandwidth)):
            found |= {name: per(level, price.value, f"price from {price.basis}")} if level else {}
    if roof.peak and (watts := given.get("watts")) and (intensity := given.get("grid")):
        micrograms_a_second = 1e6 * watts.value * intensity.value / JOULES_IN_A_KWH
        source = f"{watts.value:g} W from {watts.basis}, {intensity.value:g} g/kWh from {intensity.basis}"
        found["carbon_per_gflop"] = per(roof.peak, micrograms_a_second, source)
    return found
