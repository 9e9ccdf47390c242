"""The CPU back end: C benchmarks with inline assembly, and the harness that times them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy holds each module to its protocol
    from calib.backends.cpu import diagnosis, language, measuring, packing, programs
    from calib.core.protocols.language import Language
    from calib.core.protocols.measuring import Diagnosis, Measuring, Programs
    from calib.core.protocols.packing import Packing

    _FULFILLED: tuple[Language, Measuring, Packing, Diagnosis, Programs] = (
        language,
        measuring,
        packing,
        diagnosis,
        programs,
    )
