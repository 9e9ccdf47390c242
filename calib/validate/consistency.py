"""Stage 5: the value agrees with published ones, with the system, and with the spec's checks."""

import re
from collections.abc import Sequence

from calib.core.checked_spec import Check, Known, Measure
from calib.core.formula import FormulaError, Lookup
from calib.core.machine import Machine
from calib.core.protocols.language import fact_unit
from calib.core.verdict import Verdict
from calib.validate.bounds import Unavailable, amount

NOTHING_TO_COMPARE = Verdict.skip("no check, known value or reported figure applies")


def applies(known: Known, device_names: Sequence[str]) -> bool:
    """The name starts a word and ends its number: Zen 5 is no Ryzen 5, and an A10 is no A100."""
    pattern = rf"(?<![^\W_]){re.escape(known.device.casefold())}(?!(?<=\d)\d)"
    return any(re.search(pattern, name.casefold()) for name in device_names)


def check_known(measure: Measure, known: Known, value: float, lookup: Lookup) -> Verdict:
    try:
        expected, tolerance = known.value.evaluate(lookup), known.tolerance.evaluate(lookup)
    except FormulaError as missing:
        return Verdict.skip(f"`{known.text}` was not checked: {missing}")
    source = f" from {known.source}" if known.source else ""
    against = f"the known {amount(expected, measure.unit)}{source}, give or take {amount(tolerance, '')}"
    if abs(value - expected) <= tolerance:
        return Verdict.ok(f"agrees with {against}")
    return Verdict.fail(
        f"{amount(value, measure.unit)} is not {against}",
        f"find out which is wrong with `calib explain {measure.name}`, and `assume` the right one",
    )


def check_reported(value: float, fact: str, tolerance: float, machine: Machine) -> Verdict:
    """`value` is in the fact's own unit."""
    if fact not in machine.facts:
        return Verdict.skip(f"the system does not report {fact}")
    reported = amount(machine.facts[fact], fact_unit(fact))
    if abs(value - machine.facts[fact]) <= tolerance * machine.facts[fact]:
        return Verdict.ok(f"agrees with the system's {reported}")
    return Verdict.fail(
        f"timing shows {amount(value, fact_unit(fact))}, and the system reports {reported}",
        f"a virtual machine may share the cache or misreport it; `assume {fact}` if you know it",
    )


def run_check(check: Check, lookup: Lookup) -> Verdict:
    try:
        left, right = check.left.evaluate(lookup), check.right.evaluate(lookup)
    except Unavailable as missing:
        return Verdict.skip(f"`{check.text}` was not checked: {missing}")
    except FormulaError as error:
        return Verdict.fail(f"`{check.text}` has no value: {error}", "correct the check")
    sides = f"{amount(left, check.unit)} against {amount(right, check.unit)}"
    if check.holds(left, right):
        return Verdict.ok(f"`{check.text}` holds: {sides}")
    return Verdict.fail(
        f"`{check.text}` does not hold: {sides}", "one of its values is wrong, or the check is"
    )
