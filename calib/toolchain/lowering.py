"""Finds what ptxas makes of any PTX instruction, and whether that is the instruction or an imitation of it."""

import re
from collections import Counter
from pathlib import Path

from calib.core.errors import BadInput, Emulated
from calib.core.kernel import Part
from calib.core.listing import Instruction, Listing
from calib.toolchain.compiler import CompileFailed
from calib.toolchain.cuda import Toolkit
from calib.toolchain.lowering_probe import COUNTS, harness_space, probe_text
from calib.toolchain.ptx import PtxFunction
from calib.toolchain.ptx_spelling import same_but_for_caching, same_instruction
from calib.toolchain.sass import read_sass
from calib.toolchain.sass_table import alternatives_to, is_issued_once, is_joinery, role_of

LONGEST_SPLIT = 10  # instructions of mixed kinds; integer division takes twice as many
HARNESS = {"shared": r"(LDS|STS)\b.*", "global": r"(LDG|STG)\..*STRONG\.SYS"}
UNKNOWN_TO_PTXAS = re.compile(
    r"Not a name of any|Unknown modifier|not supported|requires|Illegal modifier|syntax error|Unexpected"
    r" instruction types|Incorrect instruction type|Unknown symbol",
    re.IGNORECASE,
)


def find_lowering(
    toolkit: Toolkit, op: str, arch: str, ptx: str, kernel: PtxFunction, folder: Path
) -> tuple[Part, ...]:
    """Takes the operands' types from `kernel`. With no such instruction there, it finds no lowering.

    Raises BadInput for what ptxas does not accept on `arch`, and Emulated.
    """
    code = kernel.listing.instructions
    models = [i for same in (same_instruction, same_but_for_caching) for i in code if same(op, i.opcode)]
    clocks = [at for at, instruction in enumerate(code) if instruction.role == "clock"] or [0]
    timed = Counter(i for i in code[clocks[0] : clocks[-1]] if i.opcode in {m.opcode for m in models[:1]})
    model = timed.most_common(1)[0][0] if timed else next(iter(models), None)
    version = re.search(r"^\s*\.version\s+([\d.]+)", ptx, re.MULTILINE)
    probe = folder / "lowering.probe.ptx"
    probe.write_text(probe_text(op, arch, version[1] if version else "9.0", model, kernel), encoding="utf-8")
    try:
        listings = read_sass(toolkit.assemble(probe, arch, folder).sass)
    except CompileFailed as refusal:
        if not model and not UNKNOWN_TO_PTXAS.search(str(refusal)):
            return ()
        cause = re.split(r"(?:error|fatal)\s*: ", str(refusal))[-1 if "; " not in str(refusal) else 1]
        raise BadInput(f"ptxas does not accept {op} for {arch}: {cause.partition('; ')[0]}") from refusal
    return _parts(op, arch, *(listings[f"probe_{count}"] for count in COUNTS))


def _work(op: str, listing: Listing) -> list[Instruction]:
    harness = re.compile(HARNESS[harness_space(op)])
    idle = ("padding",) if op.startswith("mov.") else ("padding", "move")
    return [i for i in listing.instructions if i.role not in idle and not harness.fullmatch(i.opcode)]


def _parts(op: str, arch: str, shorter: Listing, longer: Listing) -> tuple[Part, ...]:
    added = Counter(i.opcode for i in _work(op, longer))
    added.subtract(i.opcode for i in _work(op, shorter))
    opcodes = [opcode for opcode, count in added.most_common() if count > 0]
    # These take uniform operands, and the probe's own cost a loop of conversions that no real kernel has.
    if alone := [o for o in opcodes if is_issued_once(o) or role_of(o).name == "tensor"]:
        return (Part(re.escape(next((o for o in alone if "64x8x16.F16" not in o), alone[0]))),)

    counts: Counter[str] = Counter()
    named: dict[str, str] = {}
    for opcode in opcodes:
        pattern = alternatives_to(opcode, op)
        counts[pattern] += added[opcode]
        named.setdefault(pattern, opcode)
    each = {pattern: round(count / (COUNTS[1] - COUNTS[0])) for pattern, count in counts.items()}
    each = {pattern: count for pattern, count in each.items() if count}
    if reason := _emulation(op, {named[pattern]: count for pattern, count in each.items()}):
        raise Emulated(f"{arch} has no instruction for {op}: {reason}", "time an instruction that it has")

    def weight(pattern: str) -> tuple[int, bool]:
        return role_of(named[pattern]).latency, not is_joinery(named[pattern])

    heaviest = max(map(weight, each), default=None)
    return tuple(Part(pattern, count, glue=weight(pattern) != heaviest) for pattern, count in each.items())


def _emulation(op: str, counts: dict[str, int]) -> str:
    roles = {role_of(opcode).name for opcode in counts}
    listed = " + ".join(f"{count} {opcode}" for opcode, count in list(counts.items())[:5])
    if any(opcode.startswith("CALL") for opcode in counts):
        return "ptxas calls a helper routine for it"
    if "branch" in roles:
        return "ptxas writes a routine with branches for it"
    if op.startswith(("mma.", "wmma.mma.")):
        return f"ptxas makes {listed} of it" if roles != {"matrix"} else ""
    if len(counts) > 2 and sum(counts.values()) > LONGEST_SPLIT:
        return f"ptxas makes {sum(counts.values())} instructions of it, among them {listed}"
    return ""
