"""The lines written here are synthetic, in toplev's forms. Real ones come from CALIB_SAMPLES."""

import os
from pathlib import Path

import pytest
from pytest import approx

from calib.clone.counter_file import read_counters
from calib.core.errors import BadInput

NODES = {
    "Frontend_Bound": "21.5",
    "Backend_Bound.Memory_Bound": "7.0",
    "Backend_Bound.Memory_Bound.L1_Bound": "3.0",
}
SHARES = {"frontend_bound": 0.215, "memory_bound": 0.07}
PLAIN = "C0    BE/Mem    {}      % Slots      {}  < [ 8.0%]<==\n\tRetiring is 100 percent at best\n"


def lines(form, mark="."):
    return "".join(form.format(node, value.replace(".", mark)) for node, value in NODES.items())


@pytest.mark.parametrize(
    "text",
    [
        "# 4.8-full on A Processor\n" + lines(PLAIN) + "Run toplev --describe Frontend_Bound^ for more\n",
        lines(PLAIN, ","),
        lines("S0-C0  FE  {}:   {} +-  0.00 % Slots below\n"),
        "Area,Value,Unit\n" + lines("{},{},% Slots <,,,0.0,3.7,,\n"),
        lines("1.000341466;core;{};{};% Slots;;;0.0\n", ","),
        lines('{},"{}",% Slots\n', ","),
        "1.0001 FE Frontend_Bound % Slots 90.0\n" + lines("SUMMARY FE {} % Slots {}\n"),
    ],
)
def test_every_form_gives_the_same_shares(text):
    reading = read_counters(text)
    assert (reading.source, reading.metrics) == ("toplev", approx(SHARES))
    assert "hides small shares" in reading.notes[-1]


def test_intervals_weigh_by_their_length_and_a_share_that_one_hides_is_missing():
    text = "3.0,Retiring,10.0,% Slots\n3.0,Backend_Bound,80.0,% Slots\n4.0,Retiring,50.0,% Slots\n"
    assert read_counters(text).metrics == approx({"retiring": 0.2})


@pytest.mark.parametrize("second", ["C0", "C1"])
def test_runs_and_cores_must_be_chosen_between(second):
    text = lines(PLAIN) + lines(PLAIN).replace("C0", second).replace("21.5", "30.0")
    with pytest.raises(BadInput, match="holds 2 runs or cores"):
        read_counters(text)
    assert [read_counters(text, run).metrics["frontend_bound"] for run in (1, 2)] == approx([0.215, 0.3])


@pytest.mark.parametrize("line", ["FE Frontend_Bound % Slots 2", "FE Frontend_Bound 21.5 30.1 % Slots\n"])
def test_a_cut_line_or_a_column_for_each_cpu_is_refused(line):
    with pytest.raises(BadInput, match="cut short, or has a column"):
        read_counters(line)


@pytest.mark.parametrize(
    ("name", "memory", "latency"), [("memory_bound", 0.4459, 0.1211), ("stddev", 0.031, 0.0332)]
)
def test_real_output(name, memory, latency):
    if not (samples := os.environ.get("CALIB_SAMPLES")):
        pytest.skip("CALIB_SAMPLES is not set")
    metrics = read_counters((Path(samples) / f"toplev_l2_{name}.txt").read_text()).metrics
    assert (len(metrics), metrics["memory_bound"], metrics["fetch_latency"]) == approx((8, memory, latency))


@pytest.mark.parametrize(("each", "total"), [("45.0", "180%"), ("10.0", "40%")])
def test_a_first_level_that_is_far_from_the_whole_is_refused(each, total):
    nodes = ("Frontend_Bound", "Bad_Speculation", "Backend_Bound", "Retiring")
    with pytest.raises(BadInput, match=f"adds up to {total}"):
        read_counters("".join(f"{node} % Slots {each}\n" for node in nodes))
