"""Shares the original's mispredictions among coins, which nothing learns, and patterns, which a history does."""

from dataclasses import dataclass

from calib.core.causes import HISTORIES, Branches


@dataclass(frozen=True)
class Pattern:
    """Its bits repeat. With its loop's branch and `spacers` more in each trip, a predictor needs that `history`.

    One that has less misses that `share` of the trips.
    """

    history: int
    bits: int
    spacers: int = 0
    share: float = 0.5

    @property
    def title(self) -> str:
        return (
            f"a branch that {self.history} bits of history predict"
            if self.history
            else "a jump with four targets"
        )


# De Bruijn sequences, in which only the last 2, 4 or 6 bits tell the next.
SHORT, MIDDLING = Pattern(4, 0x3333333333333333, share=0.7), Pattern(8, 0x09AF09AF09AF09AF)
LONG, LONGEST = Pattern(16, 0x0218A392CD3D5DBF), Pattern(32, 0x0218A392CD3D5DBF, spacers=3)
DISPATCH = Pattern(0, 0, share=1)
PATTERNS = (SHORT, MIDDLING, LONG, LONGEST, DISPATCH)
UNLEARNT_SWITCHES = 0.5


@dataclass(frozen=True)
class Mispredicts:
    """In a thousand instructions. `simple` is what Cachegrind's predictor should make of them all."""

    coins: float
    patterns: dict[Pattern, float]
    simple: float


def best_of(branches: Branches) -> float:
    return sum(each[-1] for each in (branches.conditional, branches.indirect) if each)


def simple_of(branches: Branches) -> float:
    return branches.simple_conditional + branches.simple_indirect


def share_out(branches: Branches, best: float, simple: float, switches: float) -> Mispredicts:
    """`best` and `simple` are sought. `switches` are the jumps to other code that the clone makes anyway."""
    at = dict(zip(HISTORIES, branches.conditional or [0.0] * len(HISTORIES), strict=True))
    coins = max(0, min(best - UNLEARNT_SWITCHES * switches, (simple - switches) / 1.15))
    unforeseen = branches.indirect[-1] if branches.indirect else 0
    beyond_simple = {
        MIDDLING: max(0, at[4] - at[8]),
        LONG: max(0, at[8] - at[16]),
        LONGEST: max(0, at[16] - at[64]),
        DISPATCH: max(0, branches.simple_indirect - unforeseen - switches),
    }
    # A two-bit counter misses a biased coin a little more often than the best predictor does.
    left = max(0, simple - switches - 1.15 * coins)
    scale = min(1, left / max(1e-9, sum(beyond_simple.values())))
    patterns = {each: rate * scale for each, rate in beyond_simple.items()}
    patterns[MIDDLING] += max(0, left - sum(patterns.values()))
    patterns[SHORT] = max(0, at[0] - at[64] - sum(rate for each, rate in patterns.items() if each.history))
    return Mispredicts(coins, patterns, max(simple, switches))
