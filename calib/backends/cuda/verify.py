"""Proves anyone's CUDA kernel: compiles it, states its claim, and hands both to the prover."""

import codecs
import re
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from calib.backends.cuda.methods.matrix_operands import Mma
from calib.backends.cuda.prover.code import prove_kernel, rejection
from calib.backends.cuda.toolchain.device_code import preprocess, translate_device_code
from calib.backends.cuda.toolchain.kernel_arguments import known_values, parameter_names
from calib.backends.cuda.toolchain.lowering import find_lowering
from calib.backends.cuda.toolchain.nvcc_flags import NvccFlags, read_flags
from calib.backends.cuda.toolchain.toolkit import Module, Toolkit, find_toolkit
from calib.core.errors import BadInput, Emulated
from calib.core.kernel import KernelClaim, Kind, Part
from calib.core.listing import Listing
from calib.core.verdict import Verdict
from calib.isas.disassemble import NotDisassembled
from calib.isas.sass.listing import read_sass, sass_text
from calib.isas.sass.ptx import PtxFunction, read_ptx
from calib.isas.sass.ptx_forms import GPU_ARCHITECTURES, Form, form_of, gpu_operations, table_architecture
from calib.isas.sass.ptx_fusion import with_fused
from calib.isas.sass.ptx_spelling import (
    PTX_SPELLING,
    is_machine_opcode,
    mac_count,
    same_instruction,
    same_operation,
)
from calib.isas.sass.table import alternatives_to
from calib.toolchain.compiler import CompileFailed
from calib.toolchain.source_file import read_source_file
from calib.validate.prover.flaw import CompilerFlaw, Flaw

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
    cflags: str = "",
    arguments: Mapping[str, str] | None = None,
    mixed: Mapping[str, int] | None = None,
) -> Verification:
    """`path` is CUDA, or PTX if its name ends in .ptx. `cflags` are nvcc's, and `arguments` the kernel's.

    `mixed` counts the other loads and stores of a stream, by operation.
    """
    if not re.fullmatch(r"sm_\d{2,3}[af]?", arch):
        raise BadInput(f"{arch} is not an architecture", f"name one such as {', '.join(GPU_ARCHITECTURES)}")
    _check_spelling(op)
    if not path.is_file():
        raise BadInput(f"{path} is not a file")
    flags = read_flags(cflags, path.absolute().parent)
    toolkit = find_toolkit().with_flags(flags.compiler)
    with tempfile.TemporaryDirectory(prefix="calib-verify-") as scratch:
        folder = Path(scratch)
        module, source = _compile(toolkit, path, arch, flags, folder)
        kernels = read_ptx(module.ptx)
        name = _choose(kernels, function, op)
        sass = read_sass(module.sass)[name]
        names = parameter_names(source, name, len(kernels[name].declared)) if arguments else ()
        given = known_values(arguments or {}, names, kernels[name], sass)
        try:
            claim = claim_for(toolkit, module, arch, op, kind, ops, threads, level, name, folder)
            premises = ""
            for other, count in (mixed or {}).items():
                parts = claim_for(toolkit, module, arch, other, kind, count, 0, "", name, folder).lowering
                opcode = parts[0].opcode if parts else re.escape(other)
                claim = replace(claim, beside=(*claim.beside, Part(opcode, count)))
                premises += f", among them {count:,} {other}"
            premises += "".join(f", given {each} = {value}" for each, value in (arguments or {}).items())
            verdict, flaw = Verdict.ok(prove_kernel(claim, sass, kernels[name], given) + premises), None
        except Emulated as emulated:
            flaw = CompilerFlaw("emulated", emulated.cause, emulated.remedy)
        except Flaw as found:
            flaw = found
    if flaw:
        cause = "ptxas" if isinstance(flaw, CompilerFlaw) else "source"
        return Verification(name, rejection(flaw), flaw.name, cause, toolkit.nvcc.version, sass_text(sass))
    return Verification(name, verdict, "", "", toolkit.nvcc.version, sass_text(sass))


