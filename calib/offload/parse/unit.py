"""A preprocessed file, parsed a declaration at a time, so that one which pycparser refuses stops no other."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from pycparser import c_ast
from pycparser.c_parser import CParser, ParseError

from calib.offload.findings import Unhandled
from calib.toolchain.plain_c import HAS_ASSEMBLY, TAGGED, Token, declarations_in, past_brackets, type_names

Node = Any
PARSE_ERRORS = (ParseError, AssertionError, RecursionError)
WEAK = re.compile(r"[(,]\s*_*weak_*\s*[,)]")
IN_SECTION = re.compile(r'[(,]\s*_*section_*\s*\(\s*"')
# The parser never sees the operands of these constructs. Each match runs to the end of its statement.
UNSEEN = re.compile(
    r'\b_*(?:asm|Generic|builtin_va_arg|alias|weakref|cleanup)_*\b[\w\s]*\((?:"(?:\\.|[^"\\])*"|[^;"])*'
)


@dataclass(frozen=True, eq=False)
class Declaration:
    """`body` is where a function's opening brace is among the tokens, and 0 in anything else."""

    tokens: Sequence[Token]
    body: int = 0

    @cached_property
    def texts(self) -> list[str]:
        return [token.text for token in self.tokens]

    @cached_property
    def name(self) -> str:
        """The name of the function that it defines."""
        head = self.texts[: self.body]
        for word, bracket, inside in zip(head, head[1:], head[2:], strict=False):
            if bracket == "(" and inside != "*":
                return word if word != ")" else head[head.index(")") - 1]
        return ""

    def defines_tag(self, tag: str) -> bool:
        return (tag, "{") in pairwise(self.texts)


class Unit:
    """A file that `is_included` by other files shares its static variables with them.

    `weak` are the names that another file may replace, and `unseen` those used where the parser cannot tell.
    """

    def __init__(self, preprocessed: str, is_included: bool = False) -> None:
        self.is_included = is_included
        self.declarations = list(_joined(declarations_in(preprocessed)))
        self.definitions = {each.name: each for each in self.declarations if each.body}
        self._mentions: dict[str, list[Declaration]] = defaultdict(list)
        self._types: dict[str, Declaration] = {}
        self._parsed: dict[Declaration, list[Node] | str] = {}
        self._declared: dict[str, Node] = {}
        code = re.sub(r"(?m)^#.*", "", preprocessed)
        self.weak = {*re.findall(r"#\s*pragma\s+weak\s+(\w+)", preprocessed), *_marked(code, WEAK)}
        self.unseen = {*re.findall(r"\w+", " ".join(UNSEEN.findall(code))), *_marked(code, IN_SECTION)}
        for each in self.declarations:
            for word in set(each.texts):
                self._mentions[word].append(each)
            for name in type_names(each.texts, self._types):
                self._types.setdefault(name, each)

    def mentions(self, name: str) -> list[Declaration]:
        return self._mentions.get(name, [])

    def mentions_outside_functions(self, name: str) -> list[Declaration]:
        return [each for each in self.mentions(name) if not each.body]

    def precedes(self, variable: str, function: str) -> bool:
        """Whether the variable is declared at the top level, and before the function."""
        before = self.declarations[: self.declarations.index(self.definitions[function])]
        naming = [each for each in self.mentions(variable) if each in before]
        return any(getattr(node, "name", "") == variable for node in self._nodes(naming))

    def function(self, name: str) -> Node:
        found = self._parse(self.definitions[name])
        if isinstance(found, str) or not isinstance(found[-1], c_ast.FuncDef) or found[-1].decl.name != name:
            raise Unhandled(f"{name} does not parse{f': {found}' * isinstance(found, str)}")
        return found[-1]

    def declared(self, name: str) -> Node:
        """The typedef, enumerator, variable or prototype of that name. None if there is none."""
        if name not in self._declared:
            places = [self._types[name]] if name in self._types else self.mentions(name)
            found = [
                node
                for top in self._nodes(places)
                for node in walk(top)
                if (node is top or isinstance(node, c_ast.Enumerator)) and getattr(node, "name", "") == name
            ]
            found.sort(key=lambda each: not getattr(each, "init", None))
            defined = (each for each in found if "extern" not in getattr(each, "storage", ()))
            self._declared[name] = next(defined, found[0] if found else None)
        return self._declared[name]

    def is_unreadable(self, name: str) -> bool:
        """Whether it is named only by declarations that do not parse."""
        outside = self.mentions_outside_functions(name)
        return not self.declared(name) and any(isinstance(self._parse(each), str) for each in outside)

    def structure(self, tag: str) -> Node:
        defining = self._nodes([each for each in self.mentions(tag) if each.defines_tag(tag)])
        nodes = (e for top in defining for e in walk(top, c_ast.Struct | c_ast.Union))
        return next((each for each in nodes if each.name == tag and each.decls), None)

    def _nodes(self, declarations: Sequence[Declaration]) -> Iterator[Node]:
        for each in declarations:
            if not each.body and not isinstance(found := self._parse(each), str):
                yield from found

    def _parse(self, declaration: Declaration) -> list[Node] | str:
        if declaration not in self._parsed:
            types = {e for e in declaration.texts if self._types.get(e, declaration) != declaration}
            try:
                self._parsed[declaration] = parsed(" ".join(_parseable(declaration)), types) or "it is empty"
            except PARSE_ERRORS as error:
                self._parsed[declaration] = str(error).split(": ", 1)[-1]
        return self._parsed[declaration]


