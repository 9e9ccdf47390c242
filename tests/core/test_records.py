from dataclasses import dataclass
from typing import Literal

import pytest

from calib.core.records import Malformed, from_json, to_json


@dataclass(frozen=True)
class Point:
    at: int


@dataclass(frozen=True)
class Span:
    at: int
    length: int


@dataclass(frozen=True)
class Mark:
    at: int


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (float | str, "l1d"),
        (float | str, 2.5),
        (None | int, 3),
        (int | tuple[int, ...] | None, (1, 2)),
        (int | tuple[int, ...] | None, None),
        (Point | Span, Span(1, 2)),
        (Span | Point, Point(1)),
    ],
)
def test_each_member_of_a_union_is_read_back(kind, value):
    assert from_json(kind, to_json(value)) == value


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        (float | str, None, "cannot be None"),
        (Span | None, {"at": 1}, "lacks 'length'"),
        (Point | Mark, {"at": 1}, "could be a Point or a Mark"),
        (Literal[0, 1], True, "cannot be True"),
    ],
)
def test_a_value_that_fits_no_member_or_two_is_refused(kind, value, cause):
    with pytest.raises(Malformed, match=cause):
        from_json(kind, value)
