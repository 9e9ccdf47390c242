"""Finds what ptxas makes of any PTX instruction, and whether that only imitates it."""

import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from calib.backends.cuda.toolchain.toolkit import Toolkit
from calib.core.errors import BadInput, CalibError, Emulated
from calib.core.kernel import Part
from calib.core.listing import Instruction, Listing
from calib.core.templates import fill
from calib.isas.sass.ptx import NAME, PtxFunction
from calib.isas.sass.ptx_spelling import mac_count, same_but_for_caching, same_instruction
from calib.isas.sass.table import alternatives_to, is_issued_once, is_joinery, role_of
from calib.toolchain.compiler import CompileFailed

COUNTS = (4, 8)
# With a constant operand, ptxas may turn these into something cheaper, which is not what the claim names.
REDUCIBLE = ("add", "sub", "mul", "mad", "fma", "div", "rem", "mul24", "mad24")
# These take lanes, bits or scale factors to select, and cost more where ptxas does not know which.
SELECTING = ("shfl", "vote", "match", "redux", "bar", "bfe", "bfi", "prmt")
LITERAL = re.compile(r"-?[\d.].*")
LONGEST_SPLIT = 10  # instructions of mixed kinds; integer division takes twice as many
MOVES = r"MOV|IMAD\.MOV(\.U32)?|IMAD\.U32"
HARNESS = {"shared": r"(LDS|STS)\b.*", "global": r"(LDG|STG)\..*STRONG\.SYS"}
UNKNOWN_TO_PTXAS = re.compile(
    r"Not a name of any|Unknown modifier|not supported|requires|Illegal modifier|syntax error|Unexpected"
    r" instruction types|Incorrect instruction type|Unknown symbol",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Register:
    name: str
    type: str
    is_read: bool
    is_kept: bool = False

    @property
    def bits(self) -> int:
        return 32 if self.type.endswith("16x2") else int(re.sub(r"\D", "", self.type))


def _harness_space(op: str) -> str:
    """Where the probe keeps its operands: somewhere that the instruction itself does not go."""
    return "global" if ".shared" in op or op.startswith(("ldmatrix", "stmatrix")) else "shared"


def find_lowering(toolkit: Toolkit, op: str, arch: str, kernel: PtxFunction) -> tuple[Part, ...]:
    """Takes the operands' types from `kernel`. With no such instruction there, it finds no lowering.

    Raises BadInput for what ptxas does not accept on `arch`, and Emulated.
    """
    code = kernel.listing.instructions
    models = [i for same in (same_instruction, same_but_for_caching) for i in code if same(op, i.opcode)]
    clocks = [at for at, instruction in enumerate(code) if instruction.role == "clock"] or [0]
    timed = [i for i in code[clocks[0] : clocks[-1]] if models and i.opcode == models[0].opcode] or models
    model = timed[len(timed) // 2] if timed else None  # the first may have a constant for its input
    spelt = op
    if model and same_instruction(op, model.opcode):
        spelt = model.opcode
    elif model:  # a load or a store, whose operands suit the model's type
        spelt = f"{op.rpartition('.')[0]}.{model.opcode.rpartition('.')[2]}"
    operands, registers = _fresh_operands(spelt, model, kernel) if model else ([], [])
    probe = fill(
        Path(__file__).with_name("templates"),
        "lowering.ptx",
        version=kernel.header.get("version", "9.0"),
        arch=kernel.header.get("target", arch),
        counts=COUNTS,
        registers=registers,
        space=_harness_space(spelt),
        statement=f"{spelt} {', '.join(operands)}",
    )
    try:
        return _parts(op, arch, *_assembled(toolkit, probe, arch))
    except CompileFailed as refusal:
        if not model and not UNKNOWN_TO_PTXAS.search(str(refusal)):
            return ()
        cause = re.split(r"(?:error|fatal)\s*: ", str(refusal))[-1 if "; " not in str(refusal) else 1]
        if model and spelt == model.opcode:
            raise CalibError(f"calib cannot tell what {op} becomes: {cause}") from refusal
        raise BadInput(f"ptxas does not accept {op} for {arch}: {cause.partition('; ')[0]}") from refusal


@cache
def _assembled(toolkit: Toolkit, probe: str, arch: str) -> list[Listing]:
    with tempfile.TemporaryDirectory(prefix="calib-") as scratch:
        path = Path(scratch, "lowering.probe.ptx")
        path.write_text(probe, encoding="utf-8")
        listings = toolkit.assemble(path, arch, path.parent).listings
    return [listings[f"probe_{count}"] for count in COUNTS]


def _fresh_operands(op: str, model: Instruction, owner: PtxFunction) -> tuple[list[str], list[Register]]:
    """Like those of `model`, but each loaded anew, so that ptxas can neither fold nor share."""
    registers: list[Register] = []
    code, reducible = owner.listing.instructions, op.partition(".")[0] in REDUCIBLE
    used = {name for instruction in code for name in instruction.reads}
    writes = Counter(name for instruction in code for name in instruction.writes)
    constants = {
        i.results[0]: i.sources[0]
        for i in code
        if i.role == "move" and writes[i.results[0]] == 1 and LITERAL.fullmatch(i.sources[0])
    }

    def fresh(kind: str, is_read: bool, is_kept: bool = False) -> str:
        registers.append(Register(f"%fresh{len(registers)}", kind, is_read, is_kept))
        return registers[-1].name

    def result(found: re.Match[str]) -> str:
        name, kind = found[0], owner.type_of(found[0])
        return fresh(kind, op.startswith("wgmma"), kind != "pred" or name in used) if kind else name

    def source(operand: str) -> str:
        if reducible and LITERAL.fullmatch(operand):
            last = op.rpartition(".")[2]
            return fresh("b64" if last.endswith("64") else "b16" if last.endswith("16") else "b32", True)
        return NAME.sub(lambda found: value(found[0], operand.startswith("[")), operand)

    def value(name: str, is_address: bool) -> str:
        kind = owner.type_of(name) or ("b64" if is_address else "")
        selects = op.startswith(SELECTING) or (op.startswith("mma.") and kind.endswith("16"))
        is_data = not any(register.is_read for register in registers) and not op.startswith("bar")
        if selects and name in constants and not is_data:
            return constants[name]
        return fresh(kind, True) if kind else name

    return [*(NAME.sub(result, each) for each in model.results), *map(source, model.sources)], registers


def _work(op: str, listing: Listing) -> list[Instruction]:
    harness = re.compile(HARNESS[_harness_space(op)])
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

    guarded = {alternatives_to(i.opcode, op) for i in _work(op, longer) if i.guard}

    def weight(pattern: str) -> tuple[int, bool, bool]:
        return role_of(named[pattern]).latency, pattern not in guarded, not is_joinery(named[pattern])

    heaviest = max(map(weight, each), default=None)
    parts = [Part(pattern, count, glue=weight(pattern) != heaviest) for pattern, count in each.items()]
    # Moves may be part of it, as when a result lands in a uniform register. A matrix's only gather its tiles.
    moves = (_moves(longer) - _moves(shorter)) // (COUNTS[1] - COUNTS[0])
    return (*parts, Part(MOVES, moves, glue=True)) if moves > 0 and not mac_count(op) else tuple(parts)


def _moves(listing: Listing) -> int:
    return sum(instruction.role == "move" for instruction in listing.instructions)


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
