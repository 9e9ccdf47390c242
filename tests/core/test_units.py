import json
import math
import os
from fractions import Fraction

import pint
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calib.core import units
from calib.core.units import UnitError, canonical, convert, convertible, product

DEFINITIONS = units.TABLE_FILE.with_name("unit_definitions.txt")
PINT = pint.UnitRegistry(str(DEFINITIONS), non_int_type=Fraction)
NAMES = sorted(PINT)

seeded = settings(derandomize=True, database=None, deadline=None)
rates = st.builds("{}/{}".format, st.sampled_from(NAMES), st.sampled_from(NAMES))
any_unit = st.sampled_from(["", "%", *NAMES]) | rates


def test_the_table_is_what_pint_makes_of_the_definitions():
    rows = []
    for name in NAMES:
        one = PINT.Quantity(Fraction(1), name).to_root_units()
        powers = {base: int(power) for base, power in sorted(one.unit_items())}
        assert set(powers) <= set(units.BASE_UNITS)
        rows.append(f" {json.dumps(name)}: {json.dumps([str(one.magnitude), powers])}")
    table = "{\n" + ",\n".join(rows) + "\n}\n"
    if os.environ.get("CALIB_UPDATE_GOLDEN"):
        units.TABLE_FILE.write_text(table)
    assert units.TABLE_FILE.read_text() == table


@pytest.mark.parametrize(
    ("value", "unit", "to", "expected"),
    [
        (48, "KB", "B", 49152),
        (50, "MB", "MiB", 50),
        (100, "GB/s", "B/s", 100e9),
        (1, "GiB/s", "GB/s", 1.073741824),
        (4.1, "GHz", "MHz", 4100),
        (3, "GHz", "cycles/ns", 3),
        (5120, "bit", "B", 640),
        (99, "%", "", 0.99),
        (16, "ways", "", 16),
        (2, "TFLOP/s", "GFLOP/s", 2000),
        (1e308, "TB", "B", math.inf),
    ],
)
def test_conversions_are_exact(value, unit, to, expected):
    assert convert(value, unit, to) == expected


@pytest.mark.parametrize(
    ("unit", "to"), [("cycles", "ns"), ("B", ""), ("op/cycle", "MAC/cycle"), ("GB", "GB/s"), ("MHz", "1/s")]
)
def test_units_that_measure_different_things_do_not_convert(unit, to):
    with pytest.raises(UnitError, match="cannot be converted"):
        convert(1, unit, to)


@pytest.mark.parametrize("unit", ["furlong", "kib", "B/", "/s", "B//s", "2 B", "K B", "B^0", "B" + "*B" * 99])
def test_an_unknown_unit_is_named(unit):
    with pytest.raises(UnitError, match="unknown unit"):
        convert(1, unit, "B")


def test_counts_are_plain_numbers_but_a_percentage_is_not():
    assert [canonical(unit) for unit in ("count", "ways", "entries", "%", "KiB")] == ["", "", "", "%", "KiB"]


@pytest.mark.parametrize(
    ("left", "right", "power", "unit", "factor"),
    [
        ("cycles", "MHz", -1, "ns", 1000),
        ("ns", "GHz", 1, "cycles", 1),
        ("B/cycle", "GHz", 1, "GB/s", 1),
        ("KiB", "", -1, "KiB", 1),
        ("%", "KB", 1, "KB", Fraction(1, 100)),
        ("MiB", "KiB", -1, "", 1024),
        ("", "op/cycle", -1, "cycle/op", 1),
    ],
)
def test_a_product_takes_the_unit_that_an_architect_would_write(left, right, power, unit, factor):
    assert product(left, right, power) == (unit, factor)


@seeded
@given(rates, rates)
def test_rates_convert_as_pint_converts_them(unit, to):
    one = PINT.Quantity(Fraction(1), unit)
    assert convertible(unit, to) == one.is_compatible_with(PINT.Unit(to))
    base = one.to_root_units()
    name, _ = product(unit, "B/B", 1)
    assert convert(1, unit, name) == pytest.approx(float(base.to(name or "count").magnitude))


@seeded
@given(any_unit, any_unit)
def test_dividing_undoes_multiplying(left, right):
    there, out = product(left, right, 1)
    back, home = product(there, right, -1)
    assert out * home * units.ratio(back, left) == 1
