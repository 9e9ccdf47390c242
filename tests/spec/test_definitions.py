import pytest

from calib.core.checked_spec import Assume, Measure
from calib.core.formula import FormulaError, Reference


def test_a_measure_carries_every_clause_in_its_own_unit(specs):
    measure = specs.host("""
        use cpu
        measure small: cycles {
            method chase(footprint = l1d_size/4)
            expect counter l1d_hit_rate > 99%
            expect code "mov"
            range 2 .. 8
            known 4 on "Zen 3" from "vendor guide" within 10%
            optional
        }
    """).definitions["small"]
    assert (measure.method, measure.method_text) == ("chase", "chase(footprint = l1d_size / 4)")
    assert specs.value(measure.arguments["footprint"], l1d_size=(48, "KiB")) == 12288
    assert measure.reads == {Reference(None, "l1d_size")}
    assert [specs.value(end) for end in measure.range] == [2, 8]
    (known,), (counter,) = measure.known, measure.counters
    assert (known.source, known.device) == ("vendor guide", "Zen 3")
    assert (specs.value(known.value), specs.value(known.tolerance)) == (4, 0.4)
    assert counter.holds(99.5, specs.value(counter.bound))
    assert not counter.holds(99, specs.value(counter.bound))
    assert (measure.code, measure.optional, measure.from_library) == ("mov", True, False)
    assert (measure.position.line, measure.position.column) == (3, 1)


@pytest.mark.parametrize(
    ("clause", "value", "tolerance"),
    [
        ("32", 32, 1.6),
        ("1 MB within 512 B", 1024, 0.5),
        ("32 within 2", 32, 2),
        ("l2_size / 2 + 1", 33, 1.65),
    ],
)
def test_a_known_value_and_its_tolerance_are_in_the_measures_unit(specs, clause, value, tolerance):
    host = specs.host(f"use cpu  measure x: KiB {{ method cache(what = size)  known {clause} }}")
    (known,) = host.definitions["x"].known
    assert specs.value(known.value, l2_size=(65536, "B")) == value
    assert specs.value(known.tolerance, l2_size=(65536, "B")) == pytest.approx(tolerance)


@pytest.mark.parametrize("declared", ["", ": count", ": ways", ": entries"])
def test_a_count_is_a_plain_number(specs, declared):
    assert specs.host(f"measure x{declared} {{ method cache(what = ways) }}").definitions["x"].unit == ""


def test_a_file_argument_is_relative_to_the_file_that_names_it(specs):
    kernel = specs.write("parts/kernel.c", "")
    specs.write("parts/mine.cal", 'measure k: cycles { method kernel(file = "kernel.c") }')
    assert specs.host('use "parts/mine.cal"').definitions["k"].arguments == {"file": str(kernel.resolve())}


def test_definitions_come_after_those_they_read_and_otherwise_as_written(specs):
    host = specs.host("derive z = 1  derive b = c + a  derive a = 1  derive y = 1  derive c = a")
    assert list(host.definitions) == ["z", "a", "c", "b", "y"]


def test_ranges_may_read_each_other_without_making_a_cycle(specs):
    host = specs.host("""
        measure a: cycles { method latency(op = add_i64)  range 1 .. b }
        measure b: cycles { method latency(op = mul_i64)  range a .. 9 }
    """)
    assert list(host.definitions) == ["a", "b"]
    assert host.definitions["a"].range[1].reads == {Reference(None, "b")}


def test_amend_replaces_a_range_adds_known_values_and_records_only_the_users_lines(specs):
    host = specs.host("use cpu  amend l1d_latency { range 3..5  known 5 }  amend l3_ways { required }")
    latency = host.definitions["l1d_latency"]
    assert [specs.value(end) for end in latency.range] == [3, 5]
    assert [specs.value(known.value) for known in latency.known] == [4, 5]
    assert latency.amendments == ("range 3 .. 5", "known 5")
    assert latency.from_library
    assert not host.definitions["l3_ways"].optional


def test_a_blocks_amend_wins_over_the_top_levels_wherever_it_stands(specs):
    targets = specs.targets("""
        target big = cpu() { amend l1d_latency { range 4 .. 6 } }
        target small = cpu()
        amend l1d_latency { range 1 .. 3 }
        use cpu
    """)
    assert specs.value(targets["big"].definitions["l1d_latency"].range[0]) == 4
    assert specs.value(targets["small"].definitions["l1d_latency"].range[0]) == 1


@pytest.mark.parametrize(
    ("line", "unit", "value"),
    [
        ("use cpu  assume l1d_size = 48 KB", "B", 49152),
        ("use cpu  assume dram_time = 0.08 us", "ns", 80),
        ("assume clock = 4.1 GHz", "MHz", 4100),
        ("assume l2_size: KiB = 512", "B", 524288),
        ("assume mine = 3 GHz", "GHz", 3),
        ("assume dram_latency = 80 ns", "ns", 80),
    ],
)
def test_an_assumption_takes_the_unit_of_what_it_replaces_or_of_the_emitter(specs, line, unit, value):
    (assumed,) = [held for held in specs.host(line).definitions.values() if isinstance(held, Assume)]
    assert (assumed.unit, specs.value(assumed.formula)) == (unit, value)


