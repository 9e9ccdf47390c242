"""Calls to zlib and large copies, which a library or a device could take. These are only reported."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pycparser import c_ast

from calib.offload.arithmetic import constant_value
from calib.offload.catalogue.entries import TEMPLATES
from calib.offload.driver import BUFFER, NUMBER, Argument, Batch, Call, Driver
from calib.offload.findings import Opening
from calib.offload.measure.timing import Row, Stopwatch
from calib.offload.parse.c_types import Signature, Type
from calib.offload.parse.unit import Unhandled, Unit, walk
from calib.offload.project import Source

ZLIB = {
    "deflate": (r"deflate|compress2?|gzf?write", ("ISA-L", "QAT", "IAA")),
    "inflate": (r"inflate|uncompress2?|gzf?read", ("ISA-L", "QAT", "IAA")),
    "crc32": (r"crc32(_z)?", ("ISA-L", "IAA")),
    "adler32": (r"adler32(_z)?", ("ISA-L",)),
}
COPIES = {"memcpy", "memmove", "memset"}
LARGE_COPY = TIMED_BYTES = 1 << 16
DEVICES = {"QAT": Path("/dev/qat_adf_ctl"), "IAA": Path("/dev/iax"), "DSA": Path("/dev/dsa")}


def openings_in(file: str, unit: Unit) -> Iterator[Opening]:
    has_zlib = bool(unit.mentions("zlibVersion"))
    for function in unit.own_functions():
        with suppress(Unhandled):
            calls = [each for each in walk(unit.function(function)) if isinstance(each, c_ast.FuncCall)]
            line = unit.functions[function].tokens[0].line
            found = {}
            for call in calls:
                name = call.name.name if isinstance(call.name, c_ast.ID) else ""
                if has_zlib and name not in unit.functions and (work := _work_of(name)):
                    found[name] = ZLIB[work][1], ""
                elif (
                    name in COPIES
                    and call.args
                    and (constant_value(call.args.exprs[-1], unit) or 0) >= LARGE_COPY
                ):
                    found[name] = ("DSA",), f"{constant_value(call.args.exprs[-1], unit):,} bytes"
            yield from (Opening(file, function, line, name, *rest) for name, rest in found.items())


def measured(openings: Sequence[Opening], driver: Driver, stopwatch: Stopwatch) -> list[Opening]:
    works = sorted({_work_of(each.call) for each in openings} - {""})
    gains = _isal_gains(works, driver, stopwatch) if works else {}
    found = []
    for each in openings:
        gain, said = gains.get(_work_of(each.call), (None, each.note))
        present = [name for name in each.takers if name in DEVICES and DEVICES[name].exists()]
        absent = [name for name in each.takers if name in DEVICES and name not in present]
        notes = [
            said,
            *(f"this machine has {name}, which calib cannot time" for name in present),
            *[f"this machine has no {' or '.join(absent)}"] * bool(absent),
        ]
        found.append(replace(each, speed_up=gain, note="; ".join(notes)))
    return found


def _work_of(call: str) -> str:
    return next((work for work, (calls, _) in ZLIB.items() if re.fullmatch(calls, call)), "")


def _isal_gains(
    works: Sequence[str], driver: Driver, stopwatch: Stopwatch
) -> dict[str, tuple[float | None, str]]:
    word, path = Type("integer", 64), TEMPLATES / "zlib.c"
    signature = Signature(("data", "size"), (Type("pointer", 64), word), word, "", "")
    calls = [Call(f"with_{each}", signature) for each in works]
    libraries = []
    for is_isal in (0, 1):
        source = Source(
            path.name, path, path.read_text(), (f"-DISAL={is_isal}", "-Wl,--no-as-needed", "-lisal", "-lz")
        )
        try:
            libraries.append(driver.library(source, source.text, "optimised", calls))
        except Unhandled:
            return dict.fromkeys(
                works, (None, "no gain was measured, since ISA-L is not installed (libisal-dev)")
            )
    case = Argument(BUFFER, 0, TIMED_BYTES, 0, b"some synthetic text "), Argument(NUMBER, TIMED_BYTES)
    rows = [Row(each.function, case, content="text") for each in calls]
    answers = [driver.run(each, [Batch(row.function, [case]) for row in rows]) for each in libraries]
    times = stopwatch.times_with_retry([(each, row) for row in rows for each in libraries])
    gains: dict[str, tuple[float | None, str]] = {}
    for work, row, theirs, ours in zip(works, rows, *answers, strict=True):
        old, new = (times[each, row] for each in libraries)
        if theirs.failure or theirs.words.tolist() != ours.words.tolist():
            gains[work] = None, "ISA-L gave another answer than zlib"
        elif old.ns and new.ns:
            level = ", both at level 1; its output differs, and may be larger" * (work == "deflate")
            gain = round(old.ns / new.ns, 2)
            gains[work] = gain, f"ISA-L is {gain:.3g} times as fast, on 64 KiB of synthetic text{level}"
        else:
            gains[work] = None, f"the timing of ISA-L was rejected: {old.reason or new.reason}"
    return gains
