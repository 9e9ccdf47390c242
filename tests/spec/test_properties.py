"""Seeded property tests of the parser and the unit rules."""

import re
from fractions import Fraction
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from calib.spec import SpecErrors

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

# Written apart from calib's own table: each unit's size, and its powers of (bytes, cycles, seconds).
UNITS = {
    "": (1, (0, 0, 0)),
    "%": (Fraction(1, 100), (0, 0, 0)),
    "B": (1, (1, 0, 0)),
    "KB": (1024, (1, 0, 0)),
    "bit": (Fraction(1, 8), (1, 0, 0)),
    "cycles": (1, (0, 1, 0)),
    "ns": (Fraction(1, 10**9), (0, 0, 1)),
    "GHz": (10**9, (0, 1, -1)),
    "MB/s": (10**6, (1, 0, -1)),
    "B/cycle": (1, (1, -1, 0)),
}

quantities = st.tuples(st.integers(1, 999), st.sampled_from(list(UNITS)))
trees = st.recursive(
    quantities,
    lambda inner: st.tuples(st.sampled_from(["+", "*", "/", "min", "max"]), inner, inner),
    max_leaves=6,
)


def written(tree):
    if len(tree) == 2:
        return f"{tree[0]} {tree[1]}"
    operator, left, right = tree[0], written(tree[1]), written(tree[2])
    return f"{operator}({left}, {right})" if operator.isalpha() else f"({left} {operator} {right})"


def meaning(tree):
    """The exact value in bytes, cycles and seconds with its powers, or None where units clash."""
    if len(tree) == 2:
        size, powers = UNITS[tree[1]]
        return tree[0] * Fraction(size), powers
    operator, left, right = tree[0], meaning(tree[1]), meaning(tree[2])
    if left is None or right is None:
        return None
    if operator in "*/":
        sign = 1 if operator == "*" else -1
        return left[0] * right[0] ** sign, tuple(a + sign * b for a, b in zip(left[1], right[1], strict=True))
    combine = {"+": sum, "min": min, "max": max}[operator]
    return (combine([left[0], right[0]]), left[1]) if left[1] == right[1] else None


@seeded
@given(trees)
def test_an_expression_has_its_exact_value_or_a_unit_error(shared_specs, tree):
    expected = meaning(tree)
    if expected is None:
        assert "units clash" in shared_specs.messages(f"target t = cpu()  derive x = {written(tree)}")
        return
    value, powers = expected
    to_plain = "".join(
        f" {'/' if power > 0 else '*'} 1 {unit}" * abs(power)
        for unit, power in zip(("B", "cycle", "s"), powers, strict=True)
    )
    definitions = shared_specs.host(f"derive x = {written(tree)}  derive y: count = x{to_plain}").definitions
    x = (shared_specs.value(definitions["x"].formula), definitions["x"].unit)
    assert shared_specs.value(definitions["y"].formula, x=x) == pytest.approx(float(value), rel=1e-9, abs=0)


@seeded
@given(trees)
def test_a_formulas_text_parses_back_to_the_same_formula(shared_specs, tree):
    assume(meaning(tree) is not None)
    first = shared_specs.host(f"derive x = {written(tree)}").definitions["x"]
    assert shared_specs.host(f"derive x = {first.formula.text}").definitions["x"] == first


STATEMENTS = [
    "use cpu",
    "target host = cpu ( core = 1 ) { assume l3_ways = 16 }",
    'target saved = load ( "saved.json" )',
    "measure near : cycles { method chase ( footprint = l1d_size / 4 ) range 2 .. 8 optional }",
    'amend near { known 4 within 10% from "guide" expect counter ipc < 1 }',
    "for n , size in [ ( a , 1KB ) , ( b , 2KB ) ] { derive ${n}_size = size + l1d_size }",
    "derive time : ns = max ( near , 1cycles ) / clock",
    "check a_size < b_size",
    'emit gem5 ( name = "x" , l2_size = 16MB , "raw" = true )',
]
WORDS = " ".join(STATEMENTS).split()
CLEAN = "\n".join(STATEMENTS)


def summary(spec):
    """The spec without its positions or its order."""
    return {
        target.name: {
            re.sub(r"Position\(.*?\)", "", repr(part))
            for part in (*target.definitions.values(), *target.checks, *target.emits)
        }
        for target in spec.targets
    }


def test_order_spacing_and_comments_do_not_change_the_meaning(specs):
    gaps, random = [" ", "   ", "\t", "\n", "\r\n", ' # a "comment {\n'], Random(0)
    clean = summary(specs.load(CLEAN))
    for _ in range(50):
        words = " ".join(random.sample(STATEMENTS, len(STATEMENTS))).split()
        text = "".join(word + random.choice(gaps) for word in words)
        assert summary(specs.load(text.encode())) == clean, text


def assert_checked_or_refused_with_positions(specs, data):
    try:
        spec = specs.load(data)
    except SpecErrors as errors:
        printed = errors.render().split("\n")
        for first, caret in zip(printed[0::3], printed[2::3], strict=False):
            assert re.match(r".*\.cal:[1-9]\d*:[1-9]\d*: error: \S", first)
            assert caret.strip() == "^"
    else:
        assert spec.targets


PIECES = [*WORDS, "", "\n", '"', "-", "%", "0", "${", "library", "on", "host.clock"]
pieces = st.sampled_from(PIECES)


def test_a_damaged_spec_is_checked_or_refused_with_positions(specs):
    random = Random(0)
    for _ in range(150):
        words = re.findall(r"\S+\s*", CLEAN)
        for index in random.sample(range(len(WORDS)), random.randint(1, 4)):
            words[index] = random.choice(PIECES) + words[index][-1]
        assert_checked_or_refused_with_positions(specs, "".join(words).encode())


@seeded
@given(st.binary() | st.text().map(str.encode) | st.lists(pieces).map(lambda words: " ".join(words).encode()))
def test_any_bytes_are_checked_or_refused_with_positions(shared_specs, data):
    assert_checked_or_refused_with_positions(shared_specs, data)
