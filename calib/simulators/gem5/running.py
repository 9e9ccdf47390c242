"""Runs a static program in gem5, and reads what gem5 says of the system that it built."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from calib.core.benchmark import RunPlan
from calib.core.errors import BadInput
from calib.core.resources import data_folder
from calib.places.local.process import short_run_arguments
from calib.places.simulated.runner import Kind, Script, Simulation
from calib.simulators.gem5.statistics import CACHE_NAMES, event_counts, first_dump

KIND = Kind(
    "gem5",
    "CALIB_GEM5",
    ("gem5.opt", "gem5.fast", "gem5"),
    "https://www.gem5.org/documentation/general_docs/building",
)
PROGRAM, SCRIPT, RESULTS = "program", "system.py", "m5out"
STOCK = data_folder("emitters") / "gem5" / "stock.py.txt"
WRITTEN_BY_CALIB = b'"""A gem5 system written by calib'
TICKS_A_MICROSECOND = 10**6


def read_script(path: Path) -> Script:
    """A script of the user's may import its neighbours, so their text counts too."""
    path = path / SCRIPT if path.is_dir() else path
    try:
        text = path.read_bytes()
        if text.startswith(WRITTEN_BY_CALIB):
            return Script(text)
        neighbours = (each.read_bytes() for each in sorted(path.parent.glob("*.py")) if each.is_file())
        return Script(b"".join([text, *neighbours]), path)
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from error


def program_run(
    script: Script, binary: bytes, words: Sequence[str], read: Callable[[Path, str], str | None]
) -> Simulation:
    run = Simulation(
        ("--outdir", RESULTS, str(script.path or SCRIPT), f"./{PROGRAM}", *words), {PROGRAM: binary}, read
    )
    if script.path:
        return replace(run, depends=repr(script.text))
    return replace(run, files={**run.files, SCRIPT: script.text})


def benchmark_run(script: Script, binary: bytes, plan: RunPlan) -> Simulation:
    """Its result is the harness's line, with gem5's statistics as the first point's counts."""
    words = [word for event in plan.events for word in ("--count", event)]

    def read(folder: Path, printed: str) -> str | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            visit = json.loads((folder / "visit.json").read_bytes())
            if plan.events:
                statistics = first_dump((folder / RESULTS / "stats.txt").read_text(errors="replace"))
                visit["points"][0]["counts"] = event_counts(statistics)
            return json.dumps(visit, separators=(",", ":"))
        return None

    return program_run(script, binary, short_run_arguments(plan, words), read)


def description_run(script: Script, binary: bytes) -> Simulation:
    """Its result is JSON: gem5's `version`, and the system's `facts` by the names of FACTS."""

    def read(folder: Path, printed: str) -> str | None:
        version = re.search(r"^gem5 version (\S+)", printed, re.MULTILINE)
        with suppress(OSError, ValueError):
            facts = system_facts(json.loads((folder / RESULTS / "config.json").read_bytes()))
            return json.dumps({"version": version[1] if version else "of unknown version", "facts": facts})
        return None

    return program_run(script, binary, (), read)


def system_facts(config: Any) -> dict[str, float]:
    """From config.json. A cache's level is known only by its name."""
    facts: dict[str, float] = {"core_count": 1, "threads_per_core": 1, "numa_nodes": 1, "page_size": 4096}
    objects = {str(each.get("path")): each for each in _objects(config)}
    caches = [each for each in objects.values() if {"assoc", "size", "mshrs"} <= each.keys()]
    for level, pattern in CACHE_NAMES.items():
        for cache in [each for each in caches if re.fullmatch(pattern, str(each.get("name")))][:1]:
            facts |= {f"{level}_size": cache["size"], f"{level}_ways": cache["assoc"]}
    for each in objects.values():
        if "cache_line_size" in each:
            facts["cache_line_size"] = each["cache_line_size"]
        periods = objects.get(str(each.get("clk_domain")), {}).get("clock")
        if "cpu_id" in each and periods:
            facts["clock"] = round(TICKS_A_MICROSECOND / periods[0])
    sizes = [cache["size"] for cache in caches]
    return facts | {"largest_cache": max(sizes, default=0), "all_caches": sum(sizes)}


def _objects(value: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _objects(inner)
