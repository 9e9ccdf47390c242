"""Reads Cachegrind's counts: its output file, cg_annotate's totals, or the summary that it prints."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from calib.core.errors import BadInput
from calib.core.profile import Cache, Geometry, Reading

SOURCE = "Cachegrind"
Events = Mapping[str, int]
PER_INSTRUCTION = {
    "l1i_mpki": (1000, "I1mr"),
    "l1d_mpki": (1000, "D1mr D1mw"),
    "llc_mpki": (1000, "ILmr DLmr DLmw"),
    "branch_mpki": (1000, "Bcm Bim"),
    "load_share": (1, "Dr"),
    "store_share": (1, "Dw"),
    "branch_share": (1, "Bc Bi"),
    "indirect_share": (1, "Bi"),
}
# A summary's line has a total, and may then split it in two.
SUMMARY = {
    "I refs": "Ir",
    "I1 misses": "I1mr",
    "LLi misses": "ILmr",
    "D refs": "Dr Dw",
    "D1 misses": "D1mr D1mw",
    "LLd misses": "DLmr DLmw",
    "Branches": "Bc Bi",
    "Mispredicts": "Bcm Bim",
}
_COUNT = r"(?<![\w.])\d[\d,]*(?![\w.])"
_SUMMARY_LINE = re.compile(r"^(?:==([\d:. ]+)== +)?([A-Z]\w*(?: +[a-z]+)?): +(\d.*)$", re.MULTILINE)


def is_cachegrind(text: str) -> bool:
    return bool(
        re.search(r"^(events: +Ir\b|Events shown: +Ir\b|(==[\d:. ]+== +)?I +refs:)", text, re.MULTILINE)
    )


def cachegrind_runs(text: str) -> list[Reading]:
    """A log has a summary for each process."""
    if re.search(r"^(events|Events shown):", text, re.MULTILINE):
        return [reading_of([events_in(text)], geometry_in(text))]
    runs: list[dict[str, int]] = []
    for _, label, rest in _SUMMARY_LINE.findall(text):
        names, counts = SUMMARY.get(" ".join(label.split()), "").split(), _counts(rest)
        runs += [{}] * (names == ["Ir"])
        if names and runs:
            if len(counts) != 2 * len(names) - 1 or counts[0] != sum(counts[-len(names) :]):
                raise BadInput(f"Cachegrind's line of {label} is cut short, or its parts do not add up")
            runs[-1] |= zip(names, counts[-len(names) :], strict=True)
    return [reading_of([events], None) for events in runs]


def events_in(text: str) -> dict[str, int]:
    """The totals of an output file, or of cg_annotate's."""
    names = re.search(r"^(?:events|Events shown): +(.*)", text, re.MULTILINE)
    totals = re.search(r"^(?:summary|totals): +(.*\n?)|^(.*)PROGRAM TOTALS", text, re.MULTILINE)
    counts = _counts(re.sub(r"\(.*?\)", "", totals[1] or totals[2])) if totals else []
    if not names or len(counts) != len(names[1].split()):
        raise BadInput("Cachegrind's file is cut short: its totals are missing or incomplete", "run it again")
    return dict(zip(names[1].split(), counts, strict=True))


def geometry_in(text: str) -> Geometry | None:
    caches = []
    for name in ("I1", "D1", "LL"):
        found = re.search(rf"{name} cache: +(\d+) B, (\d+) B, (?:(\d+)-way|direct)", text)
        if not found:
            return None
        caches.append(Cache(int(found[1]), int(found[3] or 1), int(found[2])))
    return Geometry(*caches)


def reading_of(processes: Iterable[Events], geometry: Geometry | None) -> Reading:
    total: Counter[str] = Counter()
    for events in processes:
        total.update(events)
    if not total["Ir"]:
        raise BadInput("Cachegrind counted no instructions")
    metrics = {
        name: scale * sum(total[event] for event in events.split()) / total["Ir"]
        for name, (scale, events) in PER_INSTRUCTION.items()
        if all(event in total for event in events.split())
    }
    return Reading(SOURCE, metrics, total["Ir"], geometry if "I1mr" in total else None)


def _counts(text: str) -> list[int]:
    return [int(each.replace(",", "")) for each in re.findall(_COUNT, text)]
