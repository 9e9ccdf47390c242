"""What `<`, `==` and the rest mean in a `check` or an `expect`."""

import math

# Two numbers this close differ only by the rounding of a unit conversion.
_ROUNDING = 1e-12


def compare(left: float, comparison: str, right: float, tolerance: float = 0.0) -> bool:
    """`tolerance`, a fraction of `right`, widens what counts as equal and loosens an inequality."""
    slack = tolerance * abs(right)
    lowest, highest = right - slack, right + slack
    at_most = left <= highest or math.isclose(left, highest, rel_tol=_ROUNDING)
    at_least = left >= lowest or math.isclose(left, lowest, rel_tol=_ROUNDING)
    return {
        "<": left < highest and not math.isclose(left, highest, rel_tol=_ROUNDING),
        ">": left > lowest and not math.isclose(left, lowest, rel_tol=_ROUNDING),
        "<=": at_most,
        ">=": at_least,
        "==": at_least and at_most,
        "!=": not (at_least and at_most),
    }[comparison]
