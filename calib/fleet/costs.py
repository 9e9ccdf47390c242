"""Dollars and carbon for each unit of work. Where a figure was not given, there is none."""

from collections.abc import Iterator
from dataclasses import dataclass

from calib.fleet.rates import Rates
from calib.fleet.summary import Summary
from calib.report.difference import Side
from calib.report.series import Level

JOULES_IN_A_KWH = 3.6e6
UNITS = {
    "price_per_hour": "$/h",
    "cost_per_gflops": "$/h per GFLOP/s",
    "cost_per_bandwidth": "$/h per GB/s",
    "carbon_per_gflop": "ug CO2/GFLOP",
}


@dataclass(frozen=True)
class Cost(Side):
    """`basis` says what it was worked out from. Its status is no firmer than that of the parameter in it."""

    basis: str


def rows_for(machine: Summary, rates: Rates) -> list[tuple[str, str]]:
    """The keys of the rows that apply to it, the most particular last."""
    names = [machine.device, str(machine.place.get("instance", "")), machine.target, machine.label]
    regions = ("", str(machine.place.get("region", "")))
    wanted = [(name.casefold(), region) for name in ("", *filter(None, names)) for region in regions]
    return [key for key in wanted if key in rates.rows]


def costs(machine: Summary, rates: Rates, grid: float | None) -> Iterator[tuple[str, Cost]]:
    """The price file comes before what the calibration recorded."""
    given = {key: held for key in ("price", "watts") if (held := machine.stated(key))}
    sources = {key: str(machine.place.get(f"{key}_source", "the spec")) for key in given}
    if grid is not None:
        given["grid"], sources["grid"] = grid, "--grid"
    # One card was measured. Figures are for all that the instance has, unless their row names the card.
    cards = machine.stated("cards") or 1
    for row in rows_for(machine, rates):
        for key, held in rates.rows[row].items():
            is_one_cards = key != "grid" and row[0] == machine.device.casefold()
            given[key], sources[key] = held * (cards if is_one_cards else 1), rates.source
    share, roof = f", for one of {cards:g} cards" if cards > 1 else "", machine.whole

    def per(name: str, level: Level, amount: float, source: str) -> tuple[str, Cost]:
        status = machine.parameters[level.name].status
        value, basis = amount / cards / level.value, f"{level.name} ({status}); {source}{share}"
        return name, Cost("derived" if status == "measured" else status, value, UNITS[name], None, basis)

    if "price" in given:
        yield (
            "price_per_hour",
            Cost("assumed", given["price"], UNITS["price_per_hour"], None, sources["price"]),
        )
        for name, level in (("cost_per_gflops", roof.peak), ("cost_per_bandwidth", roof.bandwidth)):
            if level:
                yield per(name, level, given["price"], f"price from {sources['price']}")
    if roof.peak and "watts" in given and "grid" in given:
        watts, intensity = given["watts"], given["grid"]
        source = f"{watts:g} W from {sources['watts']}, {intensity:g} g/kWh from {sources['grid']}"
        yield per("carbon_per_gflop", roof.peak, 1e6 * watts * intensity / JOULES_IN_A_KWH, source)
