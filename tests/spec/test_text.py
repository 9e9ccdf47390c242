"""However a spec was saved or typed, it means the same."""

import unicodedata

import pytest

CLEAN = """\
# Größe of the café's cache
target host = cpu()
assume größe = 8 KB from "José's guide"
measure x: B {
    method cache(what = size)
    range 1 .. größe
}
"""

SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-le": CLEAN.encode("utf-16-le"),
    "utf-16-be": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "utf-32-be": CLEAN.encode("utf-32-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "mixed": CLEAN.encode().replace("José".encode(), "José".encode("latin-1")),
    "decomposed": unicodedata.normalize("NFD", CLEAN).encode(),
    "tabs": CLEAN.replace(" ", "\t").encode(),
    "no-break-spaces": CLEAN.replace(" ", "\u00a0").encode(),
    "zero-width-spaces": CLEAN.replace(" ", " \u200b").encode(),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_spec_saved_another_way_is_the_same_spec(specs, data):
    assert specs.load(data) == specs.load(CLEAN)


@pytest.mark.parametrize("string", ["“a guide”", '"a guide”', "„a guide“"])
def test_curly_quotes_enclose_a_string(specs, string):
    assert specs.host(f"assume l3_ways = 8 from {string}").definitions["l3_ways"].source == "a guide"


def test_curly_quotes_inside_a_string_stay(specs):
    assert specs.host('assume l3_ways = 8 from "a “b” c"').definitions["l3_ways"].source == "a “b” c"


@pytest.mark.parametrize(
    ("written", "unit", "value"),
    [
        ("8KB", "B", 8192),
        ("3.0GHz", "MHz", 3000),
        ("1e3", "count", 1000),
        ("1_000 + .5", "count", 1000.5),
        ("100 GB/s", "B/s", 100e9),
        ("100 GB / s", "B/s", 100e9),
        ("64 B/cycle * 2 GHz", "GB/s", 128),
        ("256 op / 128 op/cycle", "cycles", 2),
        ("4 KiB / ways", "B", 1024),
        ("4 KiB/ways", "B", 1024),
        ("8 KiB/2", "B", 4096),
        ("8 KiB/size", "count", 8),
        ("99% * 200", "count", 198),
        ("100% - 1%", "%", 99),
        ("2 * -3 - -1", "count", -5),
        ("8 - 4 - 2 + 12 / 2 / 3", "count", 4),
        ("min(1 MiB, 2 KiB, size) + max(0, 1 B)", "B", 1025),
        ("300 cycles / 3 GHz", "ns", 100),
        ("2 µs", "ns", 2000),
    ],
)
def test_an_expression_reads_as_a_person_would_read_it(specs, written, unit, value):
    host = specs.host(f"derive ways = 4  derive size = 1 KiB  derive x: {unit} = {written}")
    assert specs.value(host.definitions["x"].formula, ways=(4, ""), size=(1, "KiB")) == value


@pytest.mark.parametrize("written", ["1..10", "1.0..10.0", "1cycles..10cycles", "1 .. 10 cycles", "1..\n10"])
def test_a_range_ends_before_the_next_keyword(specs, written):
    host = specs.host(f"measure x: cycles {{ range {written} optional method latency(op = add_i64) }}")
    assert [specs.value(end) for end in host.definitions["x"].range] == [1, 10]
    assert host.definitions["x"].optional


@pytest.mark.parametrize("name", ["range", "target", "on", "for", "min", "checks", "optional_part"])
def test_a_keyword_can_be_a_name(specs, name):
    host = specs.host(f"derive {name} = 2  derive x = 3 * {name}  check {name} < x")
    assert specs.value(host.definitions["x"].formula, **{name: (2, "")}) == 6


def test_a_keyword_does_not_run_into_the_next_word(specs):
    assert "found 'derivex'" in specs.messages("target host = cpu()\nderivex = 1")


def test_a_binary_file_is_refused_without_being_printed(specs):
    printed = specs.messages(b"\x7fELF\x02\x1b[2J" + bytes(range(1, 256)))
    assert "spec.cal:1:1: error: this is not a text file" in printed
    assert "\x1b" not in printed
