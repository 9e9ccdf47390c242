"""A figure of a clone beside its original's, and the verdict on it."""

from dataclasses import dataclass

from calib.report.wording import number

# Differences that no program would feel: misses in a thousand instructions, and shares.
NEAR_RATE, NEAR_SHARE, NEAR_GAIN = 0.2, 0.01, 0.05
CONVERGED = 0.1
MANY_TIMES = 10  # past which a percentage says less than the figures do
HEADLINES = ("ipc", "l1i_mpki", "l1d_mpki", "llc_mpki", "branch_mpki")


@dataclass(frozen=True)
class Limits:
    """`tolerance` and `nearly` are shares of the original's figure, and `slack` is a difference."""

    tolerance: float = 0
    nearly: float = 0
    slack: float = 0


@dataclass(frozen=True)
class Standard:
    ipc: Limits
    own_design: Limits
    other_design: Limits
    mix: Limits


WITH_CAUSES = Standard(
    Limits(0.05, CONVERGED),
    Limits(0.03, CONVERGED, NEAR_RATE),
    Limits(0.15, 0.3, NEAR_RATE),
    Limits(0.25, 0.35, NEAR_SHARE),
)
WITH_COUNTS = Standard(
    Limits(CONVERGED),
    Limits(CONVERGED, slack=NEAR_RATE),
    Limits(0.2, 0.3, NEAR_RATE),
    WITH_CAUSES.mix,
)


@dataclass(frozen=True)
class Match:
    """`design` is empty for the one that was profiled. `at` is its place on a chart's axis."""

    metric: str
    original: float
    clone: float | None = None
    limits: Limits = Limits()
    design: str = ""
    at: float = 0

    @property
    def name(self) -> str:
        return f"{self.metric} at {self.design}" if self.design else self.metric

    @property
    def error(self) -> float | None:
        if self.clone is None or (self.clone and not self.original):
            return None
        return (self.clone - self.original) / (abs(self.original) or 1)

    @property
    def verdict(self) -> str:
        if self.clone is None:
            return "skipped"
        apart, size = abs(self.clone - self.original), abs(self.original)
        if apart <= self.limits.tolerance * size:
            return "pass"
        return "near" if apart <= max(self.limits.nearly * size, self.limits.slack) else "fail"

    @property
    def matched(self) -> bool | None:
        return {"pass": True, "fail": False}.get(self.verdict)

    @property
    def percent(self) -> str:
        if self.error is None:
            return ""
        return f">+{MANY_TIMES:.0%}" if self.error > MANY_TIMES else f"{self.error:+.1%}"

    @property
    def gap(self) -> str:
        figures = f"{shown(self.clone)} for {shown(self.original)}"
        return figures if self.error is None or self.error > MANY_TIMES else f"{self.error:+.0%} ({figures})"


def shown(value: float | None) -> str:
    """To the digits that an error can be checked by, however small the figure."""
    return "-" if value is None else number(value)
