"""The settings of the L2 and DRAM: geometry, clocks, latencies, and queues that can carry the bandwidth."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from calib.simulators.accelsim import tables
from calib.simulators.accelsim.geometry import MOST_CHANNELS, Aim, Geometry, solve
from calib.simulators.accelsim.options import raw_count
from calib.simulators.accelsim.rules_memory import (
    CHANNELS,
    INDEXING,
    IPOLY,
    L2,
    LINE,
    LINEAR,
    SECTOR,
    SLICES,
    TIMINGS,
    XOR,
)
from calib.simulators.inputs import Inputs, Reading
from calib.simulators.settings import Setting, decimal_text, nearest_whole, size_text

# Cycles that the simulator adds: to an L2 hit, and to a miss beside DRAM's own timings.
L2_PATH, MISS_PATH, DRAM_PATH_CLOCKS = 10, 2, 4
LONGEST_LATENCY, LARGEST_L2, FASTEST_CLOCK = 100_000, 2**36, 100_000
SLOW_WAYS = 64
# Queues hold this many times the sectors in flight at the peak bandwidth, since queueing adds latency.
HEADROOM = 1.5
HASHES = {
    LINEAR: "linear, as no hash spreads this many channels evenly",
    XOR: "XOR, as IPOLY cannot hash this many slices",
    IPOLY: "IPOLY, which is legal for this many slices",
}


@dataclass(frozen=True)
class DramKind:
    name: str
    least_bus: int
    bytes_wide: int
    burst: int
    transfers_per_clock: int
    group_delay: int


def memory_settings(inputs: Inputs, raw: Mapping[str, Setting]) -> tuple[dict[str, Setting], float]:
    """And how many sectors the whole card must have in flight to reach DRAM's peak."""
    clock = inputs.whole(inputs.get("clock"), 1, FASTEST_CLOCK)
    core = int(clock.value)
    bus = inputs.get("dram_bus_width")
    kinds = (DramKind(**entry) for entry in tables.table("mapping")["dram_kinds"])
    kind = next(kind for kind in kinds if bus.value >= kind.least_bus)
    peak = _peak(inputs, bus)
    geometry, settings = _l2_geometry(inputs, raw, bus, kind, peak, core)

    per_megahertz = geometry.channels * kind.bytes_wide * kind.transfers_per_clock / 1000
    dram = min(max(peak.value / per_megahertz, 1), FASTEST_CLOCK)
    if dram != peak.value / per_megahertz:
        inputs.warn(f"a DRAM peak of {peak.value:g} GB/s is held to {dram * per_megahertz:g} GB/s")
    settings["-gpgpu_clock_domains"] = Setting(
        f"{core}:{2 * core}:{core}:{decimal_text(dram, 6)}",
        f"SM and L2: {clock.origin}; the crossbar twice that, so that the slices set the bandwidth;"
        f" DRAM: {dram * per_megahertz:.5g} GB/s over {geometry.channels} channels, from {peak.origin}",
    )
    timings = _timings(kind, dram)
    opening_a_row = nearest_whole(
        (timings["RP"] + timings["RCD"] + timings["CL"] + DRAM_PATH_CLOCKS) * core / dram
    )
    latencies, whole_latency = _latencies(inputs, MISS_PATH + opening_a_row)
    in_flight = HEADROOM * (dram * per_megahertz * 1000 / core) * whole_latency / SECTOR

    entries = queue_size(in_flight / geometry.slices)
    shape = f"S:{geometry.sets}:{LINE}:{geometry.ways},L:B:m:L:X,A:{entries}:4,32:0,{SECTOR}"
    settings[L2] = Setting(shape, f"{settings[L2].origin}; MSHRs to carry DRAM's peak; default policies")
    settings["-gpgpu_dram_return_queue_size"] = Setting(
        queue_size(in_flight / geometry.channels),
        "derived: it bounds a channel's requests in flight, so it covers dram_latency at the peak bandwidth",
    )
    return settings | latencies | _device(kind, bus, timings), in_flight


def queue_size(needed: float) -> int:
    return 64 * min(max(math.ceil(needed / 64), 3), 1024)


def _peak(inputs: Inputs, bus: Reading) -> Reading:
    """In GB/s. What a benchmark achieved counts only where it is a what-if, or the peak is unknown."""
    name = "dram_bandwidth"
    known = inputs.has("dram_bus_width") and inputs.has("dram_clock")
    achieved = inputs.find(name) if inputs.is_what_if(name) or not known else None
    before = inputs.calibrated(name) if achieved else None
    own_bus, own_clock = inputs.calibrated("dram_bus_width"), inputs.calibrated("dram_clock")
    if achieved and before and own_bus and own_clock:
        peak = achieved.value / before * own_bus * own_clock / 4000
        return Reading(name, peak, f"{achieved.origin}, at the card's own ratio of peak to achieved")
    if achieved:
        if not inputs.is_what_if(name):
            inputs.warn("dram_bandwidth stands in for DRAM's peak, which needs dram_bus_width and dram_clock")
        return replace(achieved, origin=f"{achieved.origin}, taken as the peak")
    clock = inputs.get("dram_clock")
    return Reading(name, bus.value / 8 * clock.value * 2 / 1000, f"{bus.origin} x {clock.origin} x 2")


