import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calib.report.wording import amount, interval_text


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (32768, "B", "32 KiB"),
        (1310720, "B", "1.25 MiB"),
        (64, "B", "64 B"),
        (0, "B", "0 B"),
        (4.00123, "cycles", "4.001 cycles"),
        (123456.7, "MHz", "123,457 MHz"),
        (100, "", "100"),
        (-0.00123456, "ns", "-0.001235 ns"),
        (1e300, "", "1e+300"),
    ],
)
def test_amounts_read_as_people_write_them(value, unit, text):
    assert amount(value, unit) == text


def test_an_interval_of_sizes_names_both_units_when_they_differ():
    assert interval_text((480 << 10, 512 << 10), "B") == "480 .. 512 KiB"
    assert interval_text((768 << 10, 1 << 20), "B") == "768 KiB .. 1 MiB"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e18, 1e18), min_size=2, max_size=2).map(sorted))
def test_an_interval_never_reads_narrower_than_it_is(ends):
    low, high = map(float, interval_text(ends, "ns").replace(",", "").split(" .. "))
    assert low <= ends[0] and ends[1] <= high
