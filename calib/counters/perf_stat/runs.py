"""Finds perf's rows among other output, and tells its runs apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from calib.counters.perf_stat.events import event_named
from calib.counters.perf_stat.metric_table import MetricTable
from calib.counters.perf_stat.rows import (
    SUMMARY,
    Row,
    csv_row,
    json_row,
    plain_row,
    separators_in,
    with_running_times,
)
from calib.counters.perf_stat.top_down import Intervals

HEADER, FOOTER, STARTED = "Performance counter stats for", "seconds time elapsed", "# started on"
AGAIN = "run perf stat again, with -o FILE"
LONGEST_LINE = 1000


@dataclass(frozen=True)
class Run:
    """`fault` says why it cannot be read. It is raised only if this run is the one chosen.

    A top-down `table` stands in place of rows. Each core is a run, as nothing says how much work it did.
    """

    rows: Sequence[Row]
    fault: str = ""
    table: Intervals | None = None


@dataclass
class _Block:
    framed: bool = False
    ended: bool = False
    fault: str = ""
    rows: list[Row] = field(default_factory=list)
    table: MetricTable = field(default_factory=MetricTable)


def is_perf_stat(text: str) -> bool:
    return HEADER in text or '"counter-value"' in text


def perf_runs(text: str) -> list[Run]:
    text = with_running_times(text)
    blocks = _blocks(text, loose=False)
    if not any(block.rows or block.framed or block.fault or block.table.cores for block in blocks):
        blocks = _blocks(text, loose=True)
        if not any(event_named(row.event) for block in blocks for row in block.rows):
            return []
    runs: list[Run] = []
    for block in blocks:
        for run in _runs_in(block):
            if runs and _summarises(run, runs[-1]):
                runs.pop()
            runs.append(run)
    return runs


def _blocks(text: str, loose: bool) -> list[_Block]:
    """A program may print "12 cycles" too, so a plain row needs a heading or a time unless `loose`."""
    blocks, separator = [_Block()], ""
    lines = _with_an_object_a_line(text).split("\n")
    for number, line in enumerate(lines, 1):
        line, block = line[:LONGEST_LINE].rstrip("\r"), blocks[-1]
        if HEADER in line or line.startswith(STARTED):
            blocks.append(_Block(framed=HEADER in line))
        elif FOOTER in line:
            block.ended = True
            blocks.append(_Block())
        elif line.strip() and not block.table.takes(line) and not line.startswith("#"):
            line = re.sub(" {5,}", "    ", line)
            row = json_row(line)
            for candidate in () if row or block.framed else _separators(line, separator):
                if row := csv_row(line, candidate):
                    separator = candidate
                    break
            if not row and (row := plain_row(line)) and not (block.framed or row.time or loose):
                continue
            if row:
                block.rows.append(row)
            elif block.framed and block.rows and not lines[number - 2].strip():
                blocks.append(_Block())  # the counts were pasted without their last line
            elif _is_broken(line, block.framed) or (
                number == len(lines) and block.rows and re.match(r"\s*(?:[\d{<]|CPU\d|S\d)", line)
            ):
                block.fault = (
                    "a line of perf's counts is cut short, starts with a log's label, "
                    "or other output has run into it"
                )
    return blocks


def _with_an_object_a_line(text: str) -> str:
    """Undoes what a JSON formatter does."""
    if '"counter-value"' not in text:
        return text
    text = re.sub(r"\{[ \t]*\n[^{}]*\}", lambda found: " ".join(found[0].split()), text)
    return re.sub(r"\}, ?\{", "}\n{", text)


def _separators(line: str, last: str) -> Iterator[str]:
    if last:
        yield last
    yield from separators_in(line)
    yield from (each for each in ",;\t" if each * 2 in line or f'{each}""{each}' in line)


def _is_broken(line: str, framed: bool) -> bool:
    before_event = r"(\s)" if framed else r"([^\w\s]|\t)\1"
    return any(
        event_named(name) for _, name in re.findall(rf"[\d>]\s*?{before_event}([A-Za-z][\w./:-]*)", line)
    )


def _runs_in(block: _Block) -> list[Run]:
    tables = [Run([], block.table.fault, table) for table in block.table.cores.values()]
    if not block.rows and (tables or block.table.fault):
        return tables or [Run([], block.table.fault)]
    return _counted_runs(block) + tables


def _counted_runs(block: _Block) -> list[Run]:
    if block.framed:
        cut = "" if block.rows else "perf's output is cut short: it has no counts"
        return [Run(block.rows, block.fault or ("" if block.ended else cut or _uneven(block.rows)))]
    parts: list[Sequence[Row]] = []
    for timed, rows in groupby(block.rows, _is_timed):
        parts += (_split_where_time_restarts if timed else _split_where_events_repeat)(list(rows))
    return [Run(rows, block.fault or _uneven(rows)) for rows in parts or [[]] * bool(block.fault)]


def _is_timed(row: Row) -> bool:
    return bool(re.fullmatch(r"\d+(?:\.\d+)?", row.time))


def _split_where_time_restarts(rows: list[Row]) -> list[list[Row]]:
    parts = [rows[:1]]
    for row in rows[1:]:
        if float(row.time) < float(parts[-1][-1].time):
            parts.append([])
        parts[-1].append(row)
    return parts


def _split_where_events_repeat(rows: list[Row]) -> list[list[Row]]:
    """One run may count an event in several groups, but it has one clock and does not repeat its list."""
    parts: list[list[Row]] = []
    for row in rows:
        if not parts or (row.event and (row.place, row.event) == (rows[0].place, rows[0].event)):
            parts.append([])
        parts[-1].append(row)
    lists = {tuple(row.event for row in part) for part in parts[:-1]}
    last = tuple(row.event for row in parts[-1])
    repeated = len(lists) == 1 and lists.pop()[: len(last)] == last
    return parts if repeated or "-clock" in rows[0].event else [rows]


def _uneven(rows: Sequence[Row]) -> str:
    if rows and _is_timed(rows[0]):
        first, last = ({row.event for row in rows if row.time == end.time} for end in (rows[0], rows[-1]))
        if any(map(event_named, first - last)):
            return "perf's output is cut short: its last interval lacks events that the first has"
    cpus: dict[str, dict[str, set[tuple[str, str]]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        if re.fullmatch(r"(?:CPU)?\d+|[SN]\d+(?:-[A-Z]+\d+)*", row.place) and (
            event := event_named(row.event)
        ):
            cpus[event.core_type][row.event].add((row.time, row.place))
    for events in cpus.values():
        *earlier, latest = events.values()
        if earlier and all(latest < each for each in earlier):
            return "perf's output is cut short: its last event lacks CPUs that the others have"
    return ""


def _summarises(run: Run, before: Run) -> bool:
    """--summary prints the totals after the intervals, and only CSV labels them."""
    if not (run.rows and before.rows and _is_timed(before.rows[0])) or _is_timed(run.rows[0]):
        return False
    exact = {row.event for row in run.rows if row.count is not None and row.running == 1}
    totals: list[Counter[str]] = [Counter(), Counter()]
    for total, rows in zip(totals, (run.rows, before.rows), strict=True):
        for row in rows:
            total[row.event] += (row.count or 0) * (row.event in exact)
    alike = {row.event for row in run.rows} == {row.event for row in before.rows}
    scaled_only = not exact and any(row.count for row in run.rows)
    return run.rows[0].time == SUMMARY or (alike and not scaled_only and totals[0] == totals[1])
