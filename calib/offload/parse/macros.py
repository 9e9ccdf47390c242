"""The macros and conditions that a function depends on, with the values that they had in the tests."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path

from pycparser import c_ast

from calib.core.errors import BadInput
from calib.offload.findings import Unhandled
from calib.offload.parse.unit import Declaration, Unit
from calib.offload.parse.written import INCLUDE, STRING, Group, Piece, Written
from calib.toolchain.plain_c import lines_in
from calib.toolchain.source_file import read_source_file

DEFINITION = re.compile(r"#(define|undef) (\w+)(.*)")
NUMBER = re.compile(r"\s\(?(0[xX][\da-fA-F]+|\d+)[uUlL]*\)?\s*")
PARAMETERS = re.compile(r"(\(.*?\))?(.*)")
Values = Mapping[str, str | None]


class Macros:
    """Those of a file and of the project's headers that it includes."""

    def __init__(self, text: str, unit: Unit, preprocessed: str) -> None:
        self.own, self._unit, self._preprocessed = Written(text), unit, preprocessed
        self._headers = _headers(self.own, preprocessed)
        self._files = [self.own, *self._headers.values()]

    def header_of(self, name: str, declaration: Declaration) -> Path | None:
        """The project's header that has this declaration of the name, if one does."""
        token = declaration.tokens[declaration.texts.index(name)]
        for path, file in self._headers.items() if not token.is_own else ():
            if any(each.text == name for each in file.on_lines(token.line, token.line)):
                return path
        return None

    def pinned(
        self, functions: Sequence[str], variables: Sequence[str], line: int, opening: Piece
    ) -> tuple[list[str], list[tuple[str, str]]]:
        """The pins and spellings (see Place) for a function that starts on `line`, and opens at that brace.

        Code that names one of the `variables` counts as the functions' own, even if this build leaves it out.
        """
        values, declarations = self._values_before(line), self._declarations(functions)
        used = [*self._pieces(declarations), *self._naming(variables)]
        named, tested = self._settings(used, values, opening.groups)
        before = chain(self.own.pieces[: opening.number], *(each.pieces for each in self._headers.values()))
        undefined = {found[1] for each in before if (found := re.match(r"#\s*undef\s+(\w+)", each.text))}
        if hidden := [e for e in named if e in undefined and any(e in file.defaults for file in self._files)]:
            raise Unhandled(f"a build may set {hidden[0]}, which #undef hides from the patch")
        numbers = {name: text.strip() for name in named if NUMBER.fullmatch(text := values.get(name) or "")}
        # With another number of rounds or another polynomial, the same lines are another function.
        pins = [f"{name} == {value}" for name, value in numbers.items()]
        tested += [name for name in named if name not in values and name not in tested]
        tested += ["__CHAR_UNSIGNED__"] * any(map(_has_plain_char, declarations))
        pins += [f"{'!' * (name not in values)}defined({name})" for name in tested if name not in numbers]
        spelt = (each for each in named if each not in numbers and self._may_differ(each, values))
        return pins, [pair for each in spelt for pair in _spelling(each, values[each] or "")]

    def has_settings(self, table: str) -> bool:
        """Whether another build of this file could give the table other values."""
        values = self._values_before(sys.maxsize)
        named, tested = self._settings(self._pieces(self._declarations([table])), values, ())
        return bool(tested) or any(self._is_setting(each, values) for each in named)

    def _declarations(self, names: Sequence[str]) -> dict[Declaration, str]:
        """Those of the names, and of the tables and types that they use, each with the name it declares."""
        unit, found, names = self._unit, dict[Declaration, str](), list(names)
        for name in names:
            own = unit.mentions_outside_functions(name)
            if name in unit.definitions:
                own = [unit.definitions[name]]
            elif not isinstance(unit.declared(name), c_ast.Decl):
                own = [each for each in own if each.defines_tag(name)][:1] or own[:1]
            for each in (each for each in own if each not in found):
                found[each] = name
                words = {e: None for e in each.texts if e.isidentifier() and e not in unit.definitions}
                names += [e for e in words if e not in names and (unit.declared(e) or unit.structure(e))]
        return found

    def _pieces(self, declarations: Mapping[Declaration, str]) -> list[Piece]:
        found: list[Piece] = []
        for each, name in declarations.items():
            header = self.header_of(name, each)
            if header or each.tokens[0].is_own:
                file = self._headers[header] if header else self.own
                found += file.on_lines(each.tokens[0].line, each.tokens[-1].line)
        # A table's entries may be in a file of their own.
        for file in reversed(self._headers.values()):
            if file.included_by in found:
                found += file.pieces
        return found

    def _naming(self, variables: Sequence[str]) -> list[Piece]:
        """The pieces that name one, or a macro that does; and each later #include, whose file might."""
        names, found = list(variables), list[Piece]()
        for name in names:
            for file in self._files:
                found += [each for each in file.pieces if each.text == name]
                for macro, definitions in file.definitions.items():
                    if macro not in names and any(name in each.words for each in definitions):
                        names.append(macro)
        first = min((each.number for each in found if each.file is self.own), default=sys.maxsize)
        return found + [e for e in self.own.pieces[first:] if INCLUDE.match(e.text) and '"' in e.text]

    def _settings(
        self, used: Sequence[Piece], values: Values, around: Sequence[Group]
    ) -> tuple[list[str], list[str]]:
        """The macros that the pieces use, and those tested by each #if that is not `around` the new code."""
        names, tested = list[str](), dict[str, None]()
        known = {*values, *(name for file in self._files for name in file.definitions)}

        def note(pieces: Sequence[Piece]) -> None:
            found = dict.fromkeys(pieces)
            for file in dict.fromkeys(each.file for each in pieces):
                while (site := file.included_by) and site not in found:
                    found[site], file = None, site.file
            add(word for each in found for word in each.words)
            for group in dict.fromkeys(group for each in found for group in each.groups):
                if group not in around and group.tested:
                    tested.update(dict.fromkeys(group.tested))
                    add(group.compared)

        def add(words: Iterable[str]) -> None:
            names.extend([each for each in dict.fromkeys(words) if each in known and each not in names])

        note(used)
        for name in names:
            add(re.findall(r"\w+", values.get(name) or ""))
            note([each for file in self._files for each in file.definitions.get(name, ())])
        return names, [*tested]

    def _is_setting(self, name: str, values: Values) -> bool:
        """Whether the flags defined the macro, or it has a default that they may replace."""
        homes = [file for file in self._files if name in file.definitions]
        return values.get(name) is not None and (not homes or any(name in each.defaults for each in homes))

    def _may_differ(self, name: str, values: Values) -> bool:
        """Besides having other settings, another build may find another header, with other constants."""
        text = values.get(name) or ""
        is_constant = text.startswith(" ") and bool(text.strip())
        return self._is_setting(name, values) or (is_constant and name not in self.own.definitions)

    def _values_before(self, last: int) -> Values:
        """The system's macros get None, since they do not change with a project's settings."""
        values: dict[str, str | None] = {}
        for text, line, is_own, is_system in lines_in(self._preprocessed):
            if is_own and line >= last and text.strip() and not text.startswith("#"):
                break
            if (found := DEFINITION.match(text)) and found[1] == "define":
                values[found[2]] = None if is_system else found[3]
            elif found:
                values.pop(found[2], None)
        return values


