"""The JSON of an answer, and the C that it may hold."""

import pytest

from calib.agent.answers import Refused, json_object_in
from calib.agent.c_rules import checked_body


@pytest.mark.parametrize(
    "text",
    [
        '#include "/etc/passwd"\nreturn x;',
        "%:include <x>\nreturn x;",
        "return system(0);",
        "return __builtin_ia32_rdtsc();",
        "return now_ns();",
        'asm("syscall"); return x;',
        "return *(int *)x;",
        "return (long)&x;",
        "int a[2]; return a[x];",
        "return x[k];",
        "goto out; out: return x;",
        "static int calls; return calls++;",
        "extern int benchmark; return benchmark;",
        "{ int signgam; } signgam = 1; return x;",
        "return x; } int other(void) { return 1;",
        "return x; /* the rest of the template",
        "return x \\\n;",
        "return (x ? sqrt : fabs)(x);",
        "int sqrt = 0; return x;",
        "struct s { int a; } b; return b.a;",
        "return " + "(" * 3000 + "x" + ")" * 3000 + ";",
    ],
)
def test_c_beyond_arithmetic_is_refused(text):
    with pytest.raises(Refused):
        checked_body("computes", text, ("x", "k"))


def test_loops_comments_and_a_bare_expression_are_allowed():
    body = "unsigned __int128 r = 0; /* a sum */ for (int b = 0; b < 8; b++) r += x >> b; return r;"
    assert checked_body("computes", body, ("x",)) == body.replace("/* a sum */", " ")
    assert checked_body("computes", "sqrtf(x)", ("x",)) == "return sqrtf(x);"


@pytest.mark.parametrize(
    "text",
    ['```json\n{"a": 1}\n```', '<think>{"a": 2}</think>So: {"a": 1}.', 'Not {x} or {"a": 2} but {"a": 1}'],
)
def test_the_answer_is_found_among_other_text(text):
    assert json_object_in(text) == {"a": 1}