def parsed(text: str, types: Collection[str]) -> list[Node]:
    """The declarations in a text that uses those names of types. Raises one of PARSE_ERRORS."""
    return list(CParser().parse("".join(f"typedef int {each};" for each in types) + text).ext[len(types) :])


def walk(node: Node, kind: Any = object) -> Iterator[Node]:
    """The nodes of that kind in a tree, which may be None. pycparser's visitor recurses, and overflows."""
    waiting = [node] if node else []
    while waiting:
        if isinstance(node := waiting.pop(), kind):
            yield node
        waiting += reversed(list(node))


def _marked(code: str, attribute: re.Pattern[str]) -> Iterator[str]:
    """The names in the declarations that have the attribute."""
    for head in filter(attribute.search, re.split(r"[;{}]", code)):
        yield from re.findall(r"(\w+)\s*(?:[(\[=]|__attribute|$)", head)


def _joined(pieces: Iterator[Sequence[Token]]) -> list[Declaration]:
    """An old-style definition comes in pieces, since its parameters end in semicolons."""
    found: list[Declaration] = []
    for piece in pieces:
        tokens, texts = list(piece), [*(token.text for token in piece), ""]
        at = 0
        while texts[end := past_brackets(texts, at)]:
            at = end
        is_function = texts[at] == "{" and (at == 0 or texts[at - 1] == ")") and "=" not in texts[:at]
        if at == 0 and is_function:
            while found and not found[-1].body and not _starts_old_style(tokens[:at]):
                before = found.pop().tokens
                tokens, at = [*before, *tokens], at + len(before)
        found.append(Declaration(tokens, at * is_function))
    return found


def _starts_old_style(head: Sequence[Token]) -> bool:
    texts = [token.text for token in head]
    first = texts[: texts.index(";")] if ";" in texts else []
    return ")" in first[:-1] and first[first.index(")") + 1].isidentifier()


def _parseable(declaration: Declaration) -> Iterator[str]:
    """pycparser takes a statement expression only in brackets of its own, and no label in assembly."""
    texts, closings = [*declaration.texts, ""], set()
    for at, text in enumerate(declaration.texts):
        if text == "(" and texts[at + 1] == "{" and texts[at - 1] not in TAGGED:
            closings.add(past_brackets(texts, at) - 1)
            yield "("
        if text != HAS_ASSEMBLY:
            yield text
        if at in closings:
            yield ")"
