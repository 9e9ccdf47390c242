"""Specs as they are pasted and damaged, against the real catalogue. tests/spec has encodings and limits."""

import unicodedata
from pathlib import Path

import pytest

from calib.pipeline.catalogue import read_spec
from calib.spec import SpecErrors
from tests.readers.damage import SAVED, damaged

EXAMPLES = Path(__file__).parents[2] / "examples"
TARGET = "target t = cpu(arch = x86_64)\n"


@pytest.fixture
def read(tmp_path):
    def checked(text):
        (tmp_path / "spec.cal").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_spec(tmp_path / "spec.cal")

    return checked


def values(spec):
    return {name: each.formula.term for name, each in spec.targets[0].definitions.items()}


def errors(read, text):
    with pytest.raises(SpecErrors) as raised:
        read(text)
    return [error.message for error in raised.value.errors]


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_form_of_an_example_has_the_same_values(read, form):
    text = (EXAMPLES / "h100-published.cal").read_text()
    assert values(read(SAVED[form](text))) == values(read(text))


@pytest.mark.parametrize("end", ["\x85", "\u2028", "\u2029"])
def test_a_comment_stops_at_a_unicode_line_end(read, end):
    assert values(read(f"{TARGET}# the cache{end}derive x = 2")) == {"x": 2}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("derive x = 1e-400", "too small"),
        ("derive x = 1e400", "too large"),
        ("derive x = 5 \u2212 3", "write a minus as '-'"),
        ("derive x = 2 \u00d7 3", "write it as '*'"),
        ("check 1 ≤ 2", "write it as '<='"),
        ("assume l3_ways = 8 from «a guide»", "double quotes"),
        ("target s = cpu() on gem5(time_limt = 5 s)", "did you mean 'time_limit'?"),
        ("target s = cpu() on gem5(time_limit = 5 KB)", "time_limit is a time"),
        ("target s = cpu() on gem5(blind = 1)", "true or false"),
        ("assume clock = 3,5 GHz\nassume l2_latency = 4 ns\nemit gem5()", "decimal point"),
    ],
)
def test_a_mistake_is_one_error_that_names_its_cause(read, line, cause):
    (message,) = errors(read, TARGET + line)
    assert cause in message


def test_zero_and_a_negative_step_keep_their_meaning(read):
    assert values(read(TARGET + "derive a = 0_0.0e-5 derive b = round_up(5, -2)")) == {"a": 0, "b": 6}


@pytest.mark.parametrize(("listed", "warned"), [("32,768", 1), ("32, 768", 0), ("1,2,16", 0)])
def test_a_comma_that_may_mark_thousands_is_warned_of(read, listed, warned):
    warnings = read(f"{TARGET}derive x = max({listed})").warnings
    assert ["parts two values" in warning for warning in warnings] == [True] * warned


@pytest.mark.parametrize("time", ["7200 s", "120 min", "2 h", "7.2e6 ms"])
def test_a_time_is_read_alike_wherever_it_stands(read, time):
    spec = read(
        f"target a = cpu() on gem5(time_limit = {time})\n"
        f"target b = cpu() on slurm(time_limit = {time})\nagent(time = {time})"
    )
    assert [spec.agent.time, *(each.place.options["time_limit"] for each in spec.targets)] == [7200] * 3


def test_a_vast_run_of_accents_is_composed_in_short_stretches(read, monkeypatch):
    normalize = unicodedata.normalize

    def short_only(form, text):
        assert len(text) < 1000
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", short_only)
    assert values(read(TARGET + "derive cafe\u0301 = 1 # a" + "\u0301\u0323" * 20_000)) == {"café": 1}


def test_files_that_use_each_other_are_each_read_once(read, tmp_path):
    (tmp_path / "a.cal").write_text('use "b.cal" derive a = 1')
    (tmp_path / "b.cal").write_text('use "a.cal" use "spec.cal" derive b = 2')
    assert values(read(TARGET + 'use "a.cal"')) == {"a": 1, "b": 2}


def test_a_damaged_example_is_read_or_refused_at_a_line(read):
    refused = 0
    for text in damaged((EXAMPLES / "h100-published.cal").read_text(), 60):
        try:
            read(text)
        except SpecErrors as refusal:
            refused += 1
            assert all(1 <= error.position.line <= text.count("\n") + 1 for error in refusal.errors)
    assert refused
