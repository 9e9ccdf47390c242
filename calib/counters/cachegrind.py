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
_COUNT = r"(?<![\w.,])\d+(?:,\d{3})*(?![\w.,])"
_SUMMARY_LINE = re.compile(r"^(?:==([\d:. ]+)== +)?([A-Z]\w*(?: +[a-z]+)?): +(\d.*)$", re.MULTILINE)


def is_cachegrind(text: str) -> bool:
    return bool(
        re.search(r"^(events: +Ir\b|Events shown: +Ir\b|(==[\d:. ]+== +)?I +refs:)", text, re.MULTILINE)
    )


def cachegrind_runs(text: str) -> list[Reading]:
    """A log has a summary for each process, and output files may have been joined."""
    if not re.search(r"^(events|Events shown):", text, re.MULTILINE):
        return [reading_of([events], None) for events in _summaries(text)]
    *files, rest = re.split(r"(?m)(^(?:summary:|totals:|.*PROGRAM TOTALS).*\n?)", text)
    parts = [start + totals for start, totals in zip(files[::2], files[1::2], strict=True)] + [rest]
    headed = (part for part in parts if re.search(r"^(events|Events shown):", part, re.MULTILINE))
    return [reading_of([events_in(part)], geometry_in(part)) for part in headed]


def _summaries(text: str) -> list[dict[str, int]]:
    """Processes that end together mix their lines, so lines are grouped by process number."""
    runs: list[dict[str, int]] = []
    latest: dict[str, dict[str, int]] = {}
    for line in _SUMMARY_LINE.finditer(text):
        process, label = (line[1] or "").rpartition(" ")[2], " ".join(line[2].split())
        names, counts = SUMMARY.get(label, "").split(), _counts(line[3])
        if names == ["Ir"]:
            latest[process] = {}
            runs.append(latest[process])
        if names and process in latest:
            unended = line.end() == len(text) and len(names) == 1
            if unended or len(counts) != 2 * len(names) - 1 or counts[0] != sum(counts[-len(names) :]):
                raise BadInput(f"Cachegrind's line of {label} is cut short, or its parts do not add up")
            latest[process] |= zip(names, counts[-len(names) :], strict=True)
    if any(("I1mr" in run) != ("DLmw" in run) or ("Bc" in run) != ("Bcm" in run) for run in runs):
        raise BadInput("Cachegrind's summary is cut short", "run it again")
    return runs


def events_in(text: str) -> dict[str, int]:
    """The totals of an output file, or of cg_annotate's."""
    names = re.findall(r"^(?:events|Events shown): +(.*)", text, re.MULTILINE)
    totals = re.search(r"^(?:summary|totals): +(.*\n?)|^(.*)PROGRAM TOTALS", text, re.MULTILINE)
    listed = re.sub(r"\([^()]*\)", "", totals[1] or totals[2] or "") if totals else ""
    if re.search(r"-\d", listed):
        raise BadInput("Cachegrind's totals are negative, so they are a difference of two runs")
    counts = _counts(listed)
    if len(names) != 1 or len(counts) != len(names[0].split()) or _lacks_last_digits(text, counts):
        raise BadInput("Cachegrind's file is cut short: its totals are missing or incomplete", "run it again")
    return dict(zip(names[0].split(), counts, strict=True))


def _lacks_last_digits(text: str, totals: list[int]) -> bool:
    """A file that stops at a digit is whole if its last column adds up."""
    if not text[-1:].isdigit() or not totals:
        return False
    rows = (line.split() for line in re.findall(r"^\d[\d ]*$", text, re.MULTILINE))
    return sum(int(row[-1]) for row in rows if len(row) == len(totals) + 1) > totals[-1]


def geometry_in(text: str) -> Geometry | None:
    caches = []
    for name in ("I1", "D1", "LL"):
        found = re.search(rf"{name} cache: +(\d+) B, (\d+) B, (?:(\d+)-way|direct)", text)
        if not found:
            return None
        caches.append(Cache(int(found[1]), int(found[3] or 1), int(found[2])))
        if not caches[-1].can_be_modelled:
            raise BadInput(f"Cachegrind's file is damaged: its {name} cache is impossible", "run it again")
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
