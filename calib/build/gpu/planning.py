"""From a measure to its experiment, for a chip."""

import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from calib.build.gpu.architecture import Chip
from calib.build.verify import claim_for, mac_count
from calib.core.errors import BadInput, Emulated, MissingTool
from calib.core.kernel import KernelClaim, Kind
from calib.methods.gpu import gpu_methods
from calib.methods.gpu.method import GpuExperiment, GpuRequest, Inspected
from calib.methods.method import Inconclusive, Request, Unsupported
from calib.spec import Measure
from calib.toolchain.compiler import CompileFailed
from calib.toolchain.cuda import find_toolkit
from calib.toolchain.disassemble import NotDisassembled
from calib.toolchain.ptx import read_ptx


def plan(measure: Measure, arguments: Mapping[str, float | str], chip: Chip, variant: int) -> GpuExperiment:
    """Raises Unsupported, or Inconclusive."""
    request = GpuRequest(arguments, chip.machine, variant, table=chip.table, inspect=_inspect)
    try:
        return gpu_methods()[measure.method].plan(request)
    except MissingTool as error:
        raise MissingTool(f"{measure.position}: {error.cause}", error.remedy) from error


def _inspect(source: str, request: Request) -> Inspected:
    kind: Kind = "latency" if request.word("kind") == "latency" else "throughput"
    ops, threads = request.number("ops"), request.number("threads", 32 if kind == "latency" else 1024)
    asked = KernelClaim(
        request.word("function"), request.word("op"), kind, ops, (), threads, request.word("level")
    )
    return _inspected(source, request.machine.arch, asked)


@cache
def _inspected(source: str, arch: str, asked: KernelClaim) -> Inspected:
    toolkit = find_toolkit()
    with tempfile.TemporaryDirectory(prefix="calib-") as scratch:
        path = Path(scratch, "kernel.cu")
        path.write_text(source, encoding="utf-8")
        try:
            module = toolkit.build(path, arch, path.parent)
            claim = claim_for(
                toolkit,
                module,
                arch,
                asked.op,
                asked.kind,
                asked.ops,
                asked.threads,
                asked.level,
                asked.function,
            )
        except (CompileFailed, NotDisassembled) as error:
            raise Inconclusive(
                f"it does not compile: {error}", "make it one file that nvcc compiles"
            ) from error
        except Emulated as error:
            raise Unsupported(error.cause) from error
        except BadInput as error:
            raise Inconclusive(error.cause, error.remedy) from error
    return Inspected(claim, read_ptx(module.ptx)[claim.function].parameters, mac_count(claim.op))
