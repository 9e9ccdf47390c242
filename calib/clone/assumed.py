"""Causes for a profile that has only counts. They give its figures, and the rest is typical of programs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from calib.clone.assumed_reuse import CODE, DATA, Shape, anchors_of, curves_of, reaching, reuses
from calib.clone.figures import counted_at, known_figures
from calib.core.causes import FAR_BYTES, WINDOWS, Branches, Causes, Misses, Phase, Work
from calib.core.profile import CACHES, Geometry, Profile

USUAL_LENGTH, LONGEST = 200_000_000, 10_000_000_000
# Cycles that a usual core loses: to each instruction, a misprediction, a miss of the first level, and memory.
BUSY, MISPREDICTED, NEAR_WAIT, MEMORY_WAIT = 0.2, 15, 3, 300
# Cycles that a prefetch saves, where misses overlap.
NEAR_SAVING, FAR_SAVING = 5, 40

TYPICAL_IPC = 2.0
# The rest are medians of perl, xz, PostgreSQL and GAP's bfs, as traced.
TYPICAL_RATES = {"l1i_mpki": 2.5, "l1d_mpki": 9.0, "branch_mpki": 13.0}
TYPICAL_SHARES = {"load_share": 0.28, "store_share": 0.12, "branch_share": 0.14}
INDIRECT, CALLS, TAKEN = 0.05, 0.07, 0.75  # for each branch
TYPICAL_WORK = Work(
    {"integer": 0.49, "multiply": 0.001, "divide": 0.0, "float": 0.0, "float_divide": 0.0, "vector": 0.002},
    (0.33, 0.42, 0.47, 0.5, 0.54, 0.56, 0.65, 0.73),
    (0.4, 0.27, 0.19, 0.135, 0.1, 0.085),
)
# Mispredictions at each of HISTORIES, over those of Cachegrind's predictor.
CONDITIONAL_BY_HISTORY = (0.93, 0.78, 0.74, 0.66, 0.62, 0.6, 0.56, 0.53)
INDIRECT_BY_HISTORY = (0.88, 0.62, 0.5, 0.36, 0.31, 0.3, 0.29, 0.26)
INDIRECT_MISSED = 0.34  # by Cachegrind's predictor
TYPICAL_NEAR = Misses(strided=0.1, stored=0.07, written=0.37, serial=(0.8, 0.72, 0.64, 0.57, 0.48, 0.42))
TYPICAL_FAR = Misses(strided=0.26, stored=0.16, written=0.55, serial=(0.91, 0.87, 0.76, 0.66, 0.55, 0.44))


def assumed_causes(profile: Profile, geometry: Geometry) -> Causes:
    """`geometry` has the caches that the profile's own misses are taken to be of."""
    known = known_figures(profile)
    figures = _with_typical(known)
    # Another tool may have counted a short stretch of a run, and a clone so short could not be timed.
    given, shortest = profile.instructions or 0, 1 if profile.cachegrind else USUAL_LENGTH
    length = given if shortest <= given <= LONGEST else USUAL_LENGTH
    counted = {level: counted_at(profile, level) for level in CACHES}
    for level in (each for each in CACHES if f"{each}_mpki" in figures):
        counted[level][getattr(geometry, level)] = figures[f"{level}_mpki"]
    l1i, l1d, llc = (anchors_of(counted[level]) for level in CACHES)
    l1i = reaching(l1i, CODE, length, known.get("itlb_mpki", 0))
    l1d = reaching(l1d, DATA, length, known.get("dtlb_mpki", 0), llc)
    length, code, data = curves_of(l1i, l1d, llc, length, LONGEST)

    beyond_llc = geometry.llc.size / 64
    counts = {"llc_mpki": code(beyond_llc) + data(beyond_llc)} | figures
    far_rate = min(data(FAR_BYTES / 64), figures["l1d_mpki"])
    near, far, shape = _kinds(profile, counts, far_rate)
    phase = Phase(
        length,
        reuses(code, CODE, known.get("itlb_mpki")),
        reuses(data, shape, known.get("dtlb_mpki")),
        near,
        far,
        _branches(profile, figures),
        _work(figures),
        {f"{level}_mpki": counts[f"{level}_mpki"] for level in CACHES},
    )
    return Causes((phase,), sampled=0)


