"""ptxas starts an 8- or 16-bit counter by setting half a register. The other half keeps what was there."""

from collections.abc import Sequence
from dataclasses import replace

from calib.core.listing import Instruction, Listing, matches, successors

SETS_LOW_HALF = "0x7610"
AND = "0xc0"  # LOP3's table for its first two inputs
UPWARDS = r"U?IADD3?|VIADD|U?MOV|IMAD\.(IADD|MOV(\.U32)?)"  # no input bit affects a lower bit of the result


def clear_unused_halves(listing: Listing) -> Listing:
    """Takes a half that nothing looks at to be zero, so that the register's value can be known."""
    code = list(listing.instructions)
    starts = [at for at, i in enumerate(code) if _is_permute(i) and i.sources[1] == SETS_LOW_HALF]
    if not starts:
        return listing
    after = successors(code)
    for at in starts:
        if not _upper_half_matters(listing.instructions, after, at):
            code[at] = replace(code[at], sources=(*code[at].sources[:2], "RZ"))
    return replace(listing, instructions=tuple(code))


def _is_permute(instruction: Instruction) -> bool:
    return instruction.opcode in ("PRMT", "UPRMT") and len(instruction.sources) == 3


def _upper_half_matters(code: Sequence[Instruction], after: Sequence[Sequence[int]], start: int) -> bool:
    pending = [(start, place) for place in code[start].writes]
    seen = set(pending)
    while pending:
        writer, place = pending.pop()
        for at in after[writer]:
            user = code[at]
            tainted = {place} if user.guard or place not in user.writes else set()
            if user.flow in ("call", "unknown"):
                return True
            if place in user.reads and not _ignores_upper_half(user, place):
                if not matches(UPWARDS, user.opcode) or len(user.writes) != 1:
                    return True
                tainted |= user.writes
            fresh = {(at, each) for each in tainted} - seen
            seen |= fresh
            pending += fresh
    return False


def _ignores_upper_half(user: Instruction, place: str) -> bool:
    if len(user.sources) < 3 or not user.sources[1].startswith("0x"):
        return False
    constant = int(user.sources[1], 16)
    if _is_permute(user):
        picked = {constant >> 4 * n & 7 for n in range(4)}
        return not any(
            user.sources[at] == place and picked & upper for at, upper in ((0, {2, 3}), (2, {6, 7}))
        )
    return matches(r"U?LOP3\.LUT", user.opcode) and user.sources[3:4] == (AND,) and constant <= 0xFFFF
