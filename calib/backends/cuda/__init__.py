"""The CUDA back end: kernels for NVIDIA's GPUs, and the launcher that times them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy holds each module to its protocol
    from calib.backends.cuda import diagnosis, language, measuring, packing
    from calib.core.protocols.language import Language
    from calib.core.protocols.measuring import Diagnosis, Measuring
    from calib.core.protocols.packing import Packing

    _FULFILLED: tuple[Language, Measuring, Packing, Diagnosis] = (
        language,
        measuring,
        packing,
        diagnosis,
    )
