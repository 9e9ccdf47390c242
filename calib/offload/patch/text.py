"""Puts new code beside a function and a switch at its top, and reads back what an earlier patch put there."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

from calib.core.templates import fill
from calib.offload.catalogue.entries import TEMPLATES, Implementation
from calib.offload.find.binding import Binding
from calib.offload.parse.macros import Place
from calib.offload.patch.state import Expected

BEGIN, END = "calib offload", "end of calib offload"
MARKED = re.compile(rf"(?:/\* {BEGIN}: |#ifdef \w+ /\* {BEGIN} \*/).*?/\* {END} \*/", re.DOTALL)
HEADING = re.compile(rf"/\* {BEGIN}: (\w+), by (\w+) on (\w+)\.")
SYSTEMS = {"x86_64": "defined(__x86_64__)", "aarch64": "defined(__AARCH64EL__) && defined(__linux__)"}
WIDEST = 100


@dataclass(frozen=True)
class Swap:
    """One that an earlier patch made has no `place`. It `encloses` an original that starts by declaring.

    `suffix` follows the function's name in the new names, where those would be taken.
    The new code runs only while the variables in `state` are as expected.
    """

    binding: Binding
    implementation: Implementation
    place: Place | None
    encloses: bool = False
    break_even: int = 1
    suffix: str = ""
    state: Sequence[Expected] = ()

    @property
    def as_tested(self) -> str:
        """The call that checks variables and macros, if there are any to check."""
        return f"{self.fast}_as_tested()" if self.state or (self.place and self.place.spellings) else ""

    @property
    def fast(self) -> str:
        return f"{self.binding.function}{self.suffix}_offload"

    @property
    def switch(self) -> str:
        return f"{self.binding.function.upper()}{self.suffix}_OFFLOAD"

    @property
    def constant(self) -> str:
        name = f"{self.binding.function.upper()}{self.suffix}_BREAK_EVEN"
        return name if self.binding.roles("length") else ""


def earlier_swaps(text: str) -> dict[str, tuple[str, str]]:
    """Each patched function's implementation and architecture."""
    return {function: (name, arch) for function, name, arch in HEADING.findall(text)}


def suffix_for(function: str, text: str, taken: str) -> str:
    """That of its earlier patch in `text`, or else the first that gives names which `taken` lacks."""
    name = re.escape(function)
    if earlier := re.search(rf"{BEGIN}: {name},.*?#\s*define\s+(?i:{name})(\d*)_OFFLOAD", text, re.DOTALL):
        return earlier[1]
    names = {each.upper() for each in re.findall(r"(?i)\b(\w+?)_(?:offload|break_even)", text + taken)}
    return next(e for e in chain([""], map(str, count(2))) if function.upper() + e not in names)


def without_swaps(text: str) -> str:
    """Every other character stays where it was."""
    return MARKED.sub(lambda marked: re.sub(r"[^\n]", " ", marked[0]), text)


def own_lines(text: str) -> list[range]:
    return [
        range(text.count("\n", 0, each.start()) + 1, text.count("\n", 0, each.end()) + 2)
        for each in MARKED.finditer(text)
    ]


def patched(text: str, swaps: Sequence[Swap]) -> str:
    insertions = [each for swap in swaps for each in _insertions(text, swap)]
    for at, added in sorted(insertions, key=lambda each: each[0])[::-1]:
        line_end = text.find("\n", at) if "\n" in text[at:] else text.rfind("\n")
        ending = "\r\n" if line_end > 0 and text[line_end - 1] == "\r" else "\n"
        text = text[:at] + added.replace("\n", ending) + text[at:]
    for swap in (each for each in swaps if each.constant):
        text = re.sub(rf"(?m)^(#\s*define\s+{swap.constant}\s+)[^\s/]+", rf"\g<1>{swap.break_even}", text)
    return text


def unified(changes: Mapping[str, tuple[str, str]]) -> str:
    """For `git apply`, which passes over a patch with git's own headings when in a repository's subfolder."""
    parts = []
    for name, texts in changes.items():
        old, new = (re.findall(r"[^\n]*\n|[^\n]+", each) for each in texts)
        for line in difflib.unified_diff(old, new, _quoted(f"a/{name}"), _quoted(f"b/{name}")):
            parts.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(parts)


def _quoted(name: str) -> str:
    if re.fullmatch(r"[\w./+-]+", name, re.ASCII):
        return name
    data = name.encode(errors="surrogateescape")
    return '"{}"'.format("".join(chr(e) if 32 <= e < 127 and e not in b'"\\' else f"\\{e:03o}" for e in data))


def _insertions(text: str, swap: Swap) -> Iterator[tuple[int, str]]:
    if not (place := swap.place):
        return
    inside = re.search(r"\n([ \t]+)[^\s*]", text[place.opening : place.closing])
    indent = inside[1] if inside else "    "
    is_at_start = place.start <= 3 or text[place.start - 1] == "\n"
    yield place.start, "\n" * (not is_at_start) + _block(swap, place) + "\n"
    guard = _guard(swap, indent) + f"{indent}{{ /* the original, as the fallback */\n" * swap.encloses
    if rest := re.compile(r"[ \t]*(/\*[^\n]*?\*/[ \t]*|//[^\n\\]*)?\r?\n").match(text, place.opening + 1):
        yield rest.end(), guard
    else:
        yield place.opening + 1, f"\n{guard}"
    if swap.encloses:
        line = text.rfind("\n", 0, place.closing) + 1
        yield (place.closing, "} ") if text[line : place.closing].strip() else (line, f"{indent}}}\n")


def _block(swap: Swap, place: Place) -> str:
    binding, implementation = swap.binding, swap.implementation
    fast, features = swap.fast, implementation.features
    gcc, clang = (max((each.since[at] for each in features), default=8) for at in (0, 1))
    compilers = (
        f"((defined(__GNUC__) && __GNUC__ >= {gcc}) || (defined(__clang__) && __clang_major__ >= {clang}))"
    )
    system = SYSTEMS[implementation.arch] + " && defined(__linux__)" * any(each.permit for each in features)
    return fill(
        TEMPLATES,
        "block.c",
        begin=BEGIN,
        end=END,
        function=binding.function,
        title=binding.entry.title,
        implementation=implementation,
        features=features,
        conditions=[f"{system} && defined(__LP64__)", compilers, *place.pins],
        switch=swap.switch,
        constant=swap.constant,
        fast=fast,
        state=swap.state,
        spellings=place.spellings,
        checks_overlap=bool(binding.pairs),
        code=binding.entry.code(implementation, fast, binding.options),
    )


def _guard(swap: Swap, indent: str) -> str:
    fast = swap.fast
    conditions = swap.binding.conditions(fast, swap.constant)
    conditions += [f"{fast}_usable()"] * bool(swap.implementation.needs)
    conditions += filter(None, [swap.as_tested])
    in_one = " && ".join(conditions) or "1"
    return fill(
        TEMPLATES,
        "guard.c",
        begin=BEGIN,
        end=END,
        switch=swap.switch,
        indent=indent,
        conditions=[in_one] if len(in_one) < WIDEST - 10 else conditions,
        statements=swap.binding.statements(fast),
    )
