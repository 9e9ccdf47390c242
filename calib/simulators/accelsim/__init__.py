"""Writes Accel-Sim's gpgpusim.config and trace.config, and checks anyone's."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy holds each module to its protocol
    from calib.core.protocols.simulation import Running
    from calib.simulators.accelsim import running

    _FULFILLED: tuple[Running] = (running,)
