"""Calls to zlib and large copies, which a library or a device could take. These are only reported."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pycparser import c_ast

from calib.offload.builder import TEMPLATES, Builder, Call
from calib.offload.c_file import CFile
from calib.offload.driver import BUFFER, NUMBER, Argument, Batch
from calib.offload.findings import Opening, Unhandled
from calib.offload.measure.timing import Row, Stopwatch
from calib.offload.parse.c_types import Signature, Type
from calib.offload.parse.unit import walk
from calib.offload.parse.values import constant_value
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
Gains = dict[str, tuple[float | None, str]]


def openings_in(file: CFile) -> Iterator[Opening]:
    has_zlib = bool(file.unit.mentions("zlibVersion"))
    for function in file.own_functions:
        found = {}
        with suppress(Unhandled):
            for call in walk(function.node, c_ast.FuncCall):
                name = call.name.name if isinstance(call.name, c_ast.ID) else ""
                size = name in COPIES and call.args and constant_value(call.args.exprs[-1], file.unit)
                if has_zlib and name not in file.functions and (work := _work_of(name)):
                    found[name] = ZLIB[work][1], ""
                elif size and size >= LARGE_COPY:
                    found[name] = ("DSA",), f"{size:,} bytes"
        for name, (takers, note) in found.items():
            yield Opening(file.source.name, function.name, function.line, name, takers, note)


def measured(openings: Sequence[Opening], builder: Builder, stopwatch: Stopwatch) -> Iterator[Opening]:
    works = sorted({_work_of(each.call) for each in openings} - {""})
    gains = _isal_gains(works, builder, stopwatch) if works else {}
    for each in openings:
        gain, said = gains.get(_work_of(each.call), (None, each.note))
        present = [name for name in each.takers if name in DEVICES and DEVICES[name].exists()]
        notes = [said, *(f"this machine has {name}, which calib cannot time" for name in present)]
        if absent := [name for name in each.takers if name in DEVICES and name not in present]:
            notes.append(f"this machine has no {' or '.join(absent)}")
        yield replace(each, speed_up=gain, note="; ".join(notes))


def _work_of(call: str) -> str:
    return next((work for work, (calls, _) in ZLIB.items() if re.fullmatch(calls, call)), "")


def _isal_gains(works: Sequence[str], builder: Builder, stopwatch: Stopwatch) -> Gains:
    word, path, linking = Type("integer", 64), TEMPLATES / "zlib.c", ("-Wl,--no-as-needed", "-lisal", "-lz")
    signature = Signature(("data", "size"), (Type("pointer", 64), word), word, "", "")
    calls = [Call(f"with_{each}", signature) for each in works]
    sources = [Source(path.name, path, path.read_text(), (f"-DISAL={each}", *linking)) for each in (0, 1)]
    try:
        libraries = [builder.library(each, each.text, "optimised", calls) for each in sources]
    except Unhandled:
        reason = "no gain was measured, since ISA-L is not installed (libisal-dev)"
        return dict.fromkeys(works, (None, reason))
    case = Argument(BUFFER, 0, TIMED_BYTES, 0, b"some synthetic text "), Argument(NUMBER, TIMED_BYTES)
    rows = {work: Row(f"with_{work}", case, content="text") for work in works}
    zlib, isal = (each.run({e: Batch(row.function, [case]) for e, row in rows.items()}) for each in libraries)
    times = stopwatch.times_with_retry([(each, row) for row in rows.values() for each in libraries])
    gains: Gains = {}
    for work, row in rows.items():
        old, new = (times[each, row] for each in libraries)
        if zlib[work].failure or zlib[work].words.tolist() != isal[work].words.tolist():
            gains[work] = None, "ISA-L gave another answer than zlib"
        elif old.ns and new.ns:
            level = ", both at level 1; its output differs, and may be larger" * (work == "deflate")
            gain = round(old.ns / new.ns, 2)
            gains[work] = gain, f"ISA-L is {gain:.3g} times as fast, on 64 KiB of synthetic text{level}"
        else:
            gains[work] = None, f"the timing of ISA-L was rejected: {old.reason or new.reason}"
    return gains
