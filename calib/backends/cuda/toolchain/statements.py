"""Cuts preprocessed CUDA into statements, and tells host code from what a kernel may depend on."""

import re
from dataclasses import dataclass
from typing import Literal

Scope = Literal["namespace", "class", "host", "device"]

LITERAL = r"""R"(?P<tag>[^(\s"]*)\(.*?\)(?P=tag)"|"(?:\\.|[^"\\\n])*"|(?<![0-9A-Fa-f])'(?:\\.|[^'\\\n])+'"""
NOT_CODE = re.compile(rf"^#[^\n]*|{LITERAL}", re.MULTILINE | re.DOTALL)
PUNCTUATION = re.compile(rf"{NOT_CODE.pattern}|[(){{}};]", NOT_CODE.flags)
FOR_DEVICE = re.compile(
    r"__attribute__\s*\(\((device|global|shared|constant|managed)\)\)|(?<!if )\bconst(expr|eval)\b"
)
OPENS_BLOCK = re.compile(r"(^|[):]|\b(else|do|try|mutable))$")
TEMPLATE_HEAD = re.compile(r"template\s*<(?:[^<>]|<[^<>]*>)*>")


@dataclass(frozen=True)
class Statement:
    """Text up to a `;` or a block's brace. It lies in `scope`, and `opens` another if it ends in `{`."""

    text: str
    scope: Scope
    opens: Scope | None = None

    @property
    def code(self) -> str:
        return code_of(self.text)


def code_of(text: str) -> str:
    """On one line, without directives and literals."""
    return " ".join(NOT_CODE.sub(" ", text).split())


def split_statements(source: str) -> list[Statement]:
    """Their texts, joined, are `source`. A constexpr function counts as device code."""
    statements: list[Statement] = []
    scopes: list[Scope] = ["namespace"]
    start = depth = 0
    for found in PUNCTUATION.finditer(source):
        mark, opens = found[0], None
        if mark == "{" and not depth:
            opens = _opened(code_of(source[start : found.start()]), scopes[-1])
        if mark == "(" or (mark == "{" and not opens):
            depth += 1
        elif mark in (")", "}") and depth:
            depth -= 1
        elif mark in (";", "{", "}") and not depth:
            statements.append(Statement(source[start : found.end()], scopes[-1], opens))
            start = found.end()
            if opens:
                scopes.append(opens)
            elif mark == "}" and len(scopes) > 1:
                scopes.pop()
    return [*statements, Statement(source[start:], "device")]


def _opened(head: str, scope: Scope) -> Scope | None:
    """None for the brace of an initialiser."""
    if head.endswith("="):
        return None
    if scope == "device" or FOR_DEVICE.search(head):
        return "device"
    if scope == "host":
        return "host" if OPENS_BLOCK.search(head) else None
    if re.match(r"(inline )?namespace\b|extern$", head):
        return "namespace"
    is_function = re.search(r"\)[\w\s&]*$|\)\s*->", head) and not re.search(
        r"\b(struct|class|union|enum)\b", TEMPLATE_HEAD.sub("", head).partition("(")[0]
    )
    return "host" if is_function else "class"
