"""Parses a file, going on after a syntax error so that one run finds them all."""

import re
from functools import cache
from itertools import islice
from typing import Any

from lark import Lark, Token, UnexpectedInput
from lark.parsers.lalr_analysis import Shift

from calib.spec import limits, parse_cache
from calib.spec.diagnostics import Diagnostics
from calib.spec.source import CONTROL_CHARACTER, Source
from calib.spec.syntax import Statements
from calib.spec.syntax_errors import KEYWORDS, LEXEME, STATEMENTS, explain, may_define_anything
from calib.spec.tree_builder import TreeBuilder

_OPENERS = ("LBRACE", "LPAR", "LSQB")
_OPENING_KEYWORDS = {keyword.upper() for keyword in KEYWORDS}
_FIRST_KEYWORD = re.compile(rf"^ *(?:{'|'.join(KEYWORDS)})\b", re.MULTILINE)
_UNPLACED = {"LPAR", "RPAR", "RBRACE", "RSQB", "COMMA", "EQUAL", "COLON"}
_THOUSANDS = re.compile(r"[0-9],[0-9]{3}(?![0-9])")
# Deeper than brackets and one expression can make the parser's stack within their limits.
_DEEPEST_STACK = 12 * limits.NESTING + limits.EXPRESSION_TERMS


def parse(source: Source, diagnostics: Diagnostics, shipped: bool) -> Statements:
    """The statements that could be read. The others are reported and left out."""
    diagnostics.add_source(source)
    control = CONTROL_CHARACTER.search(source.text)
    if control:
        message = f"this is not a text file: it holds the control character U+{ord(control[0]):04X}"
        diagnostics.error(source.position(control.start()), message)
        diagnostics.incomplete = True
        return ()
    statements = parse_cache.recall(source) if shipped else None
    if statements is None:
        _refuse_if_long(source)
        statements = _Parse(source, diagnostics).run()
        if shipped and not diagnostics.failed:
            parse_cache.remember(source, statements)
    return statements


def _refuse_if_long(source: Source) -> None:
    """Counting is many times as fast as parsing."""
    for pattern, limit, what in (
        (_FIRST_KEYWORD, limits.STATEMENTS, "statements"),
        (LEXEME, limits.TERMS, "words and signs"),
    ):
        if len(source.text) > limit:
            for excess in islice(pattern.finditer(source.text), limit, None):
                raise limits.PastLimit(source.position(excess.start()), f"a file may hold {limit:,} {what}")


@cache
def _grammar() -> Lark:
    text, folder = parse_cache.GRAMMAR.read_text(encoding="utf-8"), parse_cache.cache_folder()
    tables = str(folder / "grammar.tables") if folder else False
    return Lark(text, parser="lalr", lexer="contextual", transformer=TreeBuilder(), cache=tables)


