"""A swap gives a function one implementation: new code before it, and a guard at its top that calls that."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from calib.core.machine import Machine
from calib.core.templates import fill
from calib.offload.builder import TEMPLATES, Call
from calib.offload.c_file import CFile
from calib.offload.catalogue.entries import Implementation
from calib.offload.driver import Library
from calib.offload.find.binding import Binding
from calib.offload.find.matching import Match
from calib.offload.findings import Unhandled
from calib.offload.parse.functions import reached_from
from calib.offload.patch.place import Place, place_of
from calib.offload.patch.state import Expected, expected_state
from calib.offload.project import quoted

WIDEST_CONDITION = 90
NO_VECTORS = ("-mgeneral-regs-only", "-mno-sse", "-mno-sse2")


class Unsupported(Exception):
    """Why this machine can run no implementation for a function."""


@dataclass(frozen=True)
class Swap:
    """One that an earlier patch made has no `place`. `stem` starts each of its new names.

    The new code runs only while the variables in `state` are as expected.
    """

    binding: Binding
    implementation: Implementation
    place: Place | None
    stem: str
    state: Sequence[Expected] = ()
    break_even: int = 1

    @property
    def fast(self) -> str:
        return f"{self.stem}_offload"

    @property
    def switch(self) -> str:
        return f"{self.stem.upper()}_OFFLOAD"

    @property
    def constant(self) -> str:
        return f"{self.stem.upper()}_BREAK_EVEN" if self.binding.lengths else ""

    @property
    def as_tested(self) -> str:
        """The call that checks variables and macros, if there are any to check."""
        return f"{self.fast}_as_tested()" if self.state or (self.place and self.place.spellings) else ""


def swaps_for(file: CFile, match: Match, machine: Machine) -> list[Swap]:
    """Raises Unhandled or Unsupported if there is none."""
    function, binding, entry = match.function, match.binding, match.binding.entry
    stem, flags = function.name + file.suffix_for(function.name), file.source.flags
    if file.header_of(function):
        raise Unhandled("it is in a header, which is patched only if it is among the files")
    if any(each.name == "libc" for each in entry.implementations):
        if "-ffreestanding" in flags or any(each.name in ("memcpy", "memset") for each in file.own_functions):
            raise Unhandled("the C library's own may be built on it here")
    elif forbidding := next((each for each in flags if each in NO_VECTORS), ""):
        raise Unhandled(f"{forbidding} keeps this file off the vector registers")
    state = expected_state(file, match)
    usable = [each for each in entry.implementations if each.runs_on(machine)]
    if earlier := file.earlier.get(function.name):
        swaps = [Swap(binding, e, None, stem, state) for e in usable if (e.name, e.arch) == earlier]
        if not swaps:
            raise Unsupported(f"its patch is for {' on '.join(earlier)}, which this machine cannot run")
        if state and swaps[0].as_tested not in file.source.text:
            raise Unhandled(f"its earlier patch does not check {state[0].name}: take it out, and run again")
        return swaps
    if not usable:
        own = [each for each in entry.implementations if each.arch == machine.arch]
        needs = " and ".join(own[0].needs) if own else "another architecture"
        raise Unsupported(f"it computes {entry.title}, but that needs {needs}, which this machine lacks")
    place = place_of(reached_from([function, *match.call.set_up]), file.macros)
    return [Swap(binding, each, place, stem, state) for each in usable]


def patched(text: str, swaps: Sequence[Swap]) -> str:
    insertions = [each for swap in swaps if swap.place for each in _insertions(text, swap, swap.place)]
    for at, added in sorted(insertions, key=lambda each: each[0])[::-1]:
        line_end = text.find("\n", at) if "\n" in text[at:] else text.rfind("\n")
        ending = "\r\n" if line_end > 0 and text[line_end - 1] == "\r" else "\n"
        text = text[:at] + added.replace("\n", ending) + text[at:]
    for swap in (each for each in swaps if each.constant):
        text = re.sub(rf"(?m)^(#\s*define\s+{swap.constant}\s+)[^\s/]+", rf"\g<1>{swap.break_even}", text)
    return text


def patched_library(file: CFile, swaps: Sequence[Swap], style: str, calls: Sequence[Call]) -> Library:
    switches = [each.switch for each in swaps]
    return file.builder.library(file.source, patched(file.source.text, swaps), style, calls, "", switches)


def unified(changes: Mapping[str, tuple[str, str]]) -> str:
    """A plain unified diff, since in a repository's subfolder `git apply` skips one with git's headings."""
    parts = []
    for name, texts in changes.items():
        old, new = (re.findall(r"[^\n]*\n|[^\n]+", each) for each in texts)
        write = str if re.fullmatch(r"[\w./+-]+", name, re.ASCII) else quoted
        for line in difflib.unified_diff(old, new, write(f"a/{name}"), write(f"b/{name}")):
            parts.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(parts)


def _insertions(text: str, swap: Swap, place: Place) -> Iterator[tuple[int, str]]:
    inside = re.search(r"\n([ \t]+)[^\s*]", text[place.opening : place.closing])
    indent = inside[1] if inside else "    "
    is_at_start = place.start <= 3 or text[place.start - 1] == "\n"
    yield place.start, "\n" * (not is_at_start) + _block(swap) + "\n"
    guard = _guard(swap, indent) + f"{indent}{{ /* the original, as the fallback */\n" * place.needs_block
    if rest := re.compile(r"[ \t]*(/\*[^\n]*?\*/[ \t]*|//[^\n\\]*)?\r?\n").match(text, place.opening + 1):
        yield rest.end(), guard
    else:
        yield place.opening + 1, f"\n{guard}"
    if place.needs_block:
        line = text.rfind("\n", 0, place.closing) + 1
        yield (place.closing, "} ") if text[line : place.closing].strip() else (line, f"{indent}}}\n")


def _block(swap: Swap) -> str:
    features = swap.implementation.features
    gcc, clang = (max((each.since[at] for each in features), default=8) for at in (0, 1))
    code = swap.binding.entry.code(swap.implementation, swap.fast, swap.binding.options)
    return fill(TEMPLATES, "block.c", swap=swap, features=features, gcc=gcc, clang=clang, code=code)


def _guard(swap: Swap, indent: str) -> str:
    conditions = swap.binding.conditions(swap.fast, swap.constant)
    conditions += [f"{swap.fast}_usable()"] * bool(swap.implementation.needs)
    conditions += filter(None, [swap.as_tested])
    if len(in_one := " && ".join(conditions) or "1") < WIDEST_CONDITION:
        conditions = [in_one]
    statements = swap.binding.statements(swap.fast)
    return fill(TEMPLATES, "guard.c", swap=swap, indent=indent, conditions=conditions, statements=statements)
