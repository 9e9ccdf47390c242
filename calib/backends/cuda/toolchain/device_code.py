"""Compiles the device code of anyone's CUDA program."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from calib.backends.cuda.toolchain.host_code import Program
from calib.backends.cuda.toolchain.statements import split_statements
from calib.backends.cuda.toolchain.toolkit import Toolkit
from calib.toolchain.compiler import CompileFailed

# These serve only the host, and many toolkits lack them. Any other header may decide what a kernel is.
HOST_HEADERS = (
    *("helper_cuda.h", "helper_functions.h", "helper_string.h", "helper_timer.h"),
    *("cuda_profiler_api.h", "nvToolsExt.h", "nvml.h", "cublas.h", "cublas_v2.h", "curand.h"),
    *("cupti.h", "cupti_target.h", "cupti_profiler_target.h"),
    *("nvperf_host.h", "nvperf_cuda_host.h", "nvperf_target.h"),
    *("cutil.h", "cutil_inline.h", "windows.h", "Windows.h", "conio.h"),
)
ERROR = re.compile(r"^.*?\((\d+)\): ((?:catastrophic )?error\b.*)", re.MULTILINE)
MOST_ROUNDS = 30


def preprocess(toolkit: Toolkit, copy: Path, beside: Path, arch: str, flags: Sequence[str]) -> str:
    """`copy` is of a file in the folder `beside`. Raises CompileFailed."""
    folder = copy.parent
    (folder / "absent").mkdir()
    for header in HOST_HEADERS:
        (folder / "absent" / header).touch()
    words = [
        "-include",
        "cuda_runtime.h",
        "-iquote",
        str(beside),
        *flags,
        f"-I{beside}",
        "-idirafter",
        "absent",
    ]
    quoted = ('"' + re.sub(r'(["\\])', r"\\\1", word) + '"\n' for word in words)
    (folder / "flags").write_bytes(os.fsencode("".join(quoted)))
    # With -arch, nvcc -E leaves out the macros of sm_90a's and sm_100f's own features.
    target = f"-gencode=arch={arch.replace('sm_', 'compute_')},code={arch}"
    toolkit.run(["-E", target, "-Xcompiler", "@flags", copy.name, "-o", "whole.cup"], folder)
    return (folder / "whole.cup").read_text(encoding="latin-1")


def translate_device_code(toolkit: Toolkit, source: str, arch: str, ptx: Path) -> None:
    """From preprocessed `source`, whatever errors its host functions have. Raises CompileFailed."""
    if not _translate(toolkit, source, arch, ptx):
        return
    program, first = Program(split_statements(source)), ""
    for _ in range(MOST_ROUNDS):
        text = program.text()
        errors = _translate(toolkit, text, arch, ptx)
        if not errors:
            return
        first = first or errors[min(errors)]
        left = program.cut(errors)
        if program.text() == text:  # else those that are left may only follow from the others
            raise CompileFailed("; ".join(left[:3]))
    raise CompileFailed(first)


def _translate(toolkit: Toolkit, source: str, arch: str, ptx: Path) -> dict[int, str]:
    """The errors by line. It is the front end's own list, since a failure's message has only a few."""
    log = ptx.with_name("errors")
    log.write_bytes(b"")
    ptx.with_name("device.cup").write_text(source, encoding="latin-1")
    try:
        listed = ["-Xcudafe", f"--error_output={log.name}"]
        toolkit.run(["-ptx", f"-arch={arch}", *listed, "device.cup", "-o", ptx.name], ptx.parent)
    except CompileFailed:
        if errors := ERROR.findall(log.read_text(errors="replace")):
            return {int(line): message for line, message in reversed(errors)}
        raise
    return {}