def _compile(toolkit: Toolkit, path: Path, arch: str, flags: NvccFlags, folder: Path) -> tuple[Module, str]:
    """Gives the preprocessed source too. nvcc hands file names to a shell, so it is given a copy."""
    is_ptx, data = path.suffix == ".ptx", read_source_file(path)
    ptx, source = folder / "calib-copy.ptx", ""
    copy = ptx if is_ptx else ptx.with_suffix(".cu")
    copy.write_bytes(data.removeprefix(codecs.BOM_UTF8))
    try:
        if not is_ptx:
            source = preprocess(toolkit, copy, path.absolute().parent, arch, flags.preprocessor)
            translate_device_code(toolkit, source, arch, ptx)
        return toolkit.assemble(ptx, arch, folder), source
    except (CompileFailed, NotDisassembled) as refusal:
        cause = str(refusal).replace(f"{folder}/", "").replace(copy.name, path.name)
        remedy = 'give its folder, as in --cflags "-I include"' if "No such file" in cause else ""
        raise BadInput(f"{path} does not compile for {arch}: {cause}", remedy) from refusal
    except FileNotFoundError as error:
        raise BadInput(
            "with these flags nvcc makes no code", "leave out any that choose its output"
        ) from error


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
    """`op` is a name in isa/, a SASS opcode, or any PTX instruction, which is then assembled in `folder`.

    Raises Emulated, or BadInput for an operation or a function that does not exist.
    """
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="calib-verify-") as scratch:
            return claim_for(toolkit, module, arch, op, kind, ops, threads, level, function, Path(scratch))
    _check_spelling(op)
    kernels = read_ptx(module.ptx)
    name = _choose(kernels, function, op)
    claim = KernelClaim(name, op, kind, ops, (), threads, level)
    if is_machine_opcode(op):
        return replace(claim, lowering=_as_found(op, read_sass(module.sass)[name]))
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
        kernel = with_fused(kernels[name], claim.op)
        return replace(claim, lowering=find_lowering(toolkit, claim.op, arch, module.ptx, kernel, folder))
    except NotDisassembled as refusal:
        raise BadInput(str(refusal)) from refusal


def _check_spelling(op: str) -> None:
    is_ptx = PTX_SPELLING.fullmatch(op) and "_" not in op.partition(".")[0]
    if op not in gpu_operations() and not is_ptx and not is_machine_opcode(op):
        nearest = get_close_matches(op, list(gpu_operations()), 1)
        remedy = f"did you mean {nearest[0]}?" if nearest else "write it without operands, as in fma.rn.f32"
        raise BadInput(f"`{op}` is neither one of calib's operations nor a PTX or SASS instruction", remedy)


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


def _as_found(op: str, sass: Listing) -> tuple[Part, ...]:
    """An opcode may leave out its last modifiers. It then means the commonest timed form."""
    # ptxas also writes moves, and empty matrix instructions, with the opcodes of real work.
    code = [i for i in sass.instructions if i.role != "move" and (i.role, i.results) != ("tensor", ("RZ",))]
    clocks = [at for at, instruction in enumerate(code) if instruction.role == "clock"] or [0]
    for stretch in (code[clocks[0] : clocks[-1]], code):
        forms = Counter(i.opcode for i in stretch if f"{i.opcode}.".startswith(f"{op}."))
        if forms:
            return (Part(alternatives_to(forms.most_common(1)[0][0], op)),)
    return ()


def _choose(kernels: Mapping[str, PtxFunction], function: str, op: str) -> str:
    """The kernel of that name, mangled or not; else the only one that reads the clock, or that times `op`."""
    if function in kernels:
        return function
    if function:
        fitting = [name for name in kernels if name.startswith("_Z") and f"{len(function)}{function}" in name]
    else:
        timed = [n for n, k in kernels.items() if any(i.role == "clock" for i in k.listing.instructions)]
        holding = [
            n for n in timed if any(same_instruction(op, i.opcode) for i in kernels[n].listing.instructions)
        ]
        fitting = holding or timed or list(kernels)[:1]
    if len(fitting) == 1:
        return fitting[0]
    if not kernels:
        raise BadInput("the file holds no kernel", "define a __global__ function, and instantiate a template")
    cause = f"{len(fitting)} kernels fit" if fitting else f"there is no kernel {function}"
    raise BadInput(cause, f"name the function, one of: {', '.join(fitting or kernels)}")
