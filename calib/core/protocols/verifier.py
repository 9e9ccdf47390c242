"""What a back end does for `calib verify`: the module `verify` of its folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from calib.core.discovery import member, members
from calib.core.errors import BadInput
from calib.core.kernel import KernelClaim
from calib.core.verdict import Verdict


@dataclass(frozen=True)
class KernelFile:
    """A user's source, with the compiler's flags and those of the kernel's arguments that are known.

    The `claim` is as the user states it, with no lowering. `mixed` counts a stream's other loads and stores.
    """

    path: Path
    arch: str
    claim: KernelClaim
    cflags: str
    arguments: Mapping[str, str]
    mixed: Mapping[str, int]


@dataclass(frozen=True)
class Verification:
    """A sound kernel has no `flaw` and no `cause`, which is `source` or the name of the tool at fault."""

    function: str
    compiler: str
    listing: str
    verdict: Verdict
    flaw: str | None = None
    cause: str | None = None


class Verifier(Protocol):
    def architectures(self) -> Sequence[str]:
        """Those in its tables."""

    def is_architecture(self, name: str) -> bool:
        """Whether the name has the form of one of its own, in its tables or not."""

    def verify(self, file: KernelFile) -> Verification: ...


def verifier_for(arch: str) -> Verifier:
    verifiers: list[Verifier] = [member("backends", name, "verify") for name in members("backends", "verify")]
    for verifier in verifiers:
        if verifier.is_architecture(arch):
            return verifier
    known = ", ".join(name for verifier in verifiers for name in verifier.architectures())
    raise BadInput(f"{arch} is not an architecture", f"name one such as {known}")
