"""The one setting by which the search matches IPC."""

from dataclasses import dataclass

from calib.clone.synthesis.padding import FLOATING, Chains
from calib.core.causes import WINDOWS, Phase

USES_LOADS = 0.4
USUAL_CYCLES = (0.6, 0.4, 0.25, 0.18, 0.14, 0.12)


@dataclass(frozen=True)
class Pace:
    """Slows a clone down or speeds it up, and changes no count of misses. At 0 it is as the profile says."""

    slower: float

    @property
    def kept(self) -> float:
        """The share of the original's dependences that remain."""
        return min(1, max(0, 1 + self.slower))

    @property
    def eased(self) -> float:
        """When none remain, this share of the misses and mispredictions becomes foreseeable."""
        return min(1, max(0, -1 - self.slower))

    def dependent(self, share: float) -> float:
        return self.kept * share + (1 - share) * min(1, max(0, self.slower))

    def chains(self, phase: Phase) -> Chains:
        cycles, mix = dict(zip(WINDOWS, phase.work.cycles or USUAL_CYCLES, strict=True)), phase.work.mix
        carried = self.kept * cycles[256] + 0.3 * (2 ** max(0, self.slower) - 1)
        floating = sum(mix.get(kind, 0) for kind in FLOATING)
        return Chains(
            max(4, 24 * cycles[32] * 2 ** min(1.5, self.slower)),
            carried,
            phase.work.dependencies,
            floating / max(1e-9, floating + mix.get("integer", 0)),
            self.dependent(USES_LOADS),
        )
