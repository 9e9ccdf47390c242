"""Proves anyone's CUDA kernel: compiles it, states its claim, and hands both to the prover."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from calib.core.errors import BadInput, Emulated
from calib.core.kernel import KernelClaim, Kind
from calib.core.ptx import GPU_ARCHITECTURES, Form, form_of, gpu_operations, table_architecture
from calib.core.verdict import Verdict
from calib.methods.gpu.matrix_operands import Mma
from calib.toolchain.compiler import CompileFailed
from calib.toolchain.cuda import Module, Toolkit, find_toolkit
from calib.toolchain.disassemble import NotDisassembled
from calib.toolchain.lowering import find_lowering
from calib.toolchain.ptx import PtxFunction, read_ptx
from calib.toolchain.ptx_spelling import PTX_SPELLING, mac_count, same_instruction, same_operation
from calib.toolchain.sass import read_sass, sass_text
from calib.validate.gpu.code import prove_kernel, rejection
from calib.validate.gpu.flaw import Flaw

__all__ = ["Emulated", "Verification", "claim_for", "mac_count", "verify_file"]


@dataclass(frozen=True)
class Verification:
    """`flaw` and `cause` (source or ptxas) are empty for a sound kernel."""

    function: str
    verdict: Verdict
    flaw: str
    cause: str
    compiler: str
    listing: str


def verify_file(
    path: Path,
    arch: str,
    op: str,
    kind: Kind,
    ops: int,
    threads: int = 0,
    level: str = "",
    function: str = "",
) -> Verification:
    """`path` is CUDA, or PTX if its name ends in .ptx."""
    if not re.fullmatch(r"sm_\d{2,3}[af]?", arch):
        raise BadInput(f"{arch} is not an architecture", f"name one such as {', '.join(GPU_ARCHITECTURES)}")
    _check_spelling(op)
    if not path.is_file():
        raise BadInput(f"{path} is not a file")
    toolkit = find_toolkit()
    with tempfile.TemporaryDirectory(prefix="calib-verify-") as scratch:
        folder = Path(scratch)
        module = _compile(toolkit, path, arch, folder)
        kernels = read_ptx(module.ptx)
        name = _choose(kernels, function)
        sass = read_sass(module.sass)[name]
        try:
            claim = claim_for(toolkit, module, arch, op, kind, ops, threads, level, name, folder)
            verdict, flaw = Verdict.ok(prove_kernel(claim, sass, kernels[name])), None
        except Emulated as emulated:
            flaw = Flaw("emulated", emulated.cause, emulated.remedy, by_ptxas=True)
        except Flaw as found:
            flaw = found
    if flaw:
        cause = "ptxas" if flaw.by_ptxas else "source"
        return Verification(name, rejection(flaw), flaw.name, cause, toolkit.nvcc.version, sass_text(sass))
    return Verification(name, verdict, "", "", toolkit.nvcc.version, sass_text(sass))


def _compile(toolkit: Toolkit, path: Path, arch: str, folder: Path) -> Module:
    """nvcc hands file names to a shell, so it is given a copy, and a link to the original's neighbours."""
    copy = folder / ("kernel.ptx" if path.suffix == ".ptx" else "kernel.cu")
    copy.write_bytes(path.read_bytes())
    (folder / "beside").symlink_to(path.absolute().parent)
    try:
        if copy.suffix == ".ptx":
            return toolkit.assemble(copy, arch, folder)
        return toolkit.build(copy, arch, folder, ["-Ibeside"])
    except (CompileFailed, NotDisassembled) as refusal:
        cause = str(refusal).replace(str(copy), path.name).replace(f"{folder}/", "")
        raise BadInput(f"{path} does not compile for {arch}: {cause}") from refusal


def claim_for(
    toolkit: Toolkit,
    module: Module,
    arch: str,
    op: str,
    kind: Kind,
    ops: int,
    threads: int = 0,
    level: str = "",
    function: str = "",
    folder: Path | None = None,
) -> KernelClaim:
    """`op` is a name in isa/, or any PTX instruction, which is then assembled in `folder`.

    Raises Emulated, or BadInput for an operation or a function that does not exist.
    """
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="calib-verify-") as scratch:
            return claim_for(toolkit, module, arch, op, kind, ops, threads, level, function, Path(scratch))
    _check_spelling(op)
    kernels = read_ptx(module.ptx)
    name = _choose(kernels, function)
    claim = KernelClaim(name, op, kind, ops, (), threads, level)
    if op in gpu_operations():
        form = _form(op, arch)
        written = _as_written(form.ptx, kernels[name])
        alike = same_instruction(written.replace(".ftz", ""), form.ptx.replace(".ftz", ""))
        claim = replace(claim, op=written, lowering=form.sass if alike else ())
        if form.family == "tcgen05":
            claim = replace(claim, descriptor=Mma.of(form).instruction_descriptor, any_shape=True)
    if claim.lowering:
        return claim
    try:
        return replace(
            claim, lowering=find_lowering(toolkit, claim.op, arch, module.ptx, kernels[name], folder)
        )
    except NotDisassembled as refusal:
        raise BadInput(str(refusal)) from refusal


def _check_spelling(op: str) -> None:
    if op not in gpu_operations() and (not PTX_SPELLING.fullmatch(op) or "_" in op.partition(".")[0]):
        nearest = get_close_matches(op, list(gpu_operations()), 1)
        remedy = f"did you mean {nearest[0]}?" if nearest else "write it without operands, as in fma.rn.f32"
        raise BadInput(f"`{op}` is neither one of calib's operations nor a PTX instruction", remedy)


def _form(op: str, arch: str) -> Form:
    known = table_architecture(arch)
    if known is None:
        raise BadInput(f"calib's tables do not describe {arch}", f"give {op} as its PTX instruction")
    form = form_of(op, known)
    if form.lacks:
        raise BadInput(f"{arch} cannot do {op}: {form.lacks}")
    return form


def _as_written(op: str, kernel: PtxFunction) -> str:
    """The kernel's own instruction, where it is another way to do what a table's entry does."""
    opcodes = [instruction.opcode for instruction in kernel.listing.instructions]
    return op if op in opcodes else next((each for each in opcodes if same_operation(op, each)), op)


def _choose(kernels: Mapping[str, PtxFunction], function: str) -> str:
    """The kernel of that name, mangled or not; with no name, the only one that reads the clock."""
    if function in kernels:
        return function
    if function:
        fitting = [name for name in kernels if name.startswith("_Z") and f"{len(function)}{function}" in name]
    else:
        timed = [n for n, k in kernels.items() if any(i.role == "clock" for i in k.listing.instructions)]
        fitting = timed or list(kernels)[:1]
    if len(fitting) == 1:
        return fitting[0]
    if not kernels:
        raise BadInput("the file holds no kernel", "define a __global__ function, and instantiate a template")
    cause = f"{len(fitting)} kernels fit" if fitting else f"there is no kernel {function}"
    raise BadInput(cause, f"name the function, one of: {', '.join(fitting or kernels)}")
