"""Tells which tool wrote a file of counters, and reads one of its runs."""

import re
from collections.abc import Sequence
from typing import TypeVar

from calib import simulators
from calib.core.errors import BadInput
from calib.core.profile import Reading, most_possible
from calib.counters import cachegrind, perf_stat, toplev
from calib.counters.margins import without_margins

Run = TypeVar("Run")
SIMULATORS = {reader.SOURCE: reader for reader in simulators.profile_readers()}
RECOGNISERS = {
    perf_stat.SOURCE: perf_stat.is_perf_stat,
    toplev.SOURCE: toplev.is_toplev,
    cachegrind.SOURCE: cachegrind.is_cachegrind,
    **{source: reader.recognises for source, reader in SIMULATORS.items()},
}
# A terminal's colours, and numbers too long to be counts.
_COLOUR, _ENDLESS = re.compile(r"\x1b\[[\d;]*m"), re.compile(r"\d(?:,?\d){40,}")
# Spaces that do not break, and the Arabic marks for decimals and thousands.
_PLAINER = str.maketrans("\u00a0\u202f\u066b\u066c", "  .,")


def read_counters(text: str, run: int | None = None) -> Reading:
    """`run` counts from 1, and is needed where the file holds several."""
    text = without_margins(_ENDLESS.sub("?", _COLOUR.sub("", text)).translate(_PLAINER))
    tools = [name for name, recognises in RECOGNISERS.items() if recognises(text)]
    if len(tools) > 1:
        raise BadInput(f"the file mixes the output of {' and '.join(tools)}", "give each a file of its own")
    if tools and (reader := SIMULATORS.get(tools[0])):
        reading = reader.reading_of(_chosen(reader.runs(text), run, reader.RUNS))
    elif tools == [cachegrind.SOURCE]:
        reading = _chosen(cachegrind.cachegrind_runs(text), run, "processes under Cachegrind")
    elif tools == [toplev.SOURCE]:
        reading = toplev.reading_of(_chosen(toplev.toplev_runs(text), run, "runs or cores from toplev"))
    elif runs := perf_stat.perf_runs(text):  # an excerpt has nothing to be recognised by but its rows
        reading = perf_stat.reading_of(_chosen(runs, run, "runs or cores from perf stat"))
    else:
        raise BadInput(
            f"the file holds no counts from perf stat, toplev, Cachegrind or {' or '.join(SIMULATORS)}"
            if text.strip()
            else "the file is empty",
            "perf stat and toplev print to standard error: save their counts with -o FILE. "
            "From a log, remove any label that starts each line",
        )
    _require_possible(reading)
    return reading


def _chosen(runs: Sequence[Run], run: int | None, kind: str) -> Run:
    if not runs:
        raise BadInput(f"the file is cut short: it holds no {kind}")
    if run is None and len(runs) > 1:
        raise BadInput(f"the file holds {len(runs)} {kind}", f"choose one with --nth, from 1 to {len(runs)}")
    if run is not None and not 1 <= run <= len(runs):
        raise BadInput(f"there is no run {run}: the file holds {len(runs)}", "--nth counts from 1")
    return runs[(run or 1) - 1]


def _require_possible(reading: Reading) -> None:
    for name, value in reading.metrics.items():
        if value > most_possible(name):
            raise BadInput(
                f"{reading.source}'s counts make {name} {value:g}, which no processor can do",
                "count a longer run, with fewer events at once",
            )
