"""One of the user's files as it was before any patch, parsed, and ready to be compiled."""

import os
import re
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from calib.offload.builder import Builder, Call, Definition
from calib.offload.driver import Library
from calib.offload.findings import Finding, Status, Unhandled
from calib.offload.parse.effects import set_up_for
from calib.offload.parse.functions import Function, functions_in, reached_from, variables_of
from calib.offload.parse.macros import Macros
from calib.offload.parse.unit import Unit
from calib.offload.project import Source

# A patch marks each of its additions, in templates/block.c.j2 and guard.c.j2.
MARKED = re.compile(
    r"(?:/\* calib offload: |#ifdef \w+ /\* calib offload \*/).*?/\* end of calib offload \*/", re.DOTALL
)
HEADING = re.compile(r"/\* calib offload: (\w+), by (\w+) on (\w+)\.")


class CFile:
    """Raises Unhandled if it cannot be read as C. `sources` are all of the user's files.

    `text` has blanks for earlier patches, and `earlier` the implementation and architecture of each.
    """

    def __init__(self, source: Source, sources: Sequence[Source], builder: Builder) -> None:
        self.source, self.sources, self.builder = source, sources, builder
        self.text = MARKED.sub(lambda marked: re.sub(r"[^\n]", " ", marked[0]), source.text)
        self.earlier = {function: (name, arch) for function, name, arch in HEADING.findall(source.text)}
        self._preprocessed = builder.preprocessed(source, self.text)
        include = re.compile(rf'#\s*include\s*["<](.*/)?{re.escape(source.path.name)}[">]')
        is_included = source.path.suffix != ".c" or any(include.search(each.text) for each in sources)
        self.unit = Unit(self._preprocessed, is_included)
        self.functions = functions_in(self.unit)
        self.own_functions = [each for each in self.functions.values() if each.is_own]
        self.macros = Macros(self.text, self.unit, self._preprocessed)
        self._suffixes: dict[str, str] = {}

    def header_of(self, function: Function) -> Path | None:
        return self.macros.header_of(function.name, function.declaration)

    def functions_in_headers(self) -> dict[Function, Path]:
        """Those in the project's headers that the file's own functions name."""
        words = {word for each in self.own_functions for word in each.declaration.texts}
        named = (self.functions[each] for each in sorted(words & self.functions.keys()))
        return {each: header for each in named if (header := self.header_of(each))}

    def finding(self, name: str, status: Status, reason: str) -> Finding:
        function = self.functions.get(name)
        header = function and self.header_of(function)
        file = os.path.relpath(header) if header else self.source.name
        return Finding(file, name, function.line if function else 0, status, reason)

    def call_of(self, function: Function) -> Call:
        """Raises Unhandled if it is not safe to call the function, and to skip it."""
        set_up = set_up_for(function)
        tables = (each.name for each in variables_of(reached_from([function, *set_up])) if each.is_elsewhere)
        objects = [self.definitions_of(each)[0].object for each in sorted(tables)]
        return Call(function.name, function.signature, set_up, objects)

    def definitions_of(self, table: str) -> list[Definition]:
        naming = (each for each in self.sources if table in each.text)
        if found := [held for each in naming if (held := self.builder.definition(each, table))]:
            return found
        raise Unhandled(f"it uses {table}, which none of the given files defines")

    def library(self, style: str, calls: Sequence[Call], extra: str = "") -> Library:
        return self.builder.library(self.source, self.text, style, calls, extra)

    def suffix_for(self, function: str) -> str:
        """What follows its name in new names: as in its earlier patch, or else the first that is free."""
        name, text = re.escape(function), self.source.text
        if earlier := re.search(rf"(?s)calib offload: {name},.*?#\s*define\s+(?i:{name})(\d*)_OFFLOAD", text):
            return self._suffixes.setdefault(function, earlier[1])
        taken = re.findall(r"(?i)\b(\w+?)_(?:offload|break_even)", text + self._preprocessed)
        names = {each.upper() for each in (*taken, *map("".join, self._suffixes.items()))}
        free = (each for each in chain([""], map(str, count(2))) if function.upper() + each not in names)
        return self._suffixes.setdefault(function, next(free))