class _Parse:
    """Recovers as yacc does: it drops the broken statement or clause, and goes on at the next one."""

    def __init__(self, source: Source, diagnostics: Diagnostics) -> None:
        self._source = source
        self._diagnostics = diagnostics
        self._parser: Any = _grammar().parse_interactive(source.text)
        self._stack = self._parser.parser_state.value_stack
        self._previous = Token("START", "", 0)
        self._before_previous = self._previous
        self._statement_start = 0

    def run(self) -> Statements:
        while True:
            try:
                self._feed_text()
            except UnexpectedInput as error:
                self._recover(error.pos_in_stream or 0)
                continue
            try:
                statements: Statements = self._parser.feed_eof()
            except UnexpectedInput:
                self._recover_at_end()
            else:
                return statements

    def _feed_text(self) -> None:
        for token in self._parser.lexer_thread.lex(self._parser.parser_state):
            if token.type not in _UNPLACED:
                token.value = self._source.position(token.start_pos)
            self._parser.feed_token(token)
            if token.type == "COMMA" and self._previous.type == "QUANTITY":
                self._warn_of_thousands(_start(token))
            self._before_previous, self._previous = self._previous, token
            if token.type in _OPENING_KEYWORDS:
                self._statement_start = token.start_pos
            if len(self._stack) > limits.NESTING:
                self._hold_to_limits(token)

    def _warn_of_thousands(self, comma: int) -> None:
        if _THOUSANDS.match(self._source.text, comma - 1):
            message = "this comma parts two values; put a space after it, or write one number as in 1_024"
            self._diagnostics.warn(self._source.position(comma), message)

    def _hold_to_limits(self, token: Token) -> None:
        at = self._source.position(_start(token))
        if token.type in _OPENERS and len(self._open(*_OPENERS)) > limits.NESTING:
            raise limits.PastLimit(at, f"blocks and brackets may nest {limits.NESTING} deep")
        if len(self._stack) > _DEEPEST_STACK:
            raise limits.PastLimit(at, limits.LONG_EXPRESSION)

    def _open(self, *brackets: str) -> list[Token]:
        return [held for held in self._stack if isinstance(held, Token) and held.type in brackets]

    def _recover(self, offset: int) -> None:
        text, previous = self._source.text, self._previous
        if previous.type == "NAME" and previous in KEYWORDS and self._opens_line(_start(previous)):
            # A line broke off where a name could follow, and the next line's keyword was taken for one.
            at = self._source.position(_end(self._before_previous))
            self._diagnostics.error(at, f"something is missing after '{self._before_previous}'")
            self._skip(_start(previous), keep_statement=False)
            return
        expected = self._parser.accepts()
        between_statements = "SKIPPED" in expected and (
            self._opens_line(offset) or previous.type in ("LBRACE", "RBRACE")
        )
        found = LEXEME.match(text, offset)
        lexeme = found[0] if found else text[offset]
        broke_off = self._opens_line(offset) and lexeme in (*KEYWORDS, "}")
        at = self._source.position(_end(previous) if broke_off and "SKIPPED" not in expected else offset)
        self._diagnostics.error(at, explain(lexeme, expected, text[max(0, offset - 1) : offset + 2]))
        self._skip(offset, between_statements)

    def _recover_at_end(self) -> None:
        expected = self._parser.accepts()
        if "SKIPPED" not in expected:
            self._diagnostics.error(self._source.position(_end(self._previous)), explain("", expected, ""))
            self._skip(len(self._source.text), keep_statement=False)
            return
        self._diagnostics.error(self._open("LBRACE")[0].value, "this '{' is never closed")
        if "METHOD" not in expected:
            # There is no telling which lines the block was meant to hold.
            raise self._diagnostics.failure()
        self._close_block()

    def _skip(self, offset: int, keep_statement: bool) -> None:
        """Put SKIPPED in place of the text from `offset`, or from its statement's start, to the next one."""
        skipped = Token("SKIPPED", self._source.position(offset))
        if not keep_statement:
            while self._parser.choices().get("SKIPPED", (None,))[0] is not Shift:
                self._stack.pop()
                self._parser.parser_state.state_stack.pop()
        self._parser.feed_token(skipped)
        among_clauses = "METHOD" in self._parser.accepts()
        resume, lexeme = self._next_statement(offset, among_clauses)
        lost = self._source.text[offset if keep_statement else self._statement_start : resume]
        self._diagnostics.doubt(re.findall(r"\w+", lost))
        self._diagnostics.incomplete |= may_define_anything(lost)
        if among_clauses and (not lexeme or (lexeme in STATEMENTS and resume == offset)):
            self._close_block()
        self._previous = Token("SKIPPED", "", resume)
        self._statement_start = resume
        self._parser.lexer_thread.state.line_ctr.char_pos = resume

    def _next_statement(self, offset: int, among_clauses: bool) -> tuple[int, str]:
        keywords = KEYWORDS if among_clauses else STATEMENTS
        in_block = bool(self._open("LBRACE"))
        depth = 0
        for found in LEXEME.finditer(self._source.text, offset):
            lexeme = found[0]
            ends_here = (lexeme in keywords and self._opens_line(found.start())) or (
                lexeme == "}" and in_block
            )
            if depth == 0 and ends_here:
                return found.start(), lexeme
            depth = max(0, depth + (lexeme == "{") - (lexeme == "}"))
        return len(self._source.text), ""

    def _close_block(self) -> None:
        self._parser.feed_token(Token("RBRACE", "}"))

    def _opens_line(self, offset: int) -> bool:
        text = self._source.text
        while offset and text[offset - 1] == " ":
            offset -= 1
        return offset == 0 or text[offset - 1] == "\n"


def _start(token: Token) -> int:
    return token.start_pos or 0


def _end(token: Token) -> int:
    return _start(token) + len(token)
