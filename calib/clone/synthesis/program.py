"""A clone as its templates take it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calib.clone.finished import Part
from calib.clone.synthesis.footprints import Matrix
from calib.clone.synthesis.layout import SCRAMBLED, Placed, extents
from calib.clone.synthesis.padding import Op, counts_of
from calib.clone.synthesis.routines import CODE_SLOTS, Routines
from calib.clone.synthesis.walks import LINE
from calib.core.templates import fill

TEMPLATES = Path(__file__).parents[1] / "templates"
FLAGS = ("-O1", "-pthread")
ROUND = 2_000_000
STALL = (Op("FDIV", ("FCARRIED",)),) * 16
STALL_CYCLES = 13 * len(STALL)


@dataclass(frozen=True)
class Step:
    """A routine's turn in each tick. A trip is `width` visits along its `tape`, or of a pattern's `bits`."""

    routine: str
    title: str
    trips: float
    tape: Sequence[int] = ()
    width: int = 0
    bits: int = 0
    share: float = 0


@dataclass(frozen=True)
class Stage:
    """A phase of the clone. `simple` is the mispredictions that Cachegrind is expected to count in it.

    Where the steps need more instructions than there are, each is cut by that `crowding`.
    """

    share: float
    threads: Sequence[float]
    routines: Routines
    steps: Sequence[Step]
    coin_bias: float
    simple: float
    crowding: float


@dataclass(frozen=True)
class Program:
    """`rates` are those that the tapes give, for the code and for the data. `proposal` is a model's C."""

    instructions: int
    tick: int
    stages: Sequence[Stage]
    data: Sequence[Placed]
    code: Sequence[Placed]
    blocks: Sequence[Sequence[Sequence[Op]]]
    rates: tuple[Matrix, Matrix]
    proposal: str = ""

    @property
    def stall(self) -> float:
        """Cycles in a thousand instructions."""
        trips = sum(
            each.share * step.trips for each in self.stages for step in each.steps if step.routine == "stall"
        )
        return trips * STALL_CYCLES * 1000 / self.tick

    def with_stall(self, cycles: float) -> "Program":
        """It has few instructions and no misses, so nothing else need change."""
        scale = cycles / max(1e-9, self.stall)

        def changed(step: Step) -> Step:
            by = scale if step.routine == "stall" else 1
            return replace(step, trips=by * step.trips, share=by * step.share)

        return replace(
            self, stages=[replace(each, steps=[*map(changed, each.steps)]) for each in self.stages]
        )

    @property
    def is_parallel(self) -> bool:
        return any(each.threads[1:] for each in self.stages)

    @property
    def parts(self) -> list[Part]:
        sizes = {
            name: LINE * sum(each.walk.lines for each in getattr(self, name)) for name in ("code", "data")
        }
        return [
            Part(at, step.routine, sizes.get(step.routine, 0), step.title, stage.share * step.share)
            for at, stage in enumerate(self.stages)
            for step in stage.steps
        ]

    def source(self) -> str:
        # A block that is to use both halves of its line starts before the middle, and ends after it.
        shortest = min(counts_of(block)["instructions"] for block in self.blocks[1])
        conflicts = [
            (each.start + LINE * each.walk.shape.place(line), line, each)
            for each in self.code
            if each.walk.shape.rivals
            for line in range(each.walk.lines)
        ]
        private, shared = extents(self.data)
        return fill(
            TEMPLATES,
            "clone.c",
            **vars(self),
            flags=FLAGS,
            stall_ops=STALL,
            round=ROUND,
            code_slots=CODE_SLOTS,
            scrambled=SCRAMBLED,
            entry=int(32 - 2 * shortest) // 4 * 4,
            conflicts=sorted(conflicts, key=lambda each: each[0]),
            most_threads=max(len(each.threads) for each in self.stages),
            private=private,
            shared=shared,
        )