def _headers(own: Written, preprocessed: str) -> dict[Path, Written]:
    """Those that the preprocessor entered, but for the system's, whose line marks end in a 3."""
    found: dict[Path, Written] = {}
    nest: list[tuple[Path | None, Written | None]] = [(None, own)]
    for line, name, flag, rest in re.findall(r'(?m)^# (\d+) "(.*)" ([12])(.*)$', preprocessed):
        if flag == "1":
            nest.append((None, None))
            with suppress(OSError, ValueError):
                if name.startswith("/") and not rest:
                    text = name.encode("latin-1").decode("unicode_escape").encode("latin-1")
                    path = Path(os.fsdecode(text)).resolve()
                    nest[-1] = path, found.get(path) or _read(path)
        elif nest[1:]:
            (left, file), (_, outer) = nest.pop(), nest[-1]
            if left and file and left not in found:
                found[left] = file
                if outer and (directive := outer.on_lines(int(line) - 1, int(line) - 1)):
                    file.included_by = directive[0]
    return found


def _read(path: Path) -> Written:
    try:
        return Written(read_source_file(path).decode("latin-1"))
    except BadInput as error:
        raise Unhandled(error.cause) from error


def _has_plain_char(declaration: Declaration) -> bool:
    pairs = pairwise(["", *declaration.texts])
    return any(word == "char" and before not in ("signed", "unsigned") for before, word in pairs)


def _spelling(name: str, definition: str) -> Iterator[tuple[str, str]]:
    """A string with a slash is a path, which computes nothing and must stay out of the patch."""
    parameters, text = PARAMETERS.findall(definition)[0]
    if "#" in re.sub(STRING, "", text):
        raise Unhandled(f"a build may replace the macro {name}, whose # the patch cannot check")
    if not any("/" in each for each in re.findall(STRING, text)):
        rest = re.sub(r"\B\.\.\.", "calib_rest", parameters).replace("...", "")
        yield name + rest, text.strip().replace("__VA_ARGS__", "calib_rest")
