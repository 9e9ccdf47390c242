from itertools import cycle, islice

import pytest

from calib.backends.cpu.host import describe_host
from calib.core.machine import Machine
from calib.offload.catalogue.entries import Entry
from calib.offload.compare import candidates
from calib.offload.compare.candidates import compared
from calib.offload.driver import BUFFER, Argument
from calib.offload.findings import Finding, Unhandled
from calib.offload.patch.swaps import patched
from tests.offload.conftest import CRC, found_in, offload, plain_machine, sample, shell


@pytest.mark.usefixtures("all_intrinsics")
def test_functions_are_known_by_what_they_compute_and_the_patched_program_prints_the_same(project, c_file):
    file = c_file(sample("matches.c"))
    matches, unhandled, called = found_in(file)
    assert {each.call.function: each.binding.entry.name for each in matches} == {
        "castagnoli": "crc32c",
        **dict.fromkeys(("old_style", "forward", "koopman"), "crc32"),
        "compress_block": "sha256",
        "encipher": "aes",
        "weight": "popcount_word",
        "members": "popcount",
        "score": "dot",
        "layer": "matmul",
        "repeat": "copy",
        **dict.fromkeys(("paint", "Paint"), "fill"),
    }
    assert {"crc32c", "popcount"} <= {*called} and not unhandled
    judged = compared(file, matches, describe_host())
    assert all(each.passed or each.finding.status == "unsupported" for each in judged), [
        each.finding.reason for each in judged
    ]
    assert not any(each.finding.tried for each in judged)
    text = patched(file.text, [each.passed[-1][0] for each in judged if each.passed])
    (project / "new.c").write_text(text)
    before, after = (shell(f"cc -O2 {name}.c -o {name} && ./{name}") for name in ("code", "new"))
    assert before == after and before.count("\n") > 20
    lines = iter(text.splitlines())
    assert all(line in lines for line in file.text.splitlines() if "{ " not in line)
    assert all(f"#define {each}_OFFLOAD" in text for each in ("PAINT", "PAINT3"))


@pytest.mark.usefixtures("all_intrinsics")
def test_near_misses_come_with_their_inputs_and_nothing_doubtful_is_patched(project, monkeypatch, untimed):
    monkeypatch.setattr(candidates, "RANDOM_MS", 10**5)
    monkeypatch.setattr(candidates, "ALL_RANDOM_MS", 10**6)
    monkeypatch.setattr("calib.offload.compare.comparison.MOST_RANDOM", 300_000)
    text = sample("traps.c")
    (project / "traps.c").write_text(text)
    result, record = offload("traps.c")
    assert result.exit_code == 0 and record["patch"] is None and not (project / "out/offload.patch").exists()
    assert (project / "traps.c").read_text() == text
    found = {each["function"]: each for each in record["findings"]}
    near = {name for name, each in found.items() if each["status"] == "near_miss"}
    assert near == {
        *("one_in_a_million", "one_result", "one_length", "one_prefix", "short_counter", "no_comparison"),
        *("saturates", "low_bits"),
    }
    assert found["hidden"]["status"] == "untested" and "0x123456789abcdef" in found["hidden"]["reason"]
    for name, cause in {
        "counts": "keeps state in bytes_seen",
        "configured": "which choose can change",
        "logs": "calls remove",
        "wipes": "volatile",
        "hangs": "time limit",
        "crashes": "Segmentation fault",
        "overruns": "heap-buffer-overflow",
        "from_a_macro": "a macro defines it",
    }.items():
        assert found[name]["status"] == "unhandled" and cause in found[name]["reason"]
    # Each input, given to the user's own function, has the effect that the record says.
    calls, said = "", ""
    for name in sorted(near - {"saturates", "low_bits"}):
        data = found[name]["input"]["arguments"][0]
        content = islice(cycle(bytes.fromhex(data["hex"])), data["size"])
        listed = ",".join(map(str, content))
        calls += f'printf("returns 0x%x\\n", {name}((uint8_t[]){{{listed}}}, {data["size"]}));'
        said += found[name]["input"]["old"] + "\n"
        assert found[name]["input"]["old"] != found[name]["input"]["new"]
    (project / "main.c").write_text(f"{text}int main(void) {{ {calls} }}")
    assert shell("cc -w main.c && ./a.out") == said


@pytest.mark.parametrize(
    ("fault", "said"), [("1 ^", "it returns 0x"), ("0 * (crc >> (32 + size % 2)) +", "undefined behaviour")]
)
def test_a_fault_in_the_catalogue_is_not_blamed_on_the_user(c_file, monkeypatch, fault, said):
    right, call = Entry.code, "check_offload_serial(crc, at, size);"
    monkeypatch.setattr(Entry, "code", lambda *given: right(*given).replace(call, f"{fault} {call}"))
    file = c_file(CRC)
    finding = compared(file, found_in(file)[0], plain_machine())[0].finding
    assert finding.status == "unhandled" and "calib's own code is wrong" in finding.reason
    assert said in finding.reason


