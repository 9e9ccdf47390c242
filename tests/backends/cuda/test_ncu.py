"""The tables written here are synthetic. Real ones come from CALIB_SAMPLES and ncu's example reports."""

import os
import subprocess
from pathlib import Path

import pytest

from calib.backends.cuda.ncu import ncu_refusal, read_ncu
from calib.backends.cuda.toolchain.toolkit import find_cuda_tool
from calib.core.errors import BadInput
from calib.core.files import decode_text

LAUNCH = {
    "ID": "0",
    "Process ID": "7",
    "Process Name": "a.out",
    "Host Name": "h",
    "Kernel Name": "k(int, int)",
}
OLD = {**LAUNCH, "Kernel Time": "2021-Jan-01 10:00:00", "Context": "1", "Stream": "7"}
NEW = {**LAUNCH, "Context": "1", "Stream": "7", "Block Size": "(32, 1, 1)", "Grid Size": "(1, 1, 1)"}
NEW |= {"Device": "0", "CC": "9.0"}
METRIC = ["Section Name", "Metric Name", "Metric Unit", "Metric Value"]
RULE = ["Rule Name", "Rule Type", "Rule Description", "Estimated Speedup Type", "Estimated Speedup"]
CELLS = [("gpu__time_duration.sum", "us", "117.34"), ("dram__bytes.sum", "byte", "27,595,520")]
VALUES = {"gpu__time_duration.sum": 117340, "dram__bytes.sum": 27595520}


def line(*fields):
    return ",".join(f'"{field}"' for field in fields) + "\n"


def long_form(cells=CELLS, launch=NEW, rules=()):
    rows = [line(*launch.values(), "S", *cell) for cell in cells]
    return line(*launch, *METRIC, *rules) + "".join(row[:-1] + ",\n" if rules else row for row in rows)


def wide_form(cells=CELLS):
    names, units, values = zip(*cells, strict=True)
    return line(*NEW, *names) + line(*[""] * len(NEW), *units) + line(*NEW.values(), *values)


def summary_form():
    header = line("Process ID", "Kernel Name", "Invocations", *METRIC[:3], "Minimum", "Maximum", "Average")
    return header + "".join(
        line(7, "k(int, int)", 3, "S", *cell[:2], 1, "99,000,000", cell[2]) for cell in CELLS
    )


def values_of(*cells):
    return read_ncu(long_form(cells))[0].values


FORMS = {
    "12 columns": long_form(launch=OLD),
    "15 columns": long_form(),
    "20 columns": long_form(rules=RULE)
    + line(*NEW.values(), "S", "", "", "", "Rule", "OPT", 'two\nlines, ""quoted""', "global", "6.24"),
    "wide": wide_form(),
    "summary": summary_form(),
}
WRAPPINGS = {
    "plain": str,
    "chatter": lambda text: (
        f'==PROF== Connected\n5" disk, "ok\n1,2\nno newline{text}==PROF== Done\nbye, all\n'
    ),
    "utf-8 mark": lambda text: decode_text(text.encode("utf-8-sig")),
    "powershell": lambda text: decode_text(text.replace("\n", "\r\n").encode("utf-16")),
    "unmarked utf-16": lambda text: decode_text(text.encode("utf-16-be")),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_counts(form, wrapping):
    (counts,) = read_ncu(WRAPPINGS[wrapping](FORMS[form]))
    assert (counts.id, counts.kernel, counts.values) == (0, "k(int, int)", VALUES)


def test_a_table_saved_without_needless_quotes_is_read():
    text = 'ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n4,"k(a, b)",a__b.sum,inst,12\n'
    (counts,) = read_ncu(text)
    assert (counts.id, counts.kernel, counts.values) == (4, "k(a, b)", {"a__b.sum": 12})


def test_launches_of_one_kernel_and_runs_in_one_file_stay_apart():
    second = line(*{**NEW, "ID": "1"}.values(), "S", "dram__bytes.sum", "byte", "5")
    kernels = read_ncu(long_form() + second + wide_form([("dram__bytes.sum", "byte", "6")]))
    assert [(k.id, k.values["dram__bytes.sum"]) for k in kernels] == [(0, 27595520), (1, 5), (0, 6)]


@pytest.mark.parametrize(
    "time, size, share",
    [
        ("117.344", "27.595.520", "65,77"),
        ("117,344", "27,595,520", "65.77"),
        ("117\u202f344", "27\u202f595\u202f520", "65,77"),
        ("117'344", "27'595'520", "65.77"),
        ("1,17,344", "2,75,95,520", "65.77"),
    ],
)
def test_the_locale_is_decided_once_for_the_file(time, size, share):
    values = values_of(("time", "ns", time), ("size", "byte", size), ("share", "%", share))
    assert values == {"time": 117344, "size": 27595520, "share": 65.77}


def test_a_count_has_no_fraction_so_it_shows_the_locale():
    assert values_of(("a__b.sum", "inst", "1,024"), ("time", "ns", "2,048")) == {
        "a__b.sum": 1024,
        "time": 2048,
    }


def test_a_list_without_a_unit_does_not_set_the_locale():
    assert values_of(("numa__id_cpu", "", "0,1"), ("Waves Per SM", "", "1.89")) == {"Waves Per SM": 1.89}


@pytest.mark.parametrize(
    "unit, base",
    [
        ("Kbyte", 1500),
        ("Kbyte/block", 1500),
        ("Gbyte/s", 1.5e9),
        ("Ghz", 1.5e9),
        ("cycle/nsecond", 1.5e9),
        ("msecond", 1.5e6),
        ("s", 1.5e9),
        ("SM", 1.5),
        ("inst/cycle", 1.5),
    ],
)
def test_scaled_units_become_base_units(unit, base):
    assert values_of(("m", unit, "1.50")) == {"m": base}


@pytest.mark.parametrize("text", ["n/a", "", "nan", "inf", "(!) n/a", "CachePreferNone"])
def test_what_is_no_number_is_missing_and_not_zero(text):
    assert values_of(("m", "%", text), ("zero", "%", "0")) == {"zero": 0}


def test_a_label_with_two_meanings_is_named_by_its_sections():
    other = line(*NEW.values(), "T", "Memory Throughput", "Kbyte/s", "2")
    (counts,) = read_ncu(long_form([("Memory Throughput", "%", "90")]) + other)
    assert counts.values == {"S: Memory Throughput": 90, "T: Memory Throughput": 2000}


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no table"),
        (long_form([]), "no kernel"),
        (long_form([("time", "ns", "117.344")]), "117.344 in one locale and 117344 in another"),
        (long_form([("a", "%", "1.50"), ("b", "%", "1,50")]), "different locales"),
        (long_form([("a__b.sum", "inst", "1"), ("a__b.sum", "inst", "2")]), "two values of a__b.sum"),
        (long_form([("a", "%", "65", "77")]), "more fields"),
        ("".join(wide_form().splitlines(keepends=True)[::2]), "no row of units"),
        ("==ERROR== ERR_NVGPUCTRPERM - no permission", "ERR_NVGPUCTRPERM"),
    ],
)
def test_unusable_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_ncu(text)


