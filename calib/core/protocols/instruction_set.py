"""What an instruction set provides: the modules of its folder in calib/isas/.

A CPU's also has the table isa/<name>.yaml, and two C headers in its folder: gem5.h, which the simulated
harness includes, and driver.h, which a pack's driver includes.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Protocol, cast

from calib.core.discovery import member, members
from calib.core.listing import Instruction


class Decoder(Protocol):
    """The module `decoder`, for an instruction set whose machine code calib reads by itself."""

    def instructions(
        self, code: bytes, scalable_bytes: int, claimed: Collection[str]
    ) -> Iterator[Instruction]:
        """A function's, up to the first bytes that are none. A branch's `target` is an offset in `code`.

        An opcode that the table lacks has an unknown flow, unless it is `claimed` and its effects are clear.
        """


class Host(Protocol):
    """The module `host`, for an instruction set that Linux runs on."""

    def features(self, line: str) -> str:
        """The features in their line of /proc/cpuinfo, one word each."""

    def scalable_bytes(self, root: Path, features: Collection[str]) -> int:
        """The length of this machine's scalable vectors. Its /proc is under `root`."""


def cpu_architectures() -> tuple[str, ...]:
    return tuple(members("isas", "host"))


def decoder(arch: str) -> Decoder:
    return cast(Decoder, member("isas", arch, "decoder"))


def host(arch: str) -> Host:
    return cast(Host, member("isas", arch, "host"))