def test_undefined_behaviour_in_the_original_is_noted_with_its_line(c_file):
    body = "{\n    while (count--)\n        *to++ = 0 * (1 >> (32 + count % 2));\n}\n"
    file = c_file(f"\ufeffvoid clear(char *to, unsigned long count)\n{body}")
    (candidate,) = compared(file, found_in(file)[0], plain_machine())
    assert candidate.passed and "undefined behaviour at line 4: shift" in candidate.finding.notes[0]


@pytest.mark.parametrize(("arch", "needs"), [("x86_64", "sse4_2"), ("riscv64", "another architecture")])
def test_code_that_this_machine_cannot_run_goes_into_no_patch(c_file, arch, needs):
    file = c_file(CRC)
    (candidate,) = compared(file, found_in(file)[0], Machine(arch, "synthetic", frozenset()))
    reason = f"it computes CRC-32C, but that needs {needs}, which this machine lacks"
    assert candidate.finding == Finding("code.c", "check", 5, "unsupported", reason, "crc32c")
    assert not candidate.passed


def test_a_function_that_eats_memory_is_stopped(c_file):
    greedy = "{ for (;;) __builtin_memset(__builtin_malloc(1 << 20), 1, 1 << 20);"
    file = c_file(CRC.replace("{", greedy, 1))
    assert "limit" in found_in(file)[1]["check"]


USES = "static unsigned table[4]; int f(int x) { return table[x]; }"
FILL = "void fill(void) { for (int at = 0; at < 4; at++) table[at] = at; }"
FILLER = f"unsigned table[4]; int ready; {FILL.replace('{', '{ ready = 1;')}"
LAZY = f"{FILLER} int f(int x) {{ if (!ready) fill(); return table[x]; }}"
HELPED = "int step(int x) { return table[x]; } int f(int x) { fill(); return step(x); }"
MODE = "static int mode; int f(int x) { return x ^ mode; }"
MEMBER = "{ int t[4]; } s; int f(int x) { return s.t[x]; } void set(int *); void give(int x) { set(s.t); }"
POINTER = "static unsigned *table; int f(int x) { return table[x]; } void set(unsigned *);"


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        (USES, []),
        (f"{USES} {FILL}", ["fill"]),
        (f"{USES} void choose(void) {{ table[1] = 1; }}", "which choose can change"),
        (f"{USES.replace('[4]', '[4] = {0, 7}')} {FILL}", "which fill can change"),
        (f"{LAZY} {FILL.replace('fill', 'other')}", "which other can change"),
        (f"{MODE} int table[4]; {FILL.replace('{', '{ mode = 1;')}", "which fill can change"),
        (f"{MODE} struct {{ char *name; int *flag; }} option = {{0, &mode}};", "through another variable"),
        (f"{USES} unsigned *all[] = {{0, table}};", "through another variable"),
        (f"{USES} int entries = sizeof table / 4, more = sizeof(table);", []),
        ("int mode; static int *const at = &mode; int f(int x) { return *at; }", "points at mode"),
        (f"{POINTER} void give(int x) {{ set(table); }}", "which give can change"),
        (f"{POINTER} int has(int x) {{ return table != 0; }}", []),
        *((f"static {kind} {MEMBER}", "which give can change") for kind in ("struct", "union")),
        (f"{LAZY} int relies(int x) {{ f(x); return table[x]; }}", "which relies reads"),
        (f"{LAZY} int fills(int x) {{ if (!ready) fill(); return table[x]; }}", []),
        (f"{FILLER} static {HELPED}", []),
        (f"{FILLER} {HELPED}", "which step reads"),
        (f"{FILLER} static {HELPED} int relies(int x) {{ return step(x); }}", "which relies reads"),
        ("int n[1]; void up(void) { n[0]++; } int f(int x) { up(); return x; }", "keeps state in n"),
        ("__attribute__((weak)) void kick(void) {} int f(int x) { kick(); return x; }", "is weak"),
        ("int g(int); int f(int x) { return _Generic(x, int: g(x)); }", "_Generic"),
        ("static _Decimal32 mode; int f(int x) { return mode; }", "declaration does not parse"),
        (f"{USES} int other(int table) {{ return table++; }}", []),
        (f"{USES} void fill(int x) {{ table[1] = x; }}", "which fill can change"),
        (f"{USES} void a(void) {{ *table = 1; }} void b(void) {{ *table = 2; }}", "which a and b can change"),
        (f"{USES} void set(unsigned *); void give(int x) {{ set(table); }}", "which give can change"),
        (f"{USES} unsigned *alias = table;", "through another variable"),
        (LAZY, []),
        (f"{LAZY} int relies(int x) {{ return table[x]; }}", "which relies reads"),
        ("int f(int x) { static int w[2]; w[0] = x; return w[0]; }", []),
        ("static int w[2]; int f(int x) { return w[0] = x; } int g(void) { return *w; }", "which g reads"),
        ("static int n; void up(void) { n = n + 1; } int f(int x) { up(); return x; }", "keeps state in n"),
        ("int mode = 1; int f(int x) { return x ^ mode; }", "other files can read and change"),
        ("extern const int table[]; int f(int x) { return table[x]; }", "none of the given files defines"),
        ("extern int table[]; int f(int x) { return table[x]; }", "belongs to another file"),
        (
            "#include <pthread.h>\nstatic pthread_once_t once; static int t[2];"
            "static void fill(void) { *t = 1; }"
            "int f(int x) { pthread_once(&once, fill); return t[x]; }",
            [],
        ),
        ("int f(int (*g)(void)) { return g(); }", "through a pointer"),
        ("typedef volatile char port; int f(char *at) { return *(port *)at; }", "volatile"),
        ('int f(int x) { __asm__ volatile("" ::: "memory"); return x; }', "assembly"),
        ("int f(int x) { int nested(void) { return x; } return nested(); }", "does not parse"),
    ],
)
def test_a_function_is_called_only_if_passing_over_it_changes_nothing_else(c_file, code, outcome):
    file = c_file(code)
    if isinstance(outcome, list):
        assert [each.name for each in file.call_of(file.functions["f"]).set_up] == outcome
    else:
        with pytest.raises(Unhandled, match=outcome):
            file.call_of(file.functions["f"])


