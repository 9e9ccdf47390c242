"""What a user may ask of a build."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from calib.core.protocols.place import Host
from calib.pipeline.remote.budget import RemoteLimits
from calib.places.local.process import LocalHost


@dataclass(frozen=True)
class Options:
    """`again` names, for each target, the measures to take afresh with the patience of required ones."""

    out: Path = Path("outputs")
    targets: Sequence[str] = ()
    only: Sequence[str] = ()
    run: bool = True
    force: bool = False
    strict: bool = False
    raw: Path | None = None
    again: Mapping[str, frozenset[str]] = field(default_factory=dict)
    model: str = ""
    may_ask: bool = True
    limits: RemoteLimits = field(default_factory=RemoteLimits)
    host: Host = field(default_factory=LocalHost)
