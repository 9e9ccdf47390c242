"""The little of C that a fill may hold: arithmetic on scalars, in loops and conditions."""

import re
from collections.abc import Collection
from typing import Any

from calib.agent.answers import Refused

TYPEDEFS = (
    *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    "__uint128_t",
    "__int128_t",
)
_REAL = (
    "sqrt",
    "fma",
    "fabs",
    "fmin",
    "fmax",
    "floor",
    "ceil",
    "trunc",
    "round",
    "rint",
    "nearbyint",
    "copysign",
    "ldexp",
    "logb",
)
_BITS = (
    "popcount",
    "popcountll",
    "clz",
    "clzll",
    "ctz",
    "ctzll",
    "parity",
    "parityll",
    "bswap16",
    "bswap32",
    "bswap64",
)
# None of these does anything but compute its result.
PURE_FUNCTIONS = (
    *(name + suffix for name in _REAL for suffix in ("", "f")),
    *(f"__builtin_{name}" for name in _BITS),
)
STRUCTURE = (
    *("Compound", "DeclList", "ExprList", "EmptyStatement", "Return", "Break", "Continue"),
    *("If", "For", "While", "DoWhile", "Switch", "Case", "Default", "BinaryOp", "TernaryOp", "Constant"),
)
UNARY = ("-", "+", "~", "!", "++", "--", "p++", "p--")
# The template's own names, and words that the compiler knows and the parser does not.
RESERVED = ("xs", "lane", "asm", "typeof", "linux", "unix", "errno", "stdin", "stdout", "stderr", "alignas")
NOT_ALLOWED = {
    **dict.fromkeys(("ArrayRef", "ArrayDecl", "InitList"), "an array"),
    **dict.fromkeys(("Goto", "Label"), "a jump"),
    "PtrDecl": "a pointer",
    "FuncDecl": "a function",
}
REMEDY = "use only scalar variables, arithmetic, casts, if, for, while and return"


def checked_body(hole: str, text: str, variables: Collection[str], helpers: Collection[str] = ()) -> str:
    """The statements, with nothing left in them that a preprocessor would change."""
    from pycparser import c_parser

    text = re.sub(r"/\*.*?\*/|//[^\n]*", " ", text, flags=re.DOTALL).strip()
    if stray := re.search(r"""[#"'\\$@`]|[^\s!-~]|\?\?|<[%:]|%:""", text):
        raise Refused(f"{hole} holds {stray[0]!r}: no includes, directives or strings are allowed", REMEDY)
    if not re.search(r"\breturn\b", text):
        text = f"return {text.rstrip(';')};"
    known = "".join(f"typedef int {name};" for name in (*TYPEDEFS, "size_t", "lane"))
    try:
        *_, function = unit = c_parser.CParser().parse(f"{known} void hole(void) {{\n{text}\n}}", hole).ext
        if len(unit) != known.count(";") + 1:
            raise Refused(f"{hole} reaches out of its function", REMEDY)
        _Walk(hole, (*PURE_FUNCTIONS, *helpers)).check(function.body, {*variables})
    except (c_parser.ParseError, RecursionError, AssertionError) as error:
        raise Refused(f"{hole} is not C: {error}", REMEDY) from error
    return text


class _Walk:
    def __init__(self, hole: str, functions: Collection[str]) -> None:
        self._hole, self._functions = hole, functions

    def check(self, node: Any, names: set[str]) -> None:
        """`names` are the variables in scope."""
        kind, children = type(node).__name__, [child for _, child in node.children()]
        if kind == "ID" and node.name not in names:
            raise self._refusal(
                f"`{node.name}`, which is not one of its variables ({', '.join(sorted(names))})"
            )
        if kind == "FuncCall":
            called = getattr(node.name, "name", None)
            if not isinstance(called, str) or called not in self._functions:
                raise self._refusal(f"a call of `{called if isinstance(called, str) else 'an expression'}`")
            children = children[1:]
        elif kind == "Decl":
            self._declare(node, names)
            children = [node.init] if node.init else []
        elif kind == "Cast":
            self._check_scalar(node.to_type.type)
            children = [node.expr]
        elif kind == "UnaryOp" and node.op not in UNARY:
            raise self._refusal(f"the operator `{node.op}`")
        elif kind not in (*STRUCTURE, "ID", "UnaryOp", "Assignment"):
            raise self._refusal(NOT_ALLOWED.get(kind, f"a {kind}"))
        scope = {*names} if kind in ("Compound", "For") else names
        for child in children:
            self.check(child, scope)

    def _declare(self, node: Any, names: set[str]) -> None:
        self._check_scalar(node.type)
        if node.storage or node.funcspec or node.align or set(node.quals) - {"const"}:
            raise self._refusal(f"a variable that is not a plain one, `{node.name}`")
        if not re.fullmatch(r"[a-z][A-Za-z0-9_]*|[A-Z][0-9]?", node.name or "") or node.name in (
            *RESERVED,
            *self._functions,
        ):
            raise self._refusal(f"a variable named `{node.name}`; give it another name, in lower case")
        names.add(node.name)

    def _check_scalar(self, declared: Any) -> None:
        kind = type(declared).__name__
        if kind != "TypeDecl" or type(declared.type).__name__ != "IdentifierType":
            raise self._refusal(NOT_ALLOWED.get(kind, "a type that is not a number"))

    def _refusal(self, what: str) -> Refused:
        return Refused(f"{self._hole} may not hold {what}", REMEDY)