def test_what_cannot_be_patched_where_it_stands_is_listed_with_the_reason(project, untimed):
    (project / "sum.h").write_text(CRC.replace("uint32_t check", "static inline uint32_t check"))
    code = """#include "sum.h"
int is_sound(void) { return !check(0, 0); }
void *memset(void *to, int byte, size_t size) { while (size--) ((char *)to)[size] = byte; return to; }
#ifdef WIDE
int weight(long word) {
#else
int weight(unsigned word) {
#endif
    return __builtin_popcount(word);
}
"""
    (project / "code.c").write_text(code)
    found = {each["function"]: each for each in offload("code.c")[1]["findings"]}
    assert (found["check"]["file"], found["check"]["line"]) == ("sum.h", 5)
    for name, cause in {"check": "in a header", "memset": "C library's", "weight": "its braces"}.items():
        assert found[name]["status"] == "unhandled" and cause in found[name]["reason"]


def test_the_result_may_go_through_a_pointer(c_file):
    code = CRC.replace("uint32_t check(", "void check(uint32_t *out, ").replace("return", "*out =")
    code += "void dot(int *out, const int8_t *a, const int8_t *b, int n)"
    file = c_file(code + "{ for (*out = 0; n--;) *out += a[n] * b[n]; }")
    assert [each.binding.entry.name for each in found_in(file)[0]] == ["crc32c", "dot"]


def test_a_table_may_come_from_another_of_the_files(project, c_file):
    (project / "table.c").write_text(
        "const unsigned steps[2] = {0, 0x82F63B78}; int main(void) { return 0; }"
    )
    code = CRC.replace(
        "((crc ^ data[at / 8] >> at % 8) & 1) * 0x82F63B78", "steps[(crc ^ data[at / 8] >> at % 8) & 1]"
    )
    file = c_file(f"extern const unsigned steps[];\n{code}", project / "table.c")
    assert [each.binding.entry.name for each in found_in(file)[0]] == ["crc32c"]


def test_only_a_pointer_that_comes_back_is_taken_for_a_place_in_a_buffer(c_file):
    text = "char *place(char *p) { return p + 3; }\nlong sum(char *p) { return (long)p + 3; }\n"
    file = c_file(text)
    library = file.library("optimised", [*map(file.call_of, file.own_functions)])
    case = (Argument(BUFFER, size=8, pattern=b"a"),)
    place, number = (library.outcome(name, case)[0] for name in ("place", "sum"))
    assert place == (1 << 56) + 3
    assert 4096 < number < 1 << 56 and number % 16 == 3


def test_pointers_that_c_cannot_subtract_are_not_taken_for_a_start_and_an_end(c_file):
    pairs = {
        "rows": "uint8_t (*a)[4][4], const uint8_t *b",
        "both_rows": "uint8_t (*a)[4], uint8_t (*b)[4]",
        "letters": "char *a, signed char *b",
        "longs": "long *a, long long *b",
    }
    body = "{ for (int i = 0; i < 2; i++) ((char *)a)[i] ^= ((char *)b)[i]; }"
    text = CRC + "".join(f"void {name}({pair}) {body}\n" for name, pair in pairs.items())
    matches = found_in(c_file(text))[0]
    assert [each.call.function for each in matches] == ["check"]
