import json
from dataclasses import replace

import pytest

from calib.backends.cpu.host import describe_host
from calib.core.errors import BadInput
from calib.offload.catalogue.entries import entries
from calib.offload.find.binding import bindings
from calib.offload.findings import Time, Timed
from calib.offload.measure.break_even import break_even, read_mix
from calib.offload.patch.place import place_of
from calib.offload.patch.swaps import Swap, patched, unified
from calib.offload.project import read_sources
from tests.offload.conftest import CRC, shell


def swap_in(file):
    function, entry = file.functions["check"], entries()["crc32c"]
    place = replace(place_of(function.reached, file.macros), needs_block=True)
    own = next(each for each in entry.implementations if each.arch == describe_host().arch)
    return Swap(
        next(bindings(function, entry)), own, place, "check" + file.suffix_for("check"), break_even=12
    )


BARE = "unsigned check(const char *data, int size) { return 1; }"
FORMS = {
    "plain": CRC,
    "crlf": CRC.replace("\n", "\r\n"),
    "mixed ends": CRC.replace("h>\n", "h>\r\n"),
    "no last end": CRC.rstrip(),
    "tabs and accents": CRC.replace("    ", "\t").replace("The checksum", "Prüfsumme \x0c {"),
    "one line after a mark": f"\ufeff{BARE}",
    "comment after the brace": CRC.replace(")\n{", ") { /* { */"),
    "an empty macro": CRC.replace("/* The", "#define API\n/* The").replace(
        "uint32_t check", "API\nuint32_t check"
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_git_applies_the_patch_and_every_other_byte_stays(project, c_file, form):
    file = c_file(FORMS[form])
    text = patched(file.source.text, [swap_in(file)])
    name = 'süb dir/a "b".c'
    (project / "süb dir").mkdir()
    (project / name).write_bytes(FORMS[form].encode())
    (project / "p").write_bytes(unified({name: (file.source.text, text)}).encode("latin-1"))
    shell("git init -q .. && git apply p && cc -std=c89 -Werror=declaration-after-statement -c s*/*.c")
    assert (project / name).read_bytes() == text.encode("latin-1") and "CHECK_BREAK_EVEN 12" in text
    lines = iter(text.splitlines(keepends=True))
    assert "one line" in form or all(line in lines for line in file.source.text.splitlines(keepends=True))
    assert form != "crlf" or text.count("\n") == text.count("\r\n")
    assert form != "plain" or "/* The checksum. */\nuint32_t check" in text
    assert form != "an empty macro" or "API\nuint32_t check" in text
    again = c_file(text.encode("latin-1").decode())
    assert [*again.earlier] == ["check"] and "offload" not in again.text


STEP = """#ifndef STEP
#define STEP 1
#endif
#ifdef TWO
static const int factor = 2;
#else
static const int factor = 1;
#endif
static int step(void) { return STEP * factor; }
"""
SETTINGS = """#include "step.h"
#ifndef POLY
#define POLY 0x82F63B78
#endif
#ifdef ZERO
#define FIRST (1 - 1)
#else
#define FIRST (0u - 1)
#endif
#ifdef LOCAL
static
#endif"""


def test_the_new_code_is_left_out_under_settings_that_were_not_tested(project, c_file):
    (project / "step.h").write_text(STEP)
    code = CRC.replace("* 0x82F63B78", "* POLY * step()").replace("~0u", "FIRST")
    code = code.replace("    return", "#ifdef ODD\n    crc++;\n#endif\n    return")
    file = c_file(code.replace("/* The checksum. */", SETTINGS))
    (project / "new.c").write_text(patched(file.source.text, [swap_in(file)]))
    same, other = ["", "-DSTEP=1", "-DLOCAL"], ["-DPOLY=0xEDB88320", "-DODD", "-DZERO", "-DSTEP=2", "-DTWO"]
    counts = [shell(f"cc -E -P {flag} new.c").count("check_offload(") for flag in same + other]
    assert counts == [2] * len(same) + [0] * len(other)
    assert "T check" in shell("cc -c new.c && nm new.o")
    assert "t check\n" in shell("cc -DLOCAL -c new.c && nm new.o")


def test_new_names_avoid_those_that_are_taken_and_a_second_run_finds_them(c_file):
    file = c_file(f"int check_offload;\n{CRC}")
    text = patched(file.text, [swap_in(file)])
    assert file.suffix_for("check") == c_file(text).suffix_for("check") == "2"
    assert "#define CHECK2_BREAK_EVEN 12" in text


def synthetic(*pairs, is_stable=True):
    def time(ns):
        return Time(ns, (0.99 * ns, 1.01 * ns), ns) if is_stable else Time(None, None, ns, "noise")

    return [Timed("warm", 1 << at, time(old), time(new)) for at, (old, new) in enumerate(pairs)]


@pytest.mark.parametrize(
    ("timings", "size"),
    [
        (synthetic((2, 9), (4, 9), (10, 9), (20, 9)), 4),
        (synthetic((3, 2), (10, 20), (40, 20)), 4),
        (synthetic((3, 2), (10, 20), (40, 20), is_stable=False), 4),
        (synthetic((9, 2), (10, 10.2), (40, 20)), 1),
        (synthetic((9, 2), (100, 120)), None),
    ],
)
def test_the_break_even_is_above_every_size_that_is_slower(timings, size):
    assert break_even(timings) == size
    assert break_even([replace(each, new=each.old) for each in timings]) is None


def test_a_mix_of_sizes_comes_as_words_or_as_a_file(project):
    (project / "log").write_bytes(b"\xef\xbb\xbf16\r\n4096\r\n0\r\n16\r\n")
    assert read_mix("16:2, 4K") == read_mix("log") == {16: 2, 4096: 1}
    assert sum(read_mix(" ".join(map(str, range(1, 999)))).values()) == 998
    for bad in ("-1", "no-such-file", "0", "1.5"):
        with pytest.raises(BadInput, match="--sizes"):
            read_mix(bad)


def test_flags_come_from_the_database_without_those_that_write_files(project):
    (project / "build").mkdir()
    (project / "a.c").touch()
    command = "cc -I ../inc -D 'A=\"b c\"' -O3 -MD -MF a.d -fcallgraph-info=su -o a.o -c ../a.c"
    entry = {"directory": str(project / "build"), "file": "../a.c", "command": command}
    (project / "build/compile_commands.json").write_text(json.dumps([entry]))
    (source,) = read_sources([project / "a.c", project / "build/../a.c"], "-Iown", None)
    assert source.flags == ("-I", f"{project}/build/../inc", '-DA="b c"', "-O3", "-I", f"{project}/own")