@pytest.mark.parametrize("clock", ["use cpu", "assume clock = 3 GHz"])
def test_a_latency_assumed_as_a_time_is_counted_in_the_targets_clock(specs, clock):
    definitions = specs.host(f"assume dram_latency = 80 ns  {clock}").definitions
    assert specs.value(definitions["dram_latency"].formula, clock=(3000, "MHz")) == 240
    assert list(definitions).index("clock") < list(definitions).index("dram_latency")


def test_an_assumption_replaces_a_measure_in_a_users_library(specs):
    specs.write("mine.cal", "measure x: KiB { method cache(what = size) }")
    assumed = specs.host('assume x = 1 MB from "guide"  use "mine.cal"').definitions["x"]
    assert (assumed.unit, specs.value(assumed.formula), assumed.source) == ("KiB", 1024, "guide")


def test_assuming_and_measuring_one_name_in_one_file_is_an_error(specs):
    printed = specs.messages("target t = cpu()  assume x = 1 MHz  measure x: MHz { method clock() }")
    assert "'x' is already defined" in printed


def test_a_blocks_definition_overrides_the_top_levels_for_that_target_alone(specs):
    targets = specs.targets("""
        measure x: MHz { method clock() }
        target a = cpu() { assume x = 2 GHz }
        target b = cpu()
    """)
    assert specs.value(targets["a"].definitions["x"].formula) == 2000
    assert isinstance(targets["b"].definitions["x"], Measure)


@pytest.mark.parametrize(
    ("comparison", "holding"),
    [
        ("< b", [94, 96]),
        ("<= b", [94, 96, 100]),
        ("> b", [104, 106]),
        (">= b", [100, 104, 106]),
        ("== b", [100]),
        ("!= b", [94, 96, 104, 106]),
        ("== b within 5%", [96, 100, 104]),
        ("<= b within 5%", [94, 96, 100, 104]),
        ("!= b within 5%", [94, 106]),
    ],
)
def test_a_check_holds_as_written(specs, comparison, holding):
    (check,) = specs.host(f"derive a = 1  derive b = 1  check a {comparison}").checks
    assert [left for left in (94, 96, 100, 104, 106) if check.holds(left, 100)] == holding
    assert check.text == f"a {comparison}"


def test_both_sides_of_a_check_are_in_one_unit(specs):
    first, second = specs.host("derive a = 1 MiB  check a > 512 KiB  check 0 < a").checks
    assert (first.unit, specs.value(first.right)) == ("MiB", 0.5)
    assert (second.unit, specs.value(second.left)) == ("MiB", 0)


@pytest.mark.parametrize(("a", "cause"), [(0, "divides by zero"), (1e-308, "too large")])
def test_a_formula_without_a_value_says_why(specs, a, cause):
    formula = specs.host("derive a = 1  derive b = 100 / a").definitions["b"].formula
    with pytest.raises(FormulaError, match=cause):
        specs.value(formula, a=(a, ""))


def test_an_emit_sorts_its_arguments_into_name_what_ifs_and_options(specs):
    plain, what_if = specs.host("""
        use cpu
        emit gem5()
        emit gem5(
            name = "big_l2", l2_size = 2 * l2_size, dram_latency = 60 ns,
            numROBEntries = 256, "l2.mshrs" = -1.5, "l2.prefetch" = false, "policy" = LRU,
        )
    """).emits
    assert (plain.folder, what_if.folder) == ("gem5", "gem5-big_l2")
    assert specs.value(what_if.what_ifs["l2_size"], l2_size=(1, "KiB")) == 2048
    assert specs.value(what_if.what_ifs["dram_latency"], clock=(2000, "MHz")) == 120
    assert what_if.options == {"numROBEntries": 256, "l2.mshrs": -1.5, "l2.prefetch": False, "policy": "LRU"}
    assert type(what_if.options["numROBEntries"]) is int


def test_a_what_if_time_is_counted_in_the_what_if_clock(specs):
    (emit,) = specs.host("use cpu  emit gem5(dram_latency = 60 ns, clock = 4 GHz)").emits
    assert specs.value(emit.what_ifs["dram_latency"], clock=(2000, "MHz")) == 240


@pytest.mark.parametrize(
    "lines", ["use cpu  assume l1d_size = 1 KB", "assume l3_ways = 8", "assume n = 2  check n > 1"]
)
def test_an_assumption_that_is_read_gets_no_warning(specs, lines):
    assert specs.messages(f"target host = cpu()  {lines}") == ""
