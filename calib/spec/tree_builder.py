"""Makes a syntax node of each rule in grammars/cal.lark, as the parser reduces it.

Lark calls the function that is named after the rule. The parser leaves each token's position in its `value`.
"""

import re
from collections.abc import Callable
from typing import Any

from lark import Token

from calib.spec import syntax
from calib.spec.syntax import Clause, Compound, Name, Quantity, Text, Word

Children = list[Any]


def _plain(children: Children) -> tuple[Any, ...]:
    return tuple(str(child) if isinstance(child, Token) else child for child in children)


def _statement(node: Callable[..., syntax.Statement]) -> Callable[[Children], syntax.Statement]:
    """For a rule whose children, after its keyword, are the node's fields in order."""
    return staticmethod(lambda children: node(children[0].value, *_plain(children[1:])))


def _clause(keyword: str) -> Callable[[Children], Clause]:
    """For a rule whose children, after its keyword, are all values."""
    return staticmethod(lambda children: Clause(children[0].value, keyword, tuple(children[1:])))


class TreeBuilder:
    library = _statement(syntax.Library)
    use = _statement(syntax.Use)
    measure = _statement(syntax.Measure)
    amend = _statement(syntax.Amend)
    derive = _statement(syntax.Derive)
    assume = _statement(syntax.Assume)
    check = _statement(syntax.Check)
    emit = _statement(syntax.Emit)

    range = _clause("range")
    expect_code = _clause("expect code")
    optional = _clause("optional")
    required = _clause("required")
    skipped = _clause("skipped")

    clauses = qualifier = argument = staticmethod(_plain)

    def start(self, children: Children) -> syntax.Statements:
        return tuple(child for child in children if not isinstance(child, Clause))

    block = start

    def target(self, children: Children) -> syntax.Target:
        keyword, name, what, place, body = children
        return syntax.Target(keyword.value, name, what, place, body or ())

    def agent(self, children: Children) -> syntax.Agent:
        return syntax.Agent(children[0].value, syntax.Call(self.word(children[:1]), tuple(children[1:])))

    def loop(self, children: Children) -> syntax.Loop:
        keyword, *variables, items, body = children
        return syntax.Loop(keyword.value, tuple(variables), items.operands, body)

    def method(self, children: Children) -> Clause:
        return Clause(children[0].value, "method", call=children[1])

    def known(self, children: Children) -> Clause:
        keyword, value, *qualifiers = children
        return Clause(keyword.value, "known", (value,), qualifiers=tuple(qualifiers))

    def expect_counter(self, children: Children) -> Clause:
        keyword, metric, comparison, bound = children
        return Clause(keyword.value, "expect counter", (bound,), metric=metric, comparison=str(comparison))

    def call(self, children: Children) -> syntax.Call:
        return syntax.Call(children[0], tuple(children[1:]))

    def unnamed_argument(self, children: Children) -> tuple[None, syntax.Value]:
        return None, children[0]

    def binary(self, children: Children) -> Compound:
        left, sign, right = children
        return Compound.of(str(sign), (left, right), sign.value)

    def negation(self, children: Children) -> Compound:
        return Compound.of("unary -", (children[1],), children[0].value)

    def function(self, children: Children) -> Compound:
        return Compound.of(str(children[0]), tuple(children[1:]), children[0].value)

    def parenthesised(self, children: Children) -> Compound:
        return Compound.of("(", tuple(children), children[0].at)

    def bracketed(self, children: Children) -> Compound:
        # A loop's list may be longer than an expression, so the limit is not applied here.
        bracket, *items = children
        return Compound("[", tuple(items), bracket.value, 1 + sum(item.terms for item in items))

    def quantity(self, children: Children) -> Quantity:
        return Quantity.from_text(str(children[0]), children[0].value)

    def name(self, children: Children) -> Name:
        target = str(children[0]) if len(children) == 2 else None
        return Name(target, str(children[-1]), children[0].value)

    def unit(self, children: Children) -> Word:
        return Word("".join(children), children[0].value)

    def word(self, children: Children) -> Word:
        return Word(".".join(_plain(children)), children[0].value)

    dotted = word

    def text(self, children: Children) -> Text:
        return Text(re.sub(r'\\(["\\])', r"\1", children[0][1:-1]), children[0].value)