@pytest.mark.parametrize("form", ["15 columns", "wide", "summary"])
def test_a_file_cut_anywhere_in_its_last_row_is_refused(form):
    text = FORMS[form].rstrip()
    for end in range(text.rindex("\n") + 2, len(text)):
        with pytest.raises(BadInput, match="cut short"):
            read_ncu(text[:end])


@pytest.mark.parametrize(
    "error, cause, remedy",
    [
        ("ERR_NVGPUCTRPERM - The user does not have permission", "ERR_NVGPUCTRPERM", "RestrictProfiling"),
        ("Cuda driver is not compatible with Nsight Compute.", "too old", "update the driver"),
        ("Profiling failed because a driver resource was unavailable.", "busy", "dcgmi"),
        ("Profiling is not supported on device 0.", "cannot profile", "--list-chips"),
        ("Unknown Error on device 0.", "Unknown Error on device 0", "by hand"),
    ],
)
def test_a_refusal_has_a_cause_and_a_remedy(error, cause, remedy):
    found = ncu_refusal(f"==PROF== Connected\n==ERROR== An error was reported\n==ERROR== {error}\n")
    assert cause in found[0] and remedy in found[1]


def test_a_profile_is_no_refusal():
    assert ncu_refusal("==PROF== Connected\n==WARNING== Clocks are not fixed\n" + long_form()) is None


def test_a_real_log_from_a_b200():
    if not (samples := os.environ.get("CALIB_SAMPLES")):
        pytest.skip("CALIB_SAMPLES is not set")
    (counts,) = read_ncu((Path(samples) / "ncu_long_sm100_setfull.log").read_text())
    assert counts.kernel.startswith("cutlass3x_sm100")
    assert (counts.values["Duration"], counts.values["SM Frequency"]) == (406240, 1239496049.13)
    assert "Cluster Scheduling Policy" not in counts.values


def test_the_real_ncu_prints_one_report_alike_in_every_form():
    ncu = find_cuda_tool("ncu")
    home = Path(ncu).resolve().parent if ncu else None
    pattern = "extras/samples/*/transposeCoalesced.ncu-rep"
    reports = [*home.glob(pattern), *home.parent.glob(f"nsight-compute*/{pattern}")] if home else []
    if not reports:
        pytest.skip("there is no ncu with its example reports")

    def printed(options):
        command = [ncu, "--import", reports[0], "--csv", *options.split()]
        return read_ncu(subprocess.check_output(command, text=True, timeout=60))[0].values

    base = printed("--page raw --print-units base")
    assert base["dram__bytes_read.sum"] == pytest.approx(
        4 * 8192**2, rel=0.01
    )  # the matrix that it transposes
    for options in ("--page raw", "--page raw --print-summary per-kernel", "--print-metric-name name"):
        values = printed(options)
        shared = values.keys() & base.keys()
        assert len(shared) > 40
        assert {n: values[n] for n in shared} == pytest.approx(
            {n: base[n] for n in shared}, rel=0.01, abs=0.01
        )
