"""A set of benchmarks as numbers, whatever it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]
Kind = Literal["table", "profiles", "sources"]


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


@dataclass(frozen=True)
class Points:
    """Every array has an entry for each member. A missing number is NaN, and a missing text is empty.

    `timings` are by choice. `origins` are the names that a table gave, which can recur in another set.
    """

    kind: Kind
    members: Texts
    features: Mapping[str, Floats]
    labels: Texts
    groups: Texts
    origins: Texts
    timings: Mapping[str, Floats] = field(default_factory=dict)
    sizes: Mapping[str, Floats] = field(default_factory=dict)
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.members)

    def only(self, kept: Flags) -> "Points":
        def cut(columns: Mapping[str, Floats]) -> dict[str, Floats]:
            return {name: column[kept] for name, column in columns.items()}

        return replace(
            self,
            members=self.members[kept],
            features=cut(self.features),
            labels=self.labels[kept],
            groups=self.groups[kept],
            origins=self.origins[kept],
            timings=cut(self.timings),
            sizes=cut(self.sizes),
        )
