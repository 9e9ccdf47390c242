"""Where a function stands in its file's own text, and under which settings a patch may be put there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pycparser import c_ast

from calib.offload.findings import Unhandled
from calib.offload.parse.effects import variables_and_setters
from calib.offload.parse.functions import Function
from calib.offload.parse.macros import Macros
from calib.offload.parse.written import Piece, Written
from calib.offload.project import BYTE_ORDER_MARK


@dataclass(frozen=True)
class Place:
    """The offsets of the comment before a function, and of its braces.

    `pins` are conditions for the preprocessor. That cannot compare a macro which is no number, so each of
    the `spellings` is a use of such a macro with its text, for the compiler to compare.
    """

    start: int
    opening: int
    closing: int
    needs_block: bool
    pins: Sequence[str]
    spellings: Sequence[tuple[str, str]]


def place_of(reached: Sequence[Function], macros: Macros) -> Place:
    """That of the first function. The others are its set-up functions, and the helpers of all of them."""
    function, text, pieces = reached[0], macros.own.text, macros.own.pieces
    opening, closing = _braces(function, macros.own)
    if opening.groups != closing.groups:
        raise Unhandled("its braces are under different conditions of the preprocessor")
    at = opening.number
    while at:
        if (before := pieces[at - 1]).line >= function.line or _belongs_to_next(before):
            at -= 1
        elif _ends_specifiers(before):
            at = before.groups[-1].start
        else:
            break
    words = [each.text for each in pieces[at : opening.number]]
    if words.count("(") != words.count(")"):
        raise Unhandled("a macro defines it, so it has no lines of its own to patch")
    start = text.rfind("\n", 0, pieces[at].start) + 1
    start = start or len(BYTE_ORDER_MARK) * text.startswith(BYTE_ORDER_MARK)
    if at and pieces[at - 1].end > start:
        start = pieces[at].start
    pinned = macros.pinned([e.name for e in reached], variables_and_setters(reached), function.line, opening)
    # C89 has no declaration after a statement, so the original gets a block, unless it mixes them too.
    declares = [isinstance(each, c_ast.Decl | c_ast.Typedef) for each in function.node.body]
    needs_block = any(declares) and declares == sorted(declares, reverse=True)
    return Place(start, opening.start, closing.start, needs_block, *pinned)


def _braces(function: Function, file: Written) -> tuple[Piece, Piece]:
    own = function.declaration
    opens, ends = own.tokens[own.body].line, own.tokens[-1].line
    for other in function.unit.declarations:
        is_near = other is not own and other.tokens[0].is_own and other.texts != [";"]
        if is_near and (other.tokens[-1].line == function.line or other.tokens[0].line == ends):
            raise Unhandled("it shares a line with another declaration")
    openings = [each for each in file.on_lines(opens, opens) if each.text == "{"]
    closings = [each for each in file.on_lines(ends, ends) if each.text == "}"]
    if not (openings and closings):
        raise Unhandled("a macro defines it, or #line hides it, so it has no lines of its own to patch")
    return openings[0], closings[-1]


def _belongs_to_next(piece: Piece) -> bool:
    """A comment stays with what follows it. A macro that is empty here may be a storage class elsewhere."""
    text, pieces, at = piece.file.text, piece.file.pieces, piece.number
    if piece.text.startswith(("/*", "//")):
        is_trailing = at and "\n" not in text[pieces[at - 1].end : piece.start]
        return text.count("\n", piece.end, pieces[at + 1].start) <= 1 and not is_trailing
    return piece.text not in (";", "}") and not piece.text.startswith("#")


def _ends_specifiers(piece: Piece) -> bool:
    """Whether it is an #endif that closes words such as `static`, which belong to the next declaration."""
    if not (re.match(r"#\s*endif", piece.text) and piece.groups):
        return False
    inside = piece.file.pieces[piece.groups[-1].start : piece.number]
    code = {each.text for each in inside if not re.match(r"/[*/]|#\s*(if|el|endif)", each.text)}
    return bool(code) and not any(each[0] in ";{}#" for each in code)
