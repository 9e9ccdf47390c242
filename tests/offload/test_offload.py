"""The command, from a user's side. No test here depends on more than a bitwise CRC being slow."""

import re
import shutil
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from calib.backends.cpu.host import describe_host
from calib.cli import main
from calib.offload import steps
from calib.offload.builder import TEMPLATES
from calib.offload.commands import run_tests
from calib.offload.find.adapters import Refused, checked_adapter
from calib.offload.find.cases import HUGE, Cases
from calib.offload.findings import Time
from calib.offload.measure import break_even, energy
from calib.offload.measure.timing import Row, Stopwatch
from tests.offload.conftest import CRC, compiler_for, found_in, offload, plain_machine, shell

MAIN = """#include <stdint.h>
#include <stdio.h>
uint32_t check(const uint8_t *, size_t);
int main(int count, char **words) {
    static uint8_t data[1 << 22];
    for (int lap = 1; lap < count; lap++) data[*words[lap] & 1] = check(data, sizeof data);
    return printf("%x", check((const uint8_t *)"123456789", 9)) < 0;
}
"""
BUILD = "cc -O2 -g -Wall -Wextra -Werror main.c crc.c -o main"


@pytest.fixture
def rapl(tmp_path, monkeypatch):
    """A synthetic package that draws 10 W, and whose counter wraps."""
    (zone := tmp_path / "intel-rapl:0").mkdir()
    (zone / "name").write_text("package-0\n")
    monkeypatch.setattr(energy, "POWERCAP", tmp_path)
    top = 10**8
    monkeypatch.setattr(
        energy, "_read", lambda _, name: top if "max" in name else int(1e7 * time.monotonic()) % top
    )


def test_a_checksum_is_ranked_patched_tested_and_then_tuned_again(project, monkeypatch, request):
    monkeypatch.setattr(steps, "describe_host", lambda: plain_machine("pclmulqdq", "pmull"))
    monkeypatch.setattr("calib.offload.find.cases.HUGE", HUGE)
    monkeypatch.setattr(break_even, "SIZES", (1, 4, 16, 64, 4096))
    text = CRC.replace("\n", "\r\n").encode()
    (project / "crc.c").write_bytes(text)
    (project / "main.c").write_text(MAIN)
    (project / "<b>broken.c").write_text('#include "absent.h"\n')
    test = f'{BUILD} && grep -q BREAK_EVEN crc.c && test "$(./main)" = e3069283'
    result, record = offload("crc.c", "<b>broken.c", "--test", test, "--run", f"{BUILD} && ./main 1 2 3")
    patched, broken = record["findings"]
    assert result.exit_code == 0 and record["tests"]["verdict"] == "pass" and "not proof" in result.stdout
    assert (patched["status"], patched["entry"], broken["status"]) == ("patched", "crc32c", "unhandled")
    assert "absent.h" in broken["reason"] and 0.1 < patched["share_of_time"] <= 1
    assert patched["tested"]["largest_bytes"] > 1 << 24 and len(patched["tried"]) == 2
    assert {"warm", "cold", "misaligned", "zeros"} <= {each["condition"] for each in patched["timings"]}
    assert all((each["new"]["ns"] is None) == ("reason" in each["new"]) for each in patched["timings"])
    assert (project / "crc.c").read_bytes() == text and not (project / "main").exists()
    page = (project / "out/report.html").read_text()
    assert f"break-even: {patched['break_even']}" in page and "not proof" in page and "<b>" not in page
    assert CliRunner().invoke(main, ["validate", "out"]).exit_code == 0

    shell("git apply out/offload.patch")
    assert shell(f"{BUILD} && ./main") == "e3069283"
    if shutil.which("qemu-x86_64") and record["provenance"]["arch"] == "x86_64":
        assert shell("qemu-x86_64 -cpu qemu64 ./main") == "e3069283"
    request.getfixturevalue("untimed")
    tuned = (project / "crc.c").read_bytes()
    (project / "crc.c").write_bytes(re.sub(rb"(CHECK_BREAK_EVEN) \d+", rb"\1 999999", tuned))
    result, record = offload("crc.c", "--sizes", "100:5,3000")
    changed = [
        each for each in (project / "out/offload.patch").read_text().splitlines()[2:] if each[0] in "+-"
    ]
    (again,) = record["findings"]
    assert again["status"] == "retuned" and {100, 3000} <= {each["size"] for each in again["timings"]}
    assert changed == ["-#define CHECK_BREAK_EVEN 999999", f"+#define CHECK_BREAK_EVEN {again['break_even']}"]

    (project / "crc.c").write_bytes(tuned.replace(b"return ~crc;", b"return ~crc + (size == 77);"))
    result, record = offload("crc.c")
    assert "take its earlier patch out" in record["findings"][0]["reason"]
    assert result.exit_code == 0 and not (project / "out/offload.patch").exists()
    (project / "out/offload.json").write_text(
        (project / "out/offload.json").read_text().replace('"input"', '"x"')
    )
    assert "a near miss has its input" in CliRunner().invoke(main, ["validate", "out"]).stdout


BATCH = """
struct job { uint32_t seed, last; };
void check_all(struct job *job, const uint8_t *rows, int count, uint32_t *sums)
{
    for (int row = 0; row < count; row++) {
        uint32_t crc = job->seed;
        for (int at = 0; at < 8 * 40; at++)
            crc = crc >> 1 ^ ((crc ^ rows[40 * row + at / 8] >> at % 8) & 1) * 0x82F63B78;
        job->last = sums[row] = crc;
    }
}
"""
LOOP = (
    "int row; for (row = 0; row < count; row++) job->last = sums[row] = fast(job->seed, rows + 40 * row, 40);"
)


