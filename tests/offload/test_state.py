"""A patch rests only on what nothing else can change, or on what it checks at run time."""

import re
import subprocess

import pytest

from calib.offload.compare.candidates import Candidate
from calib.offload.compare.comparison import with_limits
from calib.offload.find.matching import Discovery
from calib.offload.parse.unit import Unhandled
from tests.offload.conftest import CRC, SAMPLES, shell, trial_of


def swaps_in(held):
    """Each function's first swap, without the slow comparison; and why the others have none."""
    discovery = Discovery(held.source, held.text, held.shapes, held.driver)
    swaps, reasons = {}, discovery.unhandled
    for match in discovery.matches():
        candidate = Candidate(match, held.finding(match.call.function, "patched", ""))
        if found := held.swaps_for(candidate):
            swaps[match.call.function] = found[0]
        else:
            reasons[match.call.function] = candidate.finding.reason
    return swaps, reasons


def telling(text):
    """The new code prints its function's name when it is taken."""
    tell = r'return fputs("\2 ", stderr), \1\2_offload('
    return "#include <stdio.h>\n" + re.sub(r"return (~?)(\w+)_offload\(", tell, text)


def run(command):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True)


def test_the_patched_program_prints_the_same_whatever_other_code_does_to_the_tables(project):
    main = SAMPLES / "state_main.c"
    held = trial_of(project, sample="state.c", others=[main])
    swaps, reasons = swaps_in(held)
    for name, cause in {
        "by_volatile": "volatile",
        "by_literal": "compound literal",
        "by_pointer": "holds an address",
        "by_first_caller": "other code can change table in table_for",
    }.items():
        assert cause in reasons[name]
    assert not swaps["by_private"].state
    assert [len(each.data) for each in swaps["before_filling"].state] == [8]
    (project / "new.c").write_text(telling(held.version([*swaps.values()])))
    old, new = (run(f"cc -O1 {name}.c {main} -o {name} && ./{name}") for name in ("code", "new"))
    assert new.stdout == old.stdout and len({*old.stdout.splitlines()}) == 3
    _, as_tested, changed = ({*line.split()} for line in new.stderr.splitlines())
    assert as_tested == {*swaps} and len(swaps) == 11
    assert changed == {"before_filling", "by_flag", "by_heap", "by_private"}


BY_STEP = CRC.replace("* 0x82F63B78", "* step[0]").replace("/* The checksum. */", "@")
STATIC = BY_STEP.replace("@", "static uint32_t step[1] = {0x82F63B78};")


def test_the_statics_of_an_included_file_are_checked_and_an_earlier_patch_without_that_must_go(project):
    held = trial_of(project, STATIC)
    swap = swaps_in(held)[0]["check"]
    assert not swap.state
    (project / "main.c").write_text('#include "code.c"\nint main(void) { return ++*step; }\n')
    again = trial_of(project, held.version([swap]), others=[project / "main.c"])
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
def test_a_constant_of_another_file_is_checked_if_a_build_can_replace_it(project, definition, is_checked):
    (project / "step.c").write_text(definition)
    held = trial_of(
        project, BY_STEP.replace("@", "extern const unsigned step[];"), others=[project / "step.c"]
    )
    assert bool(swaps_in(held)[0]["check"].state) == is_checked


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


def test_a_build_with_other_flags_prints_what_it_would_without_the_patch(project):
    (project / "usual.h").write_text('static const uint32_t step[] = {\n#include "entries.inc"\n};\n')
    (project / "entries.inc").write_text("#ifdef OTHER_ENTRIES\n0xEDB88320\n#else\n0x82F63B78\n#endif\n")
    (project / "other.h").write_text("static const uint32_t step[] = {0xEDB88320};\n")
    code = BY_STEP.replace("@", SETTINGS).replace("step[0]", "step[0] * factor * late()")
    held = trial_of(project, code.replace("crc = ~0u", "crc = FIRST").replace("~crc", "LAST(crc)") + AFTER)
    text = held.version([swaps_in(held)[0]["check"]])
    (project / "new.c").write_text(telling(text))
    usual = run("cc new.c && ./a.out")
    assert (usual.stdout, usual.stderr) == (shell("cc code.c && ./a.out"), "check ")
    flags = ("-DFIRST=0", "'-DLAST(x)=x'", "-DOTHER_HEADER", "-DOTHER_ENTRIES", "-DLATE=3", "-DWRITES")
    for flag in flags:
        other = run(f"cc {flag} new.c && ./a.out")
        assert (flag, other.stderr) == (flag, "") and other.stdout != usual.stdout


def test_a_setting_that_the_patch_cannot_see_leaves_the_function_alone(project):
    step = "#ifndef P\n#define P 0x82F63B78\n#endif\nstatic const uint32_t step[] = {P};\n#undef P"
    assert "a build may set P" in swaps_in(trial_of(project, BY_STEP.replace("@", step)))[1]["check"]


def test_the_sign_of_a_plain_char_is_pinned(project):
    code = (
        "int dot(const char *a, const char *b, int n) { int s = 0; while (n--) s += a[n] * b[n]; return s; }"
    )
    assert any("__CHAR_UNSIGNED__" in each for each in swaps_in(trial_of(project, code))[0]["dot"].place.pins)


def test_data_whose_bits_would_overflow_an_int_keeps_the_original(project):
    body = "(const unsigned *set, unsigned long n) {"
    body += "unsigned s = 0; while (n--) s += __builtin_popcount(set[n]);"
    held = trial_of(project, f"long wide{body} return s; }}\nunsigned narrow{body} return s; }}\n")
    matches = Discovery(held.source, held.text, held.shapes, held.driver).matches()
    assert [with_limits(each, held.driver).binding.limits for each in matches] == [(("count", 1 << 26),), ()]


def test_a_function_or_a_guess_that_does_not_compile_stops_no_other(project):
    rows = "void rows(int (*sums)[1], const int8_t *a, const int8_t *b, int n)"
    rows += "{ for (**sums = 0; n--;) **sums += a[n] * b[n]; }\n"
    hidden = "int hidden(unsigned word) { return __builtin_popcount(word); }\n#define hidden 1\n"
    swaps, reasons = swaps_in(trial_of(project, CRC + rows + hidden))
    assert [*swaps] == ["check"] and "does not compile" in reasons["hidden"]


def test_a_header_in_utf_16_is_named(project):
    (project / "wide.h").write_text("int x;\n", encoding="utf-16")
    with pytest.raises(Unhandled, match="UTF-16"):
        trial_of(project, f'#include "wide.h"\n{CRC}')
