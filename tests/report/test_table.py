import re
import subprocess
import sys
from dataclasses import replace

import click

from calib.core.calibration import CheckResult, Parameter
from calib.core.verdict import Verdict
from calib.report.table import results_table


def plain_table(calibration):
    """As it is printed to a file or a pipe."""
    return click.unstyle(results_table(calibration))


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def unsupported(reason):
    return Parameter("unsupported", None, "cycles", reason=reason)


def test_a_row_has_value_unit_interval_and_status(synthetic):
    calibration = synthetic.calibration(
        l1d_size=synthetic.measured(32768, "B"),
        near=synthetic.measured(4.01, "cycles", (3.99, 4.03)),
        ways=Parameter("assumed", 16, ""),
    )
    lines = rows(plain_table(calibration))
    assert "l1d_size 32 KiB 32 .. 32 KiB measured" in lines
    assert "near 4.01 cycles 3.99 .. 4.03 measured" in lines
    assert "ways 16 assumed" in lines
    assert lines[-1] == "3 parameters: 2 measured, 1 assumed"


def test_a_rejection_has_a_reason_and_a_remedy_and_no_number_in_its_row(synthetic):
    lines = rows(plain_table(synthetic.calibration(far=synthetic.rejected(77, "cycles"))))
    assert "far - rejected" in lines
    at = lines.index("rejected: far (stability failed, saw 77 cycles)")
    assert lines[at + 1 : at + 3] == ["too noisy", "remedy: use a quieter core"]


def test_parameters_that_share_a_reason_are_folded(synthetic):
    calibration = synthetic.calibration(
        a=unsupported("one NUMA node"),
        add_latency=unsupported("add needs avx512f"),
        b=unsupported("one NUMA node"),
        mul_throughput=unsupported("mul needs avx512f"),
        div_latency=unsupported("div needs sve"),
    )
    assert rows(plain_table(calibration))[2:8] == [
        "unsupported: one NUMA node",
        "a, b",
        "unsupported: <op> needs avx512f",
        "add_latency, mul_throughput",
        "unsupported: div needs sve",
        "div_latency",
    ]


def test_the_count_names_failed_checks(synthetic):
    calibration = replace(synthetic.calibration(), checks=(CheckResult("a < b", Verdict.fail("it is not")),))
    assert plain_table(calibration).endswith("0 parameters; 1 check failed")


def test_colour_changes_nothing_else(synthetic):
    calibration = synthetic.calibration(a=synthetic.measured(1, "ns"), b=synthetic.rejected(2, "ns"))
    coloured, plain = results_table(calibration), plain_table(calibration)
    assert coloured != plain == re.sub(r"\x1b\[\d+m", "", coloured)


def test_text_from_a_file_cannot_drive_the_terminal(synthetic):
    text = "[red]é\x1b[2J\rx\n"
    rejected = Parameter("rejected", None, text, reason=text, remedy=text)
    parameters = {text: Parameter("assumed", 1, text), "r": rejected, "u": unsupported(text)}
    table = plain_table(synthetic.calibration(**parameters))
    assert table.count(r"[red]é\x1b[2J\rx\n") == 5
    assert table.replace("\n", "").isprintable()


def test_the_table_loads_no_heavy_library():
    program = "import sys, calib.report.table; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "calib.report.table" in loaded
    assert not {"matplotlib", "jinja2", "rich", "numpy"} & set(loaded)
