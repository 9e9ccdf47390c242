"""Reads the top-down shares that pmu-tools' toplev prints, plain or as CSV."""

import re
from collections import defaultdict

from calib.core.errors import BadInput
from calib.core.profile import TOP_DOWN, Reading
from calib.counters.perf_stat.top_down import LEVEL_ONE, Intervals, over_whole_run, within_range

SOURCE = "toplev"
SUMMARY = "SUMMARY"
OLDER_NAMES = {
    "frontend_latency": "fetch_latency",
    "fe_latency": "fetch_latency",
    "ifetch_latency": "fetch_latency",
    "frontend_bandwidth": "fetch_bandwidth",
    "fe_bandwidth": "fetch_bandwidth",
    "ifetch_bandwidth": "fetch_bandwidth",
}
_GAP = r"[^\w\n.#-]"
_NODE = re.compile(
    rf"[ \"]*(?:(?P<time>\d+\.\d+|{SUMMARY}){_GAP}+)?"
    rf"(?:(?P<core>[SC]\d+(?:-[CT]\d+)*|(?:CPU)?\d+|core|atom){_GAP}+)?"
    rf"(?:(?:FE|BAD|BE|RET|Info)[\w/.]*{_GAP}+)?"
    r"(?P<node>(?:Frontend_Bound|Bad_Speculation|Backend_Bound|Retiring)(?:\.\w+)?|IPC)(?![\w.])(?P<rest>.*)"
)
_NUMBER = r"-?\d{1,3}[.,]\d+"
_VALUE_FORMS = (
    re.compile(rf":?\s+(?:%\s?(?:Slots)?|Metric)\s+(?P<value>{_NUMBER})(?![\d.,]|\s+-?\d)"),
    re.compile(rf":?\s+(?P<value>{_NUMBER})\s*(?:\+-\s*\S+\s*)?(?:%|Metric)"),
    re.compile(rf'"?(?P<gap>[^\w ])"?(?P<value>{_NUMBER}|\d{{1,3}})"?(?P=gap)"?(?:%|Metric)'),
)
_HEADING = re.compile(r'"?# \d[\w.-]*(?:, [\w.-]+)* on |.{0,20}\bArea\W+Value\b')


def is_toplev(text: str) -> bool:
    nodes = (_NODE.match(line[:300]) for line in text.split("\n") if "_" in line or "Retiring" in line)
    return any(node and node["node"] != "IPC" and re.search(r"[\d%]", node["rest"]) for node in nodes)


def toplev_runs(text: str) -> list[Intervals]:
    """Each core is a run of its own: nothing in the file says how much of the work it did."""
    runs: list[dict[str, dict[str, dict[str, float]]]] = [{}]
    latest = 0.0
    for line in text.split("\n"):
        if _HEADING.match(line):
            runs.append({})
        if not (found := _NODE.match(line[:300])) or (value := _value(found)) is None:
            continue
        name = found["node"].rpartition(".")[2].lower()
        name, core, time = OLDER_NAMES.get(name, name), found["core"] or "", found["time"] or ""
        seconds = float(time) if time[:1].isdigit() else latest
        if seconds < latest or runs[-1].get(core, {}).get(time, {}).get(name, value) != value:
            runs.append({})
        latest = seconds
        if name in (*TOP_DOWN, "ipc"):
            runs[-1].setdefault(core, defaultdict(dict))[time][name] = value
    cores = (intervals for run in runs for intervals in run.values())
    return [core for core in cores if any(values.keys() - {"ipc"} for values in core.values())]


def reading_of(intervals: Intervals) -> Reading:
    values, notes = over_whole_run(intervals)
    ipc = values.pop("ipc", 0)
    shares, notes = within_range({name: percent / 100 for name, percent in values.items()}, notes)
    if not shares:
        raise BadInput(
            "; ".join(["toplev gave no usable share that is in every interval", *notes]),
            "run it for longer, with -v",
        )
    if not shares.keys() >= set(LEVEL_ONE):
        notes.append("toplev hides small shares, so some are missing; -v shows them all")
    return Reading(SOURCE, shares | ({"ipc": ipc} if ipc > 0 else {}), notes=tuple(notes))


def _value(node: re.Match[str]) -> float | None:
    for form in _VALUE_FORMS:
        if found := form.match(node["rest"]):
            return float(found["value"].replace(",", "."))
    if (
        node["node"] != "IPC"
        and re.match(r"\W*[\d%]", node["rest"])
        and not re.search(r"(?i)\b(?:nan|n/a)\b", node["rest"])
    ):
        raise BadInput(
            "a line of toplev's is cut short, or has a column for each CPU", "run it again, without --columns"
        )
    return None
