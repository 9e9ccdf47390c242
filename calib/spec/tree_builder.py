"""Makes a syntax node of each rule in grammars/cal.lark, as the parser reduces it."""

import re
from typing import Any

from lark import Token

from calib.core.position import Position
from calib.spec import syntax
from calib.spec.syntax import Clause, Word
from calib.spec.values import Compound, Name, Quantity, Text, Value

Children = list[Any]
Statements = tuple[syntax.Statement, ...]
Argument = tuple[Word | Text | None, Value]
Qualifier = tuple[str, Value]
Clauses = tuple[Clause, ...]


def _at(token: Token) -> Position:
    """The parser leaves each token's position in its `value`."""
    position: Position = token.value
    return position


class TreeBuilder:
    """Lark calls the method that is named after the rule."""

    def start(self, children: Children) -> Statements:
        return tuple(child for child in children if not isinstance(child, Clause))

    block = start

    def library(self, children: Children) -> syntax.Library:
        return syntax.Library(children[1], _at(children[0]))

    def use(self, children: Children) -> syntax.Use:
        return syntax.Use(children[1], _at(children[0]))

    def target(self, children: Children) -> syntax.Target:
        keyword, name, what, place, body = children
        return syntax.Target(name, what, place, body or (), _at(keyword))

    def measure(self, children: Children) -> syntax.Measure:
        keyword, name, unit, clauses = children
        return syntax.Measure(name, unit, clauses, _at(keyword))

    def amend(self, children: Children) -> syntax.Amend:
        keyword, name, clauses = children
        return syntax.Amend(name, clauses, _at(keyword))

    def derive(self, children: Children) -> syntax.Derive:
        keyword, name, unit, value = children
        return syntax.Derive(name, unit, value, _at(keyword))

    def assume(self, children: Children) -> syntax.Assume:
        keyword, name, unit, value, source = children
        return syntax.Assume(name, unit, value, source, _at(keyword))

    def check(self, children: Children) -> syntax.Check:
        keyword, left, comparison, right, tolerance = children
        return syntax.Check(left, str(comparison), right, tolerance, _at(keyword))

    def emit(self, children: Children) -> syntax.Emit:
        return syntax.Emit(children[1], _at(children[0]))

    def agent(self, children: Children) -> syntax.Agent:
        return syntax.Agent(syntax.Call(self.word(children), tuple(children[1:])), _at(children[0]))

    def loop(self, children: Children) -> syntax.Loop:
        keyword, *variables, items, body = children
        return syntax.Loop(tuple(variables), items.operands, body, _at(keyword))

    def clauses(self, children: Children) -> Clauses:
        return tuple(children)

    def method(self, children: Children) -> Clause:
        return Clause("method", _at(children[0]), call=children[1])

    def range(self, children: Children) -> Clause:
        return Clause("range", _at(children[0]), tuple(children[1:]))

    def known(self, children: Children) -> Clause:
        keyword, value, *qualifiers = children
        values = (value, *(held for _, held in qualifiers))
        return Clause("known", _at(keyword), values, qualifiers=tuple(word for word, _ in qualifiers))

    def within(self, children: Children) -> Qualifier:
        return "within", children[0]

    def source(self, children: Children) -> Qualifier:
        return "from", children[0]

    def device(self, children: Children) -> Qualifier:
        return "on", children[0]

    def expect_counter(self, children: Children) -> Clause:
        keyword, metric, comparison, bound = children
        return Clause("expect counter", _at(keyword), (bound,), metric=metric, comparison=str(comparison))

    def expect_code(self, children: Children) -> Clause:
        return Clause("expect code", _at(children[0]), (children[1],))

    def necessity(self, children: Children) -> Clause:
        return Clause(str(children[0]), _at(children[0]))

    def skipped(self, children: Children) -> Clause:
        return Clause("skipped", _at(children[0]))

    def call(self, children: Children) -> syntax.Call:
        return syntax.Call(children[0], tuple(children[1:]))

    def argument(self, children: Children) -> Argument:
        return children[0], children[1]

    def unnamed_argument(self, children: Children) -> Argument:
        return None, children[0]

    def binary(self, children: Children) -> Compound:
        left, sign, right = children
        return Compound.of(str(sign), (left, right), _at(sign))

    def negation(self, children: Children) -> Compound:
        return Compound.of("unary -", (children[1],), _at(children[0]))

    def function(self, children: Children) -> Compound:
        return Compound.of(str(children[0]), tuple(children[1:]), _at(children[0]))

    def parenthesised(self, children: Children) -> Compound:
        return Compound.of("(", tuple(children), children[0].at)

    def bracketed(self, children: Children) -> Compound:
        # A loop's list may be longer than an expression, so the limit is not applied here.
        bracket, *items = children
        return Compound("[", tuple(items), _at(bracket), 1 + sum(item.terms for item in items))

    def quantity(self, children: Children) -> Quantity:
        return Quantity.from_text(str(children[0]), _at(children[0]))

    def name(self, children: Children) -> Name:
        target = str(children[0]) if len(children) == 2 else None
        return Name(target, str(children[-1]), _at(children[0]))

    def unit(self, children: Children) -> Word:
        return Word("".join(children), _at(children[0]))

    def dotted(self, children: Children) -> Word:
        return Word(".".join(children), _at(children[0]))

    def word(self, children: Children) -> Word:
        return Word(str(children[0]), _at(children[0]))

    def text(self, children: Children) -> Text:
        return Text(re.sub(r'\\(["\\])', r"\1", children[0][1:-1]), _at(children[0]))