def adapter(code):
    kinds = [
        ("job", "written", ""),
        ("rows", "read", "40 * count"),
        ("count", "length", ""),
        ("sums", "written", "4*count"),
    ]
    operands = [dict(zip(("parameter", "is", "bytes"), each, strict=True)) for each in kinds]
    return {"entry": "crc32c", "options": [], "operands": operands, "adapter": code}


def test_a_models_adapter_is_tested_like_any_match_and_failing_tests_withhold_the_patch(
    project, endpoint, untimed
):
    (project / "rows.c").write_text(f"#include <stdint.h>\n{BATCH}")
    endpoint.says(
        adapter(f"{LOOP} system(0);"),
        adapter(LOOP.replace("row < count", "row < count && row < 99")),
        adapter(LOOP),
    )
    result, record = offload("rows.c", "--model", "m", "--test", "! grep -q check_all_offload rows.c")
    assert (
        "struct job" in endpoint.told(0)
        and "nothing else" in endpoint.told(1)
        and "count = 100" in endpoint.told(2)
    )
    (finding,) = record["findings"]
    assert (finding["status"], finding["model"], result.exit_code) == ("tests_failed", "m", 1)
    assert (
        "passed without the patch" in record["tests"]["reason"]
        and not (project / "out/offload.patch").exists()
    )


@pytest.mark.parametrize(
    "code",
    [
        "fast(a); } void g(void) {",
        "static int n; fast(a);",
        "fast(b);",
        "a[0] = 1;",
        "#define x\nfast(a);",
        "fast(a); return 1;",
    ],
)
def test_an_adapter_holds_only_plain_statements_on_its_own_operands(code):
    with pytest.raises(Refused):
        checked_adapter(code, ["a"], False)
    assert checked_adapter("fast(a);", ["a"], False) == "$fast(a);\nreturn;"


@pytest.mark.skipif(not Path("/usr/include/zlib.h").exists(), reason="zlib's header is not installed")
def test_zlib_and_large_copies_are_openings(project):
    code = "#include <string.h>\n#include <zlib.h>\n"
    code += "long f(void *a, void *b) { memcpy(a, b, 1 << 20); memset(a, 0, 9);"
    (project / "z.c").write_text(f"{code} return crc32(0, a, 9); }}")
    result, record = offload("z.c")
    copy, checksum = record["openings"]
    assert (copy["call"], copy["takers"], checksum["call"]) == (
        "memcpy",
        ["DSA"],
        "crc32",
    ) and result.exit_code == 0
    said = "times as fast|was rejected" if Path("/usr/include/isa-l.h").exists() else "is not installed"
    assert re.search(said, checksum["note"]) and (checksum["speed_up"] is None) == (
        "as fast" not in checksum["note"]
    )


def test_energy_is_the_packages_power_while_the_call_repeats(c_file, builder, rapl):
    (match,) = found_in(file := c_file(CRC))[0]
    stopwatch = Stopwatch(builder.folder, describe_host(), builder.compiler)
    key = file.library("optimised", [match.call]), Row("check", Cases(match.binding).make(64))
    assert energy.watts(stopwatch, key) == pytest.approx(10, rel=0.3)


def test_a_call_with_a_rejected_time_is_timed_again_in_both_versions(builder, monkeypatch):
    """The times are synthetic."""
    good, noisy = Time(2, (1, 3), 2), Time(None, None, 9, "noise")
    keys = [(library, row) for row in ("steady", "settles", "restless") for library in ("old", "new")]
    rounds = [[good, good, Time(5, (4, 6), 5), noisy, noisy, good], [good, good, good, noisy]]
    monkeypatch.setattr(
        Stopwatch, "times", lambda _, wanted, **__: dict(zip(wanted, rounds.pop(0), strict=True))
    )
    times = Stopwatch(builder.folder, describe_host(), builder.compiler).times_with_retry(keys)
    assert [times[each] for each in keys] == [good, good, good, good, noisy, good]


@pytest.mark.parametrize("arch", ["x86_64", "aarch64", "riscv64"])
def test_the_sampler_compiles_for_each_architecture(tmp_path, arch):
    compiler_for(arch).run(["-Werror", "-c", str(TEMPLATES / "sampler.c")], tmp_path)
    assert (tmp_path / "sampler.o").is_file()


def test_the_users_command_has_a_time_limit_and_cannot_change_their_files(project):
    (project / "a.c").write_text("old")
    run = run_tests("echo $(cat a.c) > a.c; cat a.c; sleep 60", {"a.c": "new"}, 0.5)
    assert (run.verdict, run.output, (project / "a.c").read_text()) == ("fail", "new\n", "old")
    assert "ran past its limit" in run.reason


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["absent.c"], "cannot read absent.c"),
        (["."], "Is a directory"),
        (["a.c", "--cflags", "-D'a"], "cannot be split"),
        (["a.c", "--compile-commands", "a.c"], "not a compilation database"),
        (["a.c"], "would be replaced"),
    ],
)
def test_bad_input_is_named_and_nothing_is_lost(project, words, said):
    (project / "a.c").write_text(CRC)
    (project / "out").mkdir()
    (project / "out/report.html").write_text("mine")
    result, _ = offload(*words)
    assert (
        result.exit_code == 2
        and said in result.stderr
        and (project / "out/report.html").read_text() == "mine"
    )
