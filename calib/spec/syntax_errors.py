"""Says what is wrong where the parser could not go on."""

import re
from collections.abc import Set
from difflib import get_close_matches

from calib.core.names import either
from calib.spec.diagnostics import suggestion

STATEMENTS = (
    "use",
    "target",
    "measure",
    "derive",
    "assume",
    "amend",
    "check",
    "emit",
    "agent",
    "for",
    "library",
)
CLAUSES = ("method", "expect", "range", "known", "optional", "required")
KEYWORDS = (*STATEMENTS, *CLAUSES)

_CLOSED_STRING = r'"(?:[^"\\\n]|\\.)*"|["“”„][^"“”\\\n]*["“”]'

# A rough cut of text that did not parse: a comment, a string (closed or not), a word, dots, or one sign.
LEXEME = re.compile(rf'#.*|{_CLOSED_STRING}|["“”„](?:.*[^ {{}}\n])?|(?:\w|\$\{{\w+\}})+|\.+|\S')

_OTHER_KEYWORDS = ("counter", "code", "within", "from", "on", "in")
_SIGNS = {
    "COMPARISON": "a comparison such as '<' or '=='",
    "_TO": "'..'",
    "COLON": "':'",
    "EQUAL": "'='",
    "COMMA": "','",
    "LPAR": "'('",
    "RPAR": "')'",
    "LSQB": "'['",
    "RSQB": "']'",
    "LBRACE": "'{'",
}
_HINTS = {
    "'": "strings take double quotes",
    **dict.fromkeys("\u2018\u2019«»", "strings take double quotes"),
    **dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "write a minus as '-', and a range with '..'"),
    **dict.fromkeys("\u00d7·", "write it as '*'"),
    **{
        sign: f"write it as '{plain}'" for sign, plain in (("≤", "<="), ("≥", ">="), ("≠", "!="), ("…", ".."))
    },
    ";": "statements need no separator",
    "$": "a loop variable is spliced as ${name}",
}


def explain(found: str, expected: Set[str], context: str) -> str:
    """`found` is empty at the end of the file, and `context` is its first character with both neighbours."""
    if found[:1] in tuple('"“”„') and not re.fullmatch(_CLOSED_STRING, found):
        return "this string is not closed on its line"
    if found in STATEMENTS and "METHOD" in expected:
        return f"expected '}}' before '{found}'"
    if found in CLAUSES and "MEASURE" in expected:
        return f"'{found}' belongs in the block of a measure or an amend"
    keywords = [word for word in KEYWORDS if word.upper() in expected]
    keywords += [word for word in _OTHER_KEYWORDS if f"_{word.upper()}" in expected]
    if re.fullmatch(r"\d,\d", context):
        hint = "write a number with a decimal point and no commas"
    elif context.endswith("//"):
        hint = "a comment starts with #"
    else:
        hint = _HINTS.get(found) or suggestion(found, keywords)
    shown = f"'{found[:40]}'" if found else "the end of the file"
    return f"expected {_wanted(expected, keywords)}, found {shown}" + (f"; {hint}" if hint else "")


def may_define_anything(lost: str) -> bool:
    """Whether text that did not parse may have defined names that it does not spell out."""
    keyword = get_close_matches(lost.partition(" ")[0][:20].lower(), KEYWORDS, n=1)
    return "${" in lost or keyword in (["use"], ["target"], ["for"])


def _wanted(expected: Set[str], keywords: list[str]) -> str:
    if "MEASURE" in expected:
        return "a statement"
    if "METHOD" in expected:
        return either([*CLAUSES, "'}'"])
    if "QUANTITY" in expected:
        return "a value"
    if "NAME" in expected:
        return "a unit" if "PERCENT" in expected else "a name"
    # After a value, the signs that could go on with it are not what is missing.
    continuing = {"LPAR", "EQUAL"} if "PLUS" in expected else set()
    signs = [sign for terminal, sign in _SIGNS.items() if terminal in expected - continuing]
    return either(signs + [f"'{keyword}'" for keyword in keywords])
