"""AArch64."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy holds each module to its protocol
    from calib.core.protocols.fills import AssemblyRules
    from calib.core.protocols.instruction_set import Decoder, Host
    from calib.isas.aarch64 import decoder, fill_rules, host

    _decoder: Decoder = decoder
    _host: Host = host
    _fill_rules: AssemblyRules = fill_rules
