from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pytest

from calib.core.calibration_file import calibration_text, read_calibration
from calib.core.profile import profile_text, read_profile
from calib.core.records import Malformed, Number, from_json, to_json
from calib.core.tuning import read_tuning, tuning_text
from tests.formats.samples import SAMPLES


@dataclass(frozen=True)
class Point:
    at: int


@dataclass(frozen=True)
class Span:
    at: int
    length: int


@dataclass(frozen=True)
class Marks:
    marks: Mapping[str, Point]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (float | str, "l1d"),
        (float | str, 2.5),
        (None | int, 3),
        (int | tuple[int, ...] | None, (1, 2)),
        (int | tuple[int, ...] | None, None),
        (Span | None, Span(1, 2)),
        (int | Point, Point(1)),
    ],
)
def test_each_member_of_a_union_is_read_back(kind, value):
    assert from_json(kind, to_json(value)) == value


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        (float | str, None, "got `null`"),
        (Span | None, {"at": 1}, "missing required field `length`"),
        (Marks, {"marks": {"a": {"at": 1}, "b": {"at": "1"}}}, r"marks\.b: .*got `str`.*\.at"),
        (Number, 10**400, "cannot hold 1000"),
        (Literal[0, 1], True, "got `bool`"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_with_its_cause(kind, value, cause):
    with pytest.raises(Malformed, match=cause):
        from_json(kind, value)


def test_a_union_of_two_records_is_never_read_as_its_first_member():
    with pytest.raises(TypeError, match="union"):
        from_json(Point | Span, to_json(Span(1, 2)))


@pytest.mark.parametrize(
    ("pattern", "read", "text"),
    [
        ("calibration*.json", read_calibration, calibration_text),
        ("tuning.json", read_tuning, tuning_text),
        ("profile.json", read_profile, profile_text),
    ],
)
def test_a_stored_file_is_written_again_byte_for_byte(pattern, read, text):
    paths = [*SAMPLES.glob(pattern)]
    assert paths and [text(read(path)) for path in paths] == [path.read_text() for path in paths]
