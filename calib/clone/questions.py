"""What an architect may ask of a clone, with both programs' responses. Nothing here is assumed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from calib.clone.figures import counted_at, misses_with
from calib.clone.matches import NEAR_RATE, WITH_CAUSES, WITH_COUNTS, Limits, Match
from calib.core.causes import HISTORIES, PAGE, SET_LINES, WINDOWS, Misses, Phase, whole
from calib.core.profile import CACHES, Cache, Profile
from calib.core.sweep import KIB
from calib.report.wording import amount, counted

COUNTED, CAUSES = "counted misses", "matching causes"
TITLES = {
    "l1i_size": "L1I size",
    "l1i_ways": "L1I ways",
    "l1i_line": "L1I line size",
    "l1d_size": "L1D size",
    "l1d_ways": "L1D ways",
    "l1d_line": "L1D line size",
    "llc_size": "L2 and LLC size",
    "itlb_size": "instruction TLB size",
    "dtlb_size": "data TLB size",
    "page_size": "page size",
    "predictor": "branch predictor",
    "window": "window",
    "prefetcher": "prefetcher",
    "mix": "instruction mix",
    "threads": "threads and sharing",
    "phases": "phases",
}
MPKI = "misses per thousand instructions"
USUAL_FIRST_LEVEL = Cache(32 * KIB, 8, 64)
FIRST_LEVELS = ((8, 8), (16, 8), (32, 8), (48, 12), (64, 8), (128, 8), (256, 8))  # KiB, and ways
LAST_LEVELS = tuple(256 * KIB << octave for octave in range(9))
WAYS = (1, 2, 4, 8, 16)
TLB_ENTRIES, TLB_WAYS = tuple(16 << octave for octave in range(8)), 8
PAGES, PAGE_ENTRIES = (PAGE, 4 * PAGE), 64
NEAR_CYCLES = 0.05  # for each instruction
OTHER = WITH_CAUSES.other_design


@dataclass(frozen=True)
class Response:
    """With an `axis`, its points are designs in order. Without one they are figures side by side."""

    title: str
    points: Sequence[Match]
    axis: str = ""
    unit: str = MPKI


@dataclass(frozen=True)
class Question:
    """`name` is one of TITLES."""

    name: str
    evidence: str
    responses: Sequence[Response]

    @property
    def points(self) -> list[Match]:
        return [point for each in self.responses for point in each.points]


def questions_of(original: Profile, got: Profile) -> Iterator[Question]:
    """Those for which the profile has evidence about the caches and the core."""
    if original.causes is None or got.causes is None:
        yield from (_counted_sizes(original, got, level) for level in CACHES)
        return
    pair = whole(original.causes), whole(got.causes)
    geometry = original.cachegrind and original.cachegrind.geometry
    for level in ("l1i", "l1d"):
        yield from _first_level(pair, level, getattr(geometry, level, USUAL_FIRST_LEVEL))
    line = geometry.llc.line if geometry else USUAL_FIRST_LEVEL.line
    sizes = [(amount(size, "B"), size, Cache(size, 16, line)) for size in LAST_LEVELS]
    yield Question(
        "llc_size", COUNTED, [_misses(pair, "llc", "L2 and LLC size, with 16 ways", "size", sizes)]
    )
    yield from _tlbs(pair)
    yield from _core(pair)


def _counted_sizes(original: Profile, got: Profile, level: str) -> Question:
    """Counts of one size, or with lines of several, make no curve."""
    counts, own, points = counted_at(original, level), counted_at(got, level), []
    phase = got.causes and whole(got.causes)
    is_curve = len({each.size for each in counts}) == len(counts) and len({each.line for each in counts}) == 1
    geometry = original.cachegrind and original.cachegrind.geometry
    for cache, rate in counts.items():
        found = own.get(cache, misses_with(phase, level, cache) if phase else None)
        shape = "" if is_curve else f", {counted(cache.ways, 'way')}, {cache.line} B lines"
        design = "" if cache == getattr(geometry, level, None) else amount(cache.size, "B") + shape
        points.append(Match(f"{level}_mpki", rate, found, WITH_COUNTS.other_design, design, cache.size))
    name = f"{level}_size"
    return Question(name, COUNTED, [Response(TITLES[name], points, "size" * is_curve)] if points[1:] else [])


def _misses(
    pair: Sequence[Phase], level: str, title: str, axis: str, designs: Iterable[tuple[str, int, Cache]]
) -> Response:
    points = []
    for design, at, cache in designs:
        wanted, found = (misses_with(each, level, cache) for each in pair)
        if wanted is not None:
            points.append(Match(f"{level}_mpki", wanted, found, OTHER, design, at))
    return Response(title, points, axis)


def _first_level(pair: Sequence[Phase], level: str, own: Cache) -> Iterator[Question]:
    """Ways are varied at a size that each number of them divides."""
    even = 1 << own.size.bit_length() - 1
    sizes = [(f"{size} KiB", size * KIB, Cache(size * KIB, ways, own.line)) for size, ways in FIRST_LEVELS]
    ways = [(counted(each, "way"), each, Cache(even, each, own.line)) for each in WAYS]
    lines = [(f"{each} B lines", each, replace(own, line=each)) for each in SET_LINES if each < PAGE]
    for varied, axis, held, designs in (
        ("size", "size", "with 8 or 12 ways", sizes),
        ("ways", "ways", f"in {amount(even, 'B')}", ways),
        ("line", "line size", f"in {amount(own.size, 'B')}", lines),
    ):
        name = f"{level}_{varied}"
        yield Question(name, COUNTED, [_misses(pair, level, f"{TITLES[name]}, {held}", axis, designs)])


def _tlbs(pair: Sequence[Phase]) -> Iterator[Question]:
    sizes = [(f"{each} entries", each, Cache(each * PAGE, TLB_WAYS, PAGE)) for each in TLB_ENTRIES]
    pages = [
        (f"{amount(each, 'B')} pages", each, Cache(PAGE_ENTRIES * each, PAGE_ENTRIES, each)) for each in PAGES
    ]
    by_page = []
    for level, side in (("itlb", "code"), ("dtlb", "data")):
        name = f"{level}_size"
        title = f"{TITLES[name]}, with {TLB_WAYS} ways"
        yield Question(name, COUNTED, [_misses(pair, level, title, "entries", sizes)])
        by_page.append(
            _misses(pair, level, f"page size of {side}, with {PAGE_ENTRIES} entries", "page size", pages)
        )
    yield Question("page_size", COUNTED, by_page)


def _core(pair: Sequence[Phase]) -> Iterator[Question]:
    def along(
        metric: str, read: Callable[[Phase], Sequence[float]], designs: Mapping[int, str], slack: float
    ) -> list[Match]:
        wanted, found = map(read, pair)
        return [
            Match(
                metric,
                wanted[index],
                found[index] if found else None,
                replace(OTHER, slack=slack),
                design,
                at,
            )
            for index, (at, design) in enumerate(designs.items() if wanted else ())
        ]

    histories = {each: f"a history of {each}" for each in HISTORIES}
    missed = along("mispredictions", _mispredictions, histories, NEAR_RATE)
    yield Question("predictor", CAUSES, [Response("branch predictor", missed, "branches of history")])

    windows, axis = {each: f"a window of {each}" for each in WINDOWS}, "instructions in flight"
    cycles = along("cycles an instruction", lambda each: each.work.cycles, windows, NEAR_CYCLES)
    near = along("waits for near misses", lambda each: _waits(each.near), windows, NEAR_RATE)
    far = along("waits for far misses", lambda each: _waits(each.far), windows, NEAR_RATE)
    unit = "waits per thousand instructions"
    responses = [
        Response("window: dependencies", cycles, axis, "cycles an instruction, with no miss"),
        Response("window: overlap of near misses", near, axis, unit),
        Response("window: overlap of far misses", far, axis, unit),
    ]
    yield Question("window", CAUSES, responses if cycles else [])

    strides = beside(pair, _strides, OTHER)
    yield Question("prefetcher", CAUSES, [Response("prefetcher: data misses by kind", strides)])
    mix = beside(pair, lambda each: each.work.mix, WITH_CAUSES.mix)
    yield Question("mix", CAUSES, [Response(TITLES["mix"], mix, unit="share of the instructions")])


def beside(
    pair: Sequence[Phase], read: Callable[[Phase], Mapping[str, float]], limits: Limits
) -> list[Match]:
    wanted, found = map(read, pair)
    return [Match(name, value, found.get(name), limits) for name, value in wanted.items()]


def _mispredictions(phase: Phase) -> list[float]:
    kinds = filter(None, (phase.branches.conditional, phase.branches.indirect))
    return [sum(each) for each in zip(*kinds, strict=True)]


def _waits(misses: Misses) -> list[float]:
    """With no misses there are no waits, though nothing was counted."""
    shares = misses.serial if misses.rate * (1 - misses.stored) else [0] * len(WINDOWS)
    return [misses.rate * (1 - misses.stored) * each for each in shares]


def _strides(phase: Phase) -> dict[str, float]:
    kinds = {"near": phase.near, "far": phase.far} if phase.near.rate or phase.far.rate else {}
    return {
        f"{order} {kind} misses": misses.rate * share
        for kind, misses in kinds.items()
        for order, share in (("strided", misses.strided), ("other", 1 - misses.strided))
    }
