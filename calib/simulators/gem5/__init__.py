"""Writes gem5's system.py, checks an edited one, runs it, and reads its statistics."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy holds each module to its protocol
    from calib.core.protocols.simulation import Running
    from calib.simulators.gem5 import running

    _FULFILLED: tuple[Running] = (running,)