def _with_typical(known: Mapping[str, float]) -> dict[str, float]:
    """A slower program is taken to miss more, and a very slow one to wait for memory."""
    cycles = 1 / known.get("ipc", TYPICAL_IPC)
    slowness = float(np.clip((cycles - BUSY) / (1 / TYPICAL_IPC - BUSY), 0.05, 2))
    figures = TYPICAL_SHARES | {name: rate * slowness for name, rate in TYPICAL_RATES.items()} | dict(known)
    waiting = cycles * known["memory_bound"] / 2 if "memory_bound" in known else cycles - 1
    if "llc_mpki" not in known and waiting > 0.1:
        figures["llc_mpki"] = min(1000 * waiting / MEMORY_WAIT, known.get("l1d_mpki", 100))
    if "l1d_mpki" not in known:
        figures["l1d_mpki"] += figures.get("llc_mpki", 0)
    if "load_share" not in known:
        figures["load_share"] = max(figures["load_share"], min(0.6, figures["l1d_mpki"] / 1000))
    if "branch_mpki" not in known:
        figures["branch_mpki"] = min(figures["branch_mpki"], 100 * figures["branch_share"])
    elif "branch_share" not in known:
        figures["branch_share"] = max(figures["branch_share"], min(0.5, figures["branch_mpki"] / 400))
    return {"indirect_share": INDIRECT * figures["branch_share"]} | figures


def _kinds(profile: Profile, figures: Mapping[str, float], far_rate: float) -> tuple[Misses, Misses, Shape]:
    """Where many misses reach memory, the cycles that each takes tell a chase from a stream."""
    l1d, llc = figures["l1d_mpki"], figures["llc_mpki"]
    cycles = 1000 / figures.get("ipc", TYPICAL_IPC)
    left = cycles - 1000 * BUSY - MISPREDICTED * figures["branch_mpki"] - NEAR_WAIT * l1d
    chased = float(np.clip(left / max(1e-9, llc * MEMORY_WAIT / 2), 0, 1))
    certainty = llc**2 / (llc**2 + 4) if "ipc" in figures else 0
    near_rate = l1d - far_rate
    kinds = []
    for typical, rate, weight in (
        (TYPICAL_NEAR, near_rate, certainty * far_rate / max(l1d, 1e-9)),
        (TYPICAL_FAR, far_rate, certainty),
    ):
        strided = typical.strided + weight * (1 - chased - typical.strided)
        if effect := profile.sensitivities.prefetcher:
            most_saved = max(1e-9, NEAR_SAVING * near_rate + FAR_SAVING * far_rate)
            strided = float(np.clip(cycles * effect.gain / most_saved, 0, 1))
        dependent = min(1 - strided, chased**2)
        stored = min(typical.stored * (1 - weight * chased), 1000 * figures["store_share"] / max(l1d, 1e-9))
        written = typical.written * stored / typical.stored
        in_window = np.maximum(1, rate * (1 - stored) * np.array(WINDOWS) / 1000)
        serial = weight * (dependent + (1 - dependent) / in_window) + (1 - weight) * np.array(typical.serial)
        kinds.append(Misses(rate, strided, stored, written, tuple(serial.tolist())))
    return kinds[0], kinds[1], DATA.scattered(certainty * (2 * chased - 1) * far_rate / max(l1d, 1e-9))


def _branches(profile: Profile, figures: Mapping[str, float]) -> Branches:
    """A real predictor's misses are those at the longest history. The clone is judged by the simple one."""
    simple, real = figures["branch_mpki"], profile.metrics.get("branch_mpki")
    indirect = min(simple / 2, INDIRECT_MISSED * 1000 * figures["indirect_share"])
    indirect = max(indirect, simple - 500 * (figures["branch_share"] - figures["indirect_share"]))
    indirect = min(indirect, simple, 1000 * figures["indirect_share"])
    parts = np.array([simple - indirect, indirect])[:, None]
    curves = parts * [CONDITIONAL_BY_HISTORY, INDIRECT_BY_HISTORY]
    is_cachegrinds = profile.cachegrind and profile.cachegrind.metrics.get("branch_mpki") == real
    if real is not None and simple and not is_cachegrinds:
        # What history gains is kept in proportion to how much fewer the real misses are.
        ends = curves[:, -1:]
        gained = np.clip((simple - real) / (simple - ends.sum()), 0, 1)
        curves = parts * real / simple + (curves - ends) * gained
    return Branches(tuple(curves[0].tolist()), tuple(curves[1].tolist()), simple - indirect, indirect)


def _work(figures: Mapping[str, float]) -> Work:
    """A core that was as fast as the profile's cannot have been held up by typical dependencies."""
    branches, indirect = figures["branch_share"], min(figures["branch_share"], figures["indirect_share"])
    mix = {
        **TYPICAL_WORK.mix,
        "load": figures["load_share"],
        "store": figures["store_share"],
        "conditional": branches - indirect,
        "indirect": indirect,
        "call": CALLS * branches,
        "taken": TAKEN * branches,
    }
    quicker = min(1, 0.7 / figures.get("ipc", TYPICAL_IPC) / TYPICAL_WORK.cycles[WINDOWS.index(128)])
    return replace(TYPICAL_WORK, mix=mix, cycles=tuple(quicker * each for each in TYPICAL_WORK.cycles))