def _l2_geometry(
    inputs: Inputs, raw: Mapping[str, Setting], bus: Reading, kind: DramKind, peak: Reading, core: int
) -> tuple[Geometry, dict[str, Setting]]:
    size, rate = inputs.get("l2_size"), inputs.find("l2_bandwidth")
    one_slice = SECTOR * core / 1000
    channels = bus.value / 8 / kind.bytes_wide
    fewest = peak.value / one_slice
    wanted = rate.value / one_slice if rate else max(2 * channels, fewest)
    aim = Aim(float(min(size.value, LARGEST_L2)), channels, wanted, fewest)
    geometry = solve(aim, raw_count(raw, CHANNELS, 4 * MOST_CHANNELS), raw_count(raw, SLICES, 16))

    origin = f"{size.origin}, in {geometry.slices} slices"
    if geometry.size != size.value:
        origin += f", rounded to {size_text(geometry.size)}"
        inputs.warn(f"no legal geometry has an l2_size of {size.value:,.0f} B, so it is {geometry.size:,} B")
    if geometry.ways > SLOW_WAYS:
        inputs.warn(f"the exact l2_size takes {geometry.ways} ways, which is slow to simulate")
    carried = geometry.slices * one_slice
    for name, needed in (("DRAM's peak", peak.value), ("l2_bandwidth", rate.value if rate else carried)):
        if carried < 0.9 * needed or (name == "l2_bandwidth" and carried > 1.25 * needed):
            inputs.warn(
                f"the L2's {geometry.slices} slices carry {carried:,.0f} GB/s, and {name} is {needed:,.0f}"
            )
    counted = f"{bus.origin}, in {8 * kind.bytes_wide}-bit channels"
    if geometry.channels != channels:
        counted += f", is {channels:g}; {geometry.channels} divide the L2, and the DRAM clock makes up for it"
    basis = f"nearest to {rate.origin}" if rate else "default: two, or as many as carry DRAM's peak"
    return geometry, {
        CHANNELS: Setting(geometry.channels, counted),
        SLICES: Setting(geometry.slices_per_channel, f"{basis}; the slices carry {carried:.0f} GB/s"),
        L2: Setting("", origin),
        INDEXING: Setting(geometry.indexing, f"derived: {HASHES[geometry.indexing]}"),
    }


def _timings(kind: DramKind, megahertz: float) -> dict[str, int]:
    nanoseconds = tables.table("mapping")["dram_timings"]
    clocks = {name: max(1, nearest_whole(time * megahertz / 1000)) for name, time in nanoseconds.items()}
    # The simulator takes WL + 1 from RCD, in unsigned arithmetic.
    clocks["RCD"] = max(clocks["RCD"], clocks["WL"] + 1)
    bursts = {"CCD": kind.burst // kind.transfers_per_clock, "CCDL": kind.group_delay}
    clocks["RRD"] = min(clocks["RRD"], 3 * bursts["CCD"])  # or opening rows would limit a stream
    return {"nbk": 16, "nbkgrp": 4, **bursts, **clocks, "RC": clocks["RAS"] + clocks["RP"]}


def _latencies(inputs: Inputs, miss_cycles: int) -> tuple[dict[str, Setting], int]:
    """The two options, and the cycles of a whole load from DRAM."""
    near, far = inputs.get("l2_latency"), inputs.get("dram_latency")
    speedup = inputs.get("clock").value / inputs.calibrated_clock()
    if speedup != 1 and not inputs.is_what_if(far.name):
        origin = f"{far.origin}, its part beyond the L2 the same time at the what-if clock"
        far = replace(far, value=near.value + (far.value - near.value) * speedup, origin=origin)
    rop = inputs.whole(near, 1, LONGEST_LATENCY, L2_PATH, "that the simulator adds")
    before = int(rop.value) + L2_PATH + miss_cycles
    dram = inputs.whole(far, 1, LONGEST_LATENCY, before, "spent in the L2, on the way, and opening a row")
    return {"-gpgpu_l2_rop_latency": rop, "-dram_latency": dram}, before + int(dram.value)


def _device(kind: DramKind, bus: Reading, timings: Mapping[str, int]) -> dict[str, Setting]:
    usual = f"default for {kind.name}, which a {bus.value:g}-bit bus is taken to be"
    return {
        "-gpgpu_dram_buswidth": Setting(kind.bytes_wide, usual),
        "-gpgpu_dram_burst_length": Setting(kind.burst, f"default: a {SECTOR} B sector in a burst"),
        "-dram_data_command_freq_ratio": Setting(kind.transfers_per_clock, usual),
        "-dram_dual_bus_interface": Setting(int(timings["CCD"] == 1), usual),
        TIMINGS: Setting(
            ":".join(f"{name}={clocks}" for name, clocks in timings.items()),
            "default: typical times, in this DRAM's clocks; nothing measured them",
        ),
    }
