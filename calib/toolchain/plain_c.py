"""Rewrites a preprocessor's output as the standard C that pycparser reads.

Headers are full of extensions, so `plain_c` keeps only the names of their types.
"""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

TOKEN = re.compile(
    r"""(?:u8|[uUL])?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\.?\d(?:[eEpP][-+]|[\w.])*|[\w$]+"""
    r"|\.\.\.|<<=|>>=|->|\+\+|--|&&|\|\||<<|>>|[-+*/%&|^<>=!]=|\S"
)
LINE_MARK = re.compile(r'# (\d+) ".*"( [12])?')
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")
ASSEMBLY = frozenset(("asm", "__asm", "__asm__"))
HAS_ASSEMBLY = "__assembly"
RESPELLED = {
    **{f"__{word}{end}": word for word in ("const", "volatile", "signed", "inline") for end in ("", "__")},
    **dict.fromkeys(("__restrict", "__restrict__"), "restrict"),
    **dict.fromkeys(("__extension__", "__thread", "_Nullable", "_Nonnull", "_Null_unspecified"), ""),
    **dict.fromkeys(("__int128", "__int128_t", "__uint128_t", "__auto_type", "__builtin_va_list"), "int"),
    **dict.fromkeys((f"_Float{bits}" for bits in ("16", "32", "32x", "64", "64x", "128")), "double"),
    **dict.fromkeys(("__float80", "__float128", "__fp16", "__bf16"), "double"),
    **dict.fromkeys(("__alignof", "__alignof__", "_Alignof"), "sizeof"),
    **dict.fromkeys(("__real__", "__imag__"), "+"),
    "__complex__": "_Complex",
    "__label__": "int",
}
# Each of these is replaced, with the brackets that follow it, by a word that parses.
BRACKETED = {
    **dict.fromkeys((*ASSEMBLY, "__attribute", "__attribute__", "_Alignas"), ""),
    **dict.fromkeys(("typeof", "__typeof", "__typeof__"), "int"),
    **dict.fromkeys(("_Generic", "__builtin_va_arg", "__builtin_offsetof"), "__value"),
    **dict.fromkeys(("__builtin_types_compatible_p", "__builtin_convertvector"), "__value"),
}
BEFORE_OPERAND = ("=", ",", "(", "{", "?", ":", "*", "-", "return")
TAGGED = ("struct", "union", "enum")
TYPE_WORDS = frozenset(
    (
        *("typedef", "const", "volatile", "restrict", "_Atomic", "_Complex", "_Bool", "void", "char"),
        *("short", "int", "long", "float", "double", "signed", "unsigned", *TAGGED),
    )
)


class Token(NamedTuple):
    text: str
    line: int
    is_own: bool


def plain_c(preprocessed: str) -> tuple[str, str, int]:
    """Stand-ins for the headers' types, the file's own code, and how often that uses assembly."""
    tokens = _tokens(preprocessed)
    types: dict[str, None] = {}
    own: list[Token] = []
    for declaration in _declarations(list(_standard(tokens))):
        if any(token.is_own for token in declaration):
            own += declaration
        else:
            types |= dict.fromkeys(type_names([token.text for token in declaration], types))
    code, line = [], 0
    for token in own:
        code.append(token.text if token.line == line else f"\n#line {token.line}\n{token.text}")
        line = token.line
    assembly = sum(token.is_own and token.text in ASSEMBLY for token in tokens)
    return "".join(f"typedef int {name};" for name in types), " ".join(code), assembly


def declarations_in(preprocessed: str) -> Iterator[Sequence[Token]]:
    """Each one at the top level, in standard C. Where there was assembly, there is HAS_ASSEMBLY."""
    return _declarations(list(_standard(_tokens(preprocessed), HAS_ASSEMBLY)))


def lines_in(preprocessed: str) -> Iterator[tuple[str, int, bool, bool]]:
    """Each line's text and number, whether it is the file's own, and whether it is the system's."""
    line, nesting, is_system = 1, 0, True
    for text in preprocessed.split("\n"):
        if mark := LINE_MARK.match(text):
            line, nesting = int(mark[1]), nesting + {" 1": 1, " 2": -1, None: 0}[mark[2]]
            is_system = text.endswith((" 3", " 4", '"<built-in>"'))
        else:
            yield text, line, nesting == 0, is_system
            line += 1


def _tokens(preprocessed: str) -> list[Token]:
    code = (each for each in lines_in(preprocessed) if not each[0].lstrip().startswith("#"))
    return [Token(each, line, is_own) for text, line, is_own, _ in code for each in TOKEN.findall(text)]


def _standard(tokens: Sequence[Token], for_assembly: str = "") -> Iterator[Token]:
    texts, at = [*(token.text for token in tokens), "", ""], 0
    while at < len(tokens):
        token, text, before, after = tokens[at], texts[at], texts[at - 1], texts[at + 1]
        at += 1
        if text in BRACKETED:
            while text in ASSEMBLY and RESPELLED.get(texts[at], texts[at]) in ("volatile", "inline", "goto"):
                at += 1
            if texts[at] == "(":
                text, at = for_assembly if text in ASSEMBLY else BRACKETED[text], past_brackets(texts, at)
        elif text == "..." and before not in (",", "("):  # a range keeps its first value
            while texts[at] not in (":", "]", ""):
                at = past_brackets(texts, at)
            text = ""
        elif text == "?" and after == ":":
            text = "? 0"
        elif text == "goto" and after == "*":
            text = "return"
        elif text == "&&" and (before in BEFORE_OPERAND or texts[at - 4 : at - 1] == ["void", "*", ")"]):
            text = "&"  # a label's address
        if text := RESPELLED.get(text, text):
            yield token if text == token.text else token._replace(text=text)


def past_brackets(texts: Sequence[str], at: int) -> int:
    """Where the token at `at` ends, with all that it encloses."""
    depth = 0
    while texts[at]:
        depth += (texts[at] in OPENING) - (texts[at] in CLOSING)
        at += 1
        if depth <= 0:
            break
    return at


def _declarations(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    texts, start, at = [*(token.text for token in tokens), ""], 0, 0
    while at < len(tokens):
        is_last = texts[at] == ";" or (texts[at] == "{" and texts[at - 1] in (")", ";"))
        at = past_brackets(texts, at)
        if is_last or at == len(tokens):
            yield tokens[start:at]
            start = at


def type_names(texts: list[str], known: Container[str]) -> Iterator[str]:
    """Each declarator of a typedef names its first word that is no type or tag."""
    texts, at, is_typedef, is_named = [*texts, ""], 0, "typedef" in texts[:4], False
    while is_typedef and (text := texts[at]):
        is_new = text.isidentifier() and text not in TYPE_WORDS and text not in known
        is_last = texts[at + 1] in (";", ",", ")", "(", "[")
        if text == "," or (is_new and is_last and not is_named and texts[at - 1] not in TAGGED):
            is_named = text != ","
            yield from [text] * is_named
        at = past_brackets(texts, at) if is_named or text in "{[" else at + 1
