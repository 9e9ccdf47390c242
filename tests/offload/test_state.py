"""A patch rests only on what nothing else can change, or on what it checks at run time."""

import re
import subprocess

import pytest

from calib.backends.cpu.host import describe_host
from calib.offload.compare.comparison import with_guards
from calib.offload.findings import Unhandled
from calib.offload.patch.swaps import patched, swaps_for
from tests.offload.conftest import CRC, SAMPLES, found_in, sample, shell


def swaps_in(file):
    """Each function's first swap, without the slow comparison; and why the others have none."""
    swaps, (matches, reasons, _), machine = {}, found_in(file), describe_host()
    for match in matches:
        try:
            swaps[match.function.name] = swaps_for(file, match, machine)[0]
        except Unhandled as why:
            reasons[match.function.name] = str(why)
    return swaps, reasons


def telling(text):
    """The new code prints its function's name when it is taken."""
    tell = r'return fputs("\2 ", stderr), \1\2_offload('
    return "#include <stdio.h>\n" + re.sub(r"return (~?)(\w+)_offload\(", tell, text)


def run(command):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True)


def test_the_patched_program_prints_the_same_whatever_other_code_does_to_the_tables(project, c_file):
    main = SAMPLES / "state_main.c"
    file = c_file(sample("state.c"), main)
    swaps, reasons = swaps_in(file)
    for name, cause in {
        "by_volatile": "volatile",
        "by_literal": "compound literal",
        "by_pointer": "holds an address",
        "by_first_caller": "other code can change table in table_for",
    }.items():
        assert cause in reasons[name]
    assert not swaps["by_private"].state
    assert [len(each.data) for each in swaps["before_filling"].state] == [8]
    (project / "new.c").write_text(telling(patched(file.text, [*swaps.values()])))
    old, new = (run(f"cc -O1 {name}.c {main} -o {name} && ./{name}") for name in ("code", "new"))
    assert new.stdout == old.stdout and len({*old.stdout.splitlines()}) == 3
    _, as_tested, changed = ({*line.split()} for line in new.stderr.splitlines())
    assert as_tested == {*swaps} and len(swaps) == 11
    assert changed == {"before_filling", "by_flag", "by_heap", "by_private"}


BY_STEP = CRC.replace("* 0x82F63B78", "* step[0]").replace("/* The checksum. */", "@")
STATIC = BY_STEP.replace("@", "static uint32_t step[1] = {0x82F63B78};")


def test_the_statics_of_an_included_file_are_checked_and_an_earlier_patch_without_that_must_go(
    project, c_file
):
    file = c_file(STATIC)
    swap = swaps_in(file)[0]["check"]
    assert not swap.state
    (project / "main.c").write_text('#include "code.c"\nint main(void) { return ++*step; }\n')
    again = c_file(patched(file.text, [swap]), project / "main.c")
    assert "does not check step: take it out" in swaps_in(again)[1]["check"]


@pytest.mark.parametrize(
    ("definition", "is_checked"),
    [
        ("#define N 1\nconst unsigned step[N] = {0x82F63B78};", False),
        ("__attribute__((weak)) const unsigned step[] = {0x82F63B78};", True),
        ("#ifndef STEP\n#define STEP 0x82F63B78\n#endif\nconst unsigned step[] = {STEP};", True),
    ],
    ids=["fixed", "weak", "set by flags"],
)
def test_a_constant_of_another_file_is_checked_if_a_build_can_replace_it(
    project, c_file, definition, is_checked
):
    (project / "step.c").write_text(definition)
    file = c_file(BY_STEP.replace("@", "extern const unsigned step[];"), project / "step.c")
    assert bool(swaps_in(file)[0]["check"].state) == is_checked


SETTINGS = """#ifndef FIRST
#define FIRST (~0u)
#endif
#ifndef LAST
#define LAST(crc) (~(crc))
#endif
#if OTHER_HEADER
#include "other.h"
#else
#include "usual.h"
#endif
static uint32_t factor = 1;
static uint32_t late(void);"""
AFTER = """#ifndef LATE
#define LATE 1
#endif
static uint32_t late(void) { return LATE; }
#define DOUBLE factor++
int main(void) {
#ifdef WRITES
    DOUBLE;
#endif
    return __builtin_printf("%x", check((const uint8_t *)"The quick brown fox jumps over it", 33)) < 0;
}
"""


def test_a_build_with_other_flags_prints_what_it_would_without_the_patch(project, c_file):
    (project / "usual.h").write_text('static const uint32_t step[] = {\n#include "entries.inc"\n};\n')
    (project / "entries.inc").write_text("#ifdef OTHER_ENTRIES\n0xEDB88320\n#else\n0x82F63B78\n#endif\n")
    (project / "other.h").write_text("static const uint32_t step[] = {0xEDB88320};\n")
    code = BY_STEP.replace("@", SETTINGS).replace("step[0]", "step[0] * factor * late()")
    file = c_file(code.replace("crc = ~0u", "crc = FIRST").replace("~crc", "LAST(crc)") + AFTER)
    text = patched(file.text, [swaps_in(file)[0]["check"]])
    (project / "new.c").write_text(telling(text))
    usual = run("cc new.c && ./a.out")
    assert (usual.stdout, usual.stderr) == (shell("cc code.c && ./a.out"), "check ")
    flags = ("-DFIRST=0", "'-DLAST(x)=x'", "-DOTHER_HEADER", "-DOTHER_ENTRIES", "-DLATE=3", "-DWRITES")
    for flag in flags:
        other = run(f"cc {flag} new.c && ./a.out")
        assert (flag, other.stderr) == (flag, "") and other.stdout != usual.stdout


def test_a_setting_that_the_patch_cannot_see_leaves_the_function_alone(c_file):
    step = "#ifndef P\n#define P 0x82F63B78\n#endif\nstatic const uint32_t step[] = {P};\n#undef P"
    assert "a build may set P" in swaps_in(c_file(BY_STEP.replace("@", step)))[1]["check"]


def test_the_sign_of_a_plain_char_is_pinned(c_file):
    code = (
        "int dot(const char *a, const char *b, int n) { int s = 0; while (n--) s += a[n] * b[n]; return s; }"
    )
    assert any("__CHAR_UNSIGNED__" in each for each in swaps_in(c_file(code))[0]["dot"].place.pins)


def test_data_whose_bits_would_overflow_an_int_keeps_the_original(c_file):
    body = "(const unsigned *set, unsigned long n) {"
    body += "unsigned s = 0; while (n--) s += __builtin_popcount(set[n]);"
    file = c_file(f"long wide{body} return s; }}\nunsigned narrow{body} return s; }}\n")
    assert [with_guards(each).binding.limits for each in found_in(file)[0]] == [(("count", 1 << 26),), ()]


def test_a_function_or_a_guess_that_does_not_compile_stops_no_other(c_file):
    rows = "void rows(int (*sums)[1], const int8_t *a, const int8_t *b, int n)"
    rows += "{ for (**sums = 0; n--;) **sums += a[n] * b[n]; }\n"
    hidden = "int hidden(unsigned word) { return __builtin_popcount(word); }\n#define hidden 1\n"
    swaps, reasons = swaps_in(c_file(CRC + rows + hidden))
    assert [*swaps] == ["check"] and "does not compile: code.c:" in reasons["hidden"]


def test_a_header_in_utf_16_is_named(project, c_file):
    (project / "wide.h").write_text("int x;\n", encoding="utf-16")
    with pytest.raises(Unhandled, match="UTF-16"):
        c_file(f'#include "wide.h"\n{CRC}')
