"""Prints a listing for people, with repeated runs folded."""

from calib.core.listing import Listing

LONGEST_PATTERN = 32
FEWEST_FOLDED = 4


def listing_text(listing: Listing, claim: str) -> str:
    """Each line starts with its offset, which is what branches name."""
    texts = [instruction.text for instruction in listing.instructions]
    lines = [f"{listing.function}:  ; claim: {claim}"]
    at = offset = 0
    while at < len(texts):
        length, times = _repeat_at(texts, at)
        start = offset
        for instruction in listing.instructions[at : at + length]:
            lines.append(f"{offset:#8x}  {instruction.text}")
            offset += instruction.size
        if times > 1:
            what = "the line" if length == 1 else f"the {length} lines"
            lines.append(f"{'':8}  ; {what} above, {times:,} times in all")
        offset = start + (offset - start) * times
        at += length * times
    return "\n".join(lines) + "\n"


def _repeat_at(texts: list[str], at: int) -> tuple[int, int]:
    """The length and count of the shortest pattern that repeats from `at`."""
    for length in range(1, LONGEST_PATTERN + 1):
        pattern, times = texts[at : at + length], 1
        while texts[at + length * times : at + length * (times + 1)] == pattern:
            times += 1
        if length * (times - 1) >= FEWEST_FOLDED:
            return length, times
    return 1, 1
