"""The CPU back end: C benchmarks with inline assembly, and the harness that times them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy holds each module to its protocol
    from calib.backends.cpu import diagnosis, language, measuring, packing, programs, remote
    from calib.core.protocols.language import Language
    from calib.core.protocols.measuring import Diagnosis, Measuring, Programs
    from calib.core.protocols.packing import Packing
    from calib.core.protocols.remote import Device

    _language: Language = language
    _measuring: Measuring = measuring
    _packing: Packing = packing
    _diagnosis: Diagnosis = diagnosis
    _remote: Device = remote
    _programs: Programs = programs
