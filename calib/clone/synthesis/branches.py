"""Shares out mispredictions among coins, which nothing learns, and patterns, which a history does."""

from collections.abc import Sequence
from dataclasses import dataclass

from calib.clone.synthesis.padding import Counts, Op, cost_of, counts_of
from calib.core.causes import HISTORIES, Branches


@dataclass(frozen=True)
class Pattern:
    """A predictor that cannot learn it misses that `share` of its trips. Each has `spacers` more branches."""

    name: str
    title: str
    macro: str = "PATTERN"
    bits: int = 0
    spacers: int = 0
    share: float = 0.5

    def counts(self, padding: Sequence[Op] = ()) -> Counts:
        """Of a trip."""
        return counts_of([Op(self.macro), *[Op("TEST")] * self.spacers, *padding, Op("NEXT")])


def _repeating(history: int, bits: int, spacers: int = 0, share: float = 0.5) -> Pattern:
    title = f"a branch that {history} bits of history predict"
    return Pattern(f"history{history}", title, bits=bits, spacers=spacers, share=share)


# De Bruijn sequences, whose last 2, 4 or 6 bits tell the next. The loop's branch takes as many again.
SHORT, MIDDLING = _repeating(4, 0x3333333333333333, share=0.7), _repeating(8, 0x09AF09AF09AF09AF)
LONG, LONGEST = _repeating(16, 0x0218A392CD3D5DBF), _repeating(32, 0x0218A392CD3D5DBF, spacers=3)
DISPATCH = Pattern("dispatch", "a jump with four targets in turn", "DISPATCH", share=1)
ALIASES = Pattern(
    "aliases", "two branches that share a small predictor's counter", "ALIASES", spacers=6, share=1
)
TOSSES = Pattern("tosses", "fair coins, one after another", "TOSSES", share=4)
PATTERNS = (SHORT, MIDDLING, LONG, LONGEST, DISPATCH, ALIASES, TOSSES)
# A two-bit counter misses a biased coin more often than the best predictor does.
COIN_BIAS, COIN_FOR_SIMPLE = 0.25, 1.15
GIVING_WAY = ((SHORT, None), (LONGEST, LONG), (ALIASES, MIDDLING), (MIDDLING, TOSSES), (LONG, TOSSES))
UNLEARNT_SWITCHES = 0.5
MOST_ALIASES = 5  # since each takes many instructions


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
    coins = max(0, min(best - UNLEARNT_SWITCHES * switches, (simple - switches) / COIN_FOR_SIMPLE))
    unforeseen = branches.indirect[-1] if branches.indirect else 0
    beyond_simple = {
        MIDDLING: max(0, at[4] - at[8]),
        LONG: max(0, at[8] - at[16]),
        LONGEST: max(0, at[16] - at[64]),
        DISPATCH: max(0, branches.simple_indirect - unforeseen - switches),
    }
    left = max(0, simple - switches - COIN_FOR_SIMPLE * coins)
    scale = min(1, left / max(1e-9, sum(beyond_simple.values())))
    patterns = {each: rate * scale for each, rate in beyond_simple.items()}
    left = max(0, left - sum(patterns.values()))
    patterns[ALIASES] = min(left, MOST_ALIASES, max(0, branches.simple_conditional - at[4]))
    patterns[MIDDLING] += left - patterns[ALIASES]
    patterns[TOSSES] = 0
    patterns[SHORT] = max(0, at[0] - at[64] - sum(patterns[each] for each in (MIDDLING, LONG, LONGEST)))
    return Mispredicts(coins, patterns, max(simple, switches))


def fitted(wanted: Mispredicts, instructions: float) -> Mispredicts:
    """Where there are too few `instructions`, the costliest kinds give way to cheaper ones."""
    coins, rates = wanted.coins, dict(wanted.patterns)
    costs = {each: each.counts()["instructions"] / each.share for each in PATTERNS}
    coin = cost_of("COIN")["instructions"] / COIN_BIAS
    over = coin * coins + sum(costs[each] * rate for each, rate in rates.items()) - instructions
    moved = min(coins, max(0, over) / (coin - costs[TOSSES]))
    coins, over = coins - moved, over - moved * (coin - costs[TOSSES])
    rates[TOSSES] += COIN_FOR_SIMPLE * moved
    for costly, cheap in GIVING_WAY:
        saving = costs[costly] - (costs[cheap] if cheap else 0)
        moved = min(rates[costly], max(0, over) / saving)
        rates[costly], over = rates[costly] - moved, over - moved * saving
        if cheap:
            rates[cheap] += moved
    return Mispredicts(coins, rates, wanted.simple)
