"""A preprocessed file, parsed a declaration at a time, so that one which pycparser refuses stops no other."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pycparser import c_ast
from pycparser.c_parser import CParser, ParseError

from calib.toolchain.plain_c import HAS_ASSEMBLY, TAGGED, Token, declarations_in, past_brackets, type_names

Node = Any
WEAK = re.compile(r"[(,]\s*_*weak_*\s*[,)]")
IN_SECTION = re.compile(r'[(,]\s*_*section_*\s*\(\s*"')
# The parser is not given these operands. Each match runs on to the end of its statement.
UNSEEN = re.compile(
    r'\b_*(?:asm|Generic|builtin_va_arg|alias|weakref|cleanup)_*\b[\w\s]*\((?:"(?:\\.|[^"\\])*"|[^;"])*'
)


class Unhandled(Exception):
    """Why a file or a function is left out."""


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
        """A function's."""
        head = self.texts[: self.body]
        named = (word for word, *next_two in zip(head, head[1:], head[2:], strict=False) if _opens(next_two))
        return next((word if word != ")" else head[head.index(")") - 1] for word in named), "")


class Unit:
    """One that `is_included` by other files shares its statics with them."""

    def __init__(self, preprocessed: str, is_included: bool = False) -> None:
        self.is_included = is_included
        self.declarations = list(_joined(declarations_in(preprocessed)))
        self.functions = {each.name: each for each in self.declarations if each.body}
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

    def own_functions(self) -> list[str]:
        return [name for name, each in self.functions.items() if each.tokens[each.body].is_own]

    def mentions(self, name: str) -> list[Declaration]:
        return self._mentions.get(name, [])

    def precedes(self, variable: str, function: str) -> bool:
        """It is declared outside any function, and before that one."""
        before = self.declarations[: self.declarations.index(self.functions[function])]
        naming = [each for each in self.mentions(variable) if each in before]
        return any(getattr(node, "name", "") == variable for node in self._nodes(naming))

    def function(self, name: str) -> Node:
        found = self._parse(self.functions[name])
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
        """It is named only by declarations that do not parse."""
        outside = [each for each in self.mentions(name) if not each.body]
        return not self.declared(name) and any(isinstance(self._parse(each), str) for each in outside)

    def structure(self, tag: str) -> Node:
        defining = (each for each in self.mentions(tag) if f" {tag} {{" in " ".join(each.texts))
        nodes = (node for top in self._nodes(list(defining)) for node in walk(top))
        return next(
            (n for n in nodes if isinstance(n, c_ast.Struct | c_ast.Union) and n.name == tag and n.decls),
            None,
        )

    def _nodes(self, declarations: Sequence[Declaration]) -> Iterator[Node]:
        for each in declarations:
            if not each.body and not isinstance(found := self._parse(each), str):
                yield from found

    def _parse(self, declaration: Declaration) -> list[Node] | str:
        if declaration not in self._parsed:
            types = [
                each for each in set(declaration.texts) if self._types.get(each, declaration) != declaration
            ]
            text = "".join(f"typedef int {each};" for each in types) + " ".join(_parseable(declaration))
            try:
                self._parsed[declaration] = CParser().parse(text).ext[len(types) :] or "it is empty"
            except (ParseError, AssertionError, RecursionError) as error:
                self._parsed[declaration] = str(error).split(": ", 1)[-1]
        return self._parsed[declaration]


def walk(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(list(node))


def _marked(code: str, attribute: re.Pattern[str]) -> Iterator[str]:
    """The names in the declarations that have it."""
    for head in filter(attribute.search, re.split(r"[;{}]", code)):
        yield from re.findall(r"(\w+)\s*(?:[(\[=]|__attribute|$)", head)


def _opens(two: Sequence[str]) -> bool:
    return two[0] == "(" and two[1] != "*"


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
