"""Finds what a kernel runs between the clock reads that time it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from calib.backends.cuda.prover.flaw import Flaw, NotFollowed
from calib.backends.cuda.prover.graph import Detour
from calib.backends.cuda.prover.meaning import ELECTED, WARP, State, Value
from calib.backends.cuda.prover.ptx_meaning import ptx_meaning, ptx_operand
from calib.backends.cuda.prover.run import MASKED, Run, Stretch
from calib.backends.cuda.prover.sass_meaning import sass_meaning, sass_operand
from calib.backends.cuda.prover.walk import Language, Walker
from calib.core.kernel import KernelClaim
from calib.core.listing import Instruction, Listing
from calib.isas.sass.listing import launch_constant

LARGEST_BLOCK = 1024
TRIPS = (6, 1006)
SASS, PTX = Language(sass_meaning, sass_operand), Language(ptx_meaning, ptx_operand)


@dataclass(frozen=True)
class Region:
    """What `threads` run between the clock reads at `opened` and `closed`, or in one trip there.

    `counts` is how often each instruction runs, and `path` their order with loops cut short. `earlier` is the
    path that led here. `control` counts and steers loops, and `unsure` lies on a detour.
    """

    code: Sequence[Instruction]
    threads: tuple[int, ...]
    opened: int
    closed: int
    counts: Mapping[int, int]
    path: Sequence[int]
    earlier: Sequence[int]
    control: frozenset[int]
    unsure: frozenset[int]
    detours: Mapping[int, Detour]
    descriptors: frozenset[Value | None]
    masked: int

    def where(self, test: Callable[[Instruction], object]) -> dict[int, int]:
        """The counts of the instructions that pass `test`, loop control aside."""
        return {at: n for at, n in self.counts.items() if at not in self.control and test(self.code[at])}


@dataclass(frozen=True)
class Timed:
    """`from_end` says which interval between clock reads is the timed one: -1 for the last."""

    regions: Sequence[Region]
    untimed: Sequence[Run]
    from_end: int


def find_regions(
    claim: KernelClaim,
    listing: Listing,
    language: Language,
    is_op: Callable[[Instruction], bool],
    one_issuer: bool,
    from_end: int | None = None,
    given: Mapping[str, int] | None = None,
) -> Timed:
    """One region for each way that threads take. Without `from_end`, the last that holds the operation.

    `given` has the values of those arguments that are known, by their places.
    """
    ops = {at for at, instruction in enumerate(listing.instructions) if is_op(instruction)}
    walker = Walker(listing, language, ops)
    state, threads = _known_at_entry(claim, listing, one_issuer), claim.threads or LARGEST_BLOCK
    state.update(given or {})
    rounds = [{**state, listing.trips_in: trips} for trips in TRIPS] if claim.per_trip else [state]
    *fewer, runs = (walker.runs(each, threads) for each in rounds)
    timed = [run for run in runs if len(run.stretches) > 2]
    if not timed:
        raise Flaw("no-region", "the kernel does not read the clock twice", "time it with clock64()", False)
    if from_end is None:
        holding = (_last_holding(run, ops - walker.computed) for run in timed)
        from_end = next(filter(None, holding), -1)
    regions = []
    for run in timed:
        region = _region(walker, run, from_end)
        if fewer:
            twin = next((r for r in fewer[0] if r.threads == run.threads and len(r.stretches) > 2), None)
            if twin is None:
                raise NotFollowed("the way that its threads take depends on the trip count")
            region = _one_trip(_region(walker, twin, from_end), region)
        regions.append(region)
    return Timed(regions, [run for run in runs if len(run.stretches) <= 2], from_end)


def _known_at_entry(claim: KernelClaim, listing: Listing, one_issuer: bool) -> State:
    """Blocks are taken to have one dimension."""
    numbers = range(claim.threads or LARGEST_BLOCK)
    state: State = dict.fromkeys(("SR_TID.Y", "SR_TID.Z", "%tid.y", "%tid.z"), 0)
    by_thread = {
        ("SR_TID.X", "%tid.x"): tuple(numbers),
        ("SR_LANEID", "%laneid"): tuple(n % WARP for n in numbers),
        (ELECTED,): tuple(one_issuer or n % WARP == 0 for n in numbers),
    }
    for names, values in by_thread.items():
        state.update(dict.fromkeys(names, values[0] if len(set(values)) == 1 else values))
    for n, size in enumerate((claim.threads, 1, 1) if claim.threads else ()):
        constant = launch_constant(listing, "blockDim", n)
        state[constant] = state[f"%ntid.{'xyz'[n]}"] = size
    return state


def _last_holding(run: Run, ops: set[int]) -> int | None:
    """Clock reads go in pairs, unless there is an odd number of them."""
    intervals = run.stretches[1:-1]
    pairs = range(-1, -len(intervals) - 1, -2 if len(intervals) % 2 else -1)
    return next((n for n in pairs if any(not ops.isdisjoint(p.places) for p in intervals[n].counts)), None)


def _region(walker: Walker, run: Run, from_end: int) -> Region:
    index = max(1, len(run.stretches) - 1 + from_end)
    stretch, code = run.stretches[index], walker.code
    counts: Counter[int] = Counter()
    for piece, times in stretch.counts.items():
        for at in piece.places:
            counts[at] += times
    branches = {at for at in counts if code[at].flow in ("branch", "jump", "return")}
    return Region(
        code,
        run.threads,
        stretch.opened or 0,
        run.stretches[index + 1].opened or 0,
        counts,
        _places(stretch)[1:],
        [at for earlier in run.stretches[max(0, index - 4) : index] for at in _places(earlier)],
        frozenset(walker.computed | branches),
        frozenset(at for piece in stretch.counts if piece.detour for at in piece.places),
        stretch.detours,
        frozenset(stretch.descriptors),
        stretch.counts[MASKED],
    )


def _places(stretch: Stretch) -> list[int]:
    opening = [] if stretch.opened is None else [stretch.opened]
    return opening + [at for piece in stretch.path for at in piece.places]


def _one_trip(short: Region, long: Region) -> Region:
    trips = TRIPS[1] - TRIPS[0]
    added = {at: n - short.counts.get(at, 0) for at, n in long.counts.items()}
    if any(n % trips or n < 0 for n in added.values()):
        raise Flaw("wrong-count", "the loop's trips do not follow the first parameter, one for one")
    counts = {at: n // trips for at, n in added.items() if n}
    path = [at for at in long.path if at in counts]
    return replace(long, counts=counts, path=path, masked=(long.masked - short.masked) // trips)
