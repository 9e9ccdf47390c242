"""Writes gem5's system.py, checks an edited one, runs it, and reads its statistics."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy holds each module to its protocol
    from calib.core.protocols.simulation import Running
    from calib.core.protocols.simulator import Checker, Emitter, ProfileReader, Tables
    from calib.simulators.gem5 import profile, readback, running, system, tables

    _running: Running = running
    _tables: Tables = tables
    _system: Emitter = system
    _readback: Checker = readback
    _profile: ProfileReader = profile
