from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import unquote

import matplotlib
import pytest

from calib.core.calibration import Attempt, Calibration, CheckResult, Curve, Gap, Parameter, TargetIdentity
from calib.core.verdict import STAGES, Verdict
from calib.report.charts import charts
from calib.report.drawing import inline_svg, log_axes, own_style
from calib.report.page import render_page
from calib.report.series import BANDWIDTHS, footprint_sweeps, levels

FILES = {"benchmarks/synthetic.c": "#include <synthetic.h>", "benchmarks/synthetic.lst": "0x0  synthetic nop"}


class Page(HTMLParser):
    def __init__(self, calibration, read=FILES.get):
        super().__init__()
        self.html, self.tags, self.pieces = render_page(calibration, read), [], []
        self.feed(self.html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.pieces.append(data)

    def values(self, *names):
        return [attributes[name] for _, attributes in self.tags for name in names if name in attributes]


@pytest.fixture
def full(synthetic):
    return synthetic.calibration(
        l1d_size=synthetic.measured(32768, "B"),
        l2_size=Parameter("assumed", 1 << 20, "B", origin="a synthetic guide"),
        l3_size=synthetic.rejected(7 << 20, "B", curve=synthetic.sweep("latency", "cycles")),
        falloff=synthetic.measured(9, "", curve=synthetic.sweep("read bandwidth", "GB/s")),
        peak_fp64_flops=synthetic.measured(50, "GFLOP/s", (49, 51), samples=(49, 50, 51)),
        l1d_bandwidth=synthetic.measured(200, "GB/s"),
        l3_bandwidth=synthetic.rejected(70, "GB/s"),
        dram_bandwidth=Parameter("assumed", 12000, "MB/s"),
    )


def test_the_page_is_self_contained_and_every_link_lands(full):
    page = Page(full)
    ids = page.values("id")
    links = [link for link in page.values("href", "src", "xlink:href") if link != "data:,"]
    assert len(ids) == len(set(ids))
    assert links and all(link[0] == "#" and unquote(link[1:]) in ids for link in links)
    assert "http" not in page.html and "@import" not in page.html
    assert page.values("aria-label").count("Roofline of one core") == 1


def test_the_page_is_the_same_each_time_whatever_the_users_plot_settings(full):
    first = render_page(full, FILES.get)
    with matplotlib.rc_context({"text.usetex": True, "axes.linewidth": 7}):
        assert render_page(full, FILES.get) == first


def test_a_shared_file_is_embedded_once_and_a_lost_one_is_named(synthetic):
    calibration = synthetic.calibration(a=synthetic.measured(1, "ns"), b=synthetic.measured(2, "ns"))
    page = Page(calibration, {"benchmarks/synthetic.c": "#include <synthetic.h>"}.get)
    assert page.text.count("#include <synthetic.h>") == 1
    assert page.values("href").count("#file-0") == 2
    assert page.text.count("benchmarks/synthetic.lst (the file is gone)") == 2


def test_a_number_shows_its_verdicts_origin_amendments_notes_and_every_try(synthetic):
    last = synthetic.measured(4, "cycles", notes=("a synthetic note",))
    tries = synthetic.rejected(9, "cycles").attempts + last.attempts
    parameter = replace(last, attempts=tries, origin="chase()", amendments=("range 1 .. 5",))
    text = Page(synthetic.calibration(near=parameter)).text
    assert all(f"{stage} pass synthetic {stage} reason" in text for stage in STAGES)
    for part in ("origin chase()", "amended range 1 .. 5", "a synthetic note", "Try 2 of 2, which decided"):
        assert part in text
    assert "stability fail too noisy use a quieter core" in text.partition("Try 1 of 2")[2]


def test_a_rejected_number_stays_out_of_its_row(synthetic):
    page = Page(synthetic.calibration(far=synthetic.rejected(777, "cycles")))
    row = page.html.partition('id="p-far"')[2].partition("</summary>")[0]
    assert "too noisy" in row and "777" not in row
    assert "777 cycles, which is not a result" in page.text


def test_the_first_screen_has_only_values_and_each_with_its_status(synthetic):
    calibration = synthetic.calibration(
        l1d_size=synthetic.measured(32768, "B"),
        l2_size=Parameter("assumed", 1 << 20, "B"),
        l2_latency=synthetic.rejected(777, "cycles"),
    )
    assert "At a glance l1d_size 32 KiB measured l2_size 1 MiB assumed Parameters" in Page(calibration).text


def test_only_measured_cache_sizes_are_marked_and_a_rejected_sweep_is_dashed(full):
    latency, bandwidth, _ = charts(full)
    assert ">L1D<" in latency.svg and ">L2<" not in latency.svg and ">L3<" not in latency.svg
    assert "dasharray" in latency.svg and "rejected" in latency.note
    assert "dasharray" not in bandwidth.svg


def test_the_roofline_converts_units_and_tells_assumed_from_measured(full):
    roofline = charts(full)[2]
    assert [(key.text, key.status) for key in roofline.keys] == [
        ("L1D 200 GB/s", "measured"),
        ("DRAM 12 GB/s", "assumed"),
        ("FP64 50 GFLOP/s", "measured"),
    ]
    assert roofline.svg.count("dasharray") == 1
    assert "l3_bandwidth" in roofline.note


@pytest.mark.parametrize(
    ("value", "unit"), [(0, "GB/s"), (-1, "GB/s"), (1e300, "GB/s"), (5, "ns"), (5, "yards")]
)
def test_a_value_that_no_axis_can_hold_is_not_drawn(synthetic, value, unit):
    calibration = synthetic.calibration(dram_bandwidth=Parameter("assumed", value, unit))
    assert levels(calibration, BANDWIDTHS, "GB/s") == []


def test_only_the_deciding_try_gives_a_curve(synthetic):
    tries = (synthetic.attempt(curve=synthetic.sweep("latency", "cycles")), synthetic.attempt())
    calibration = synthetic.calibration(size=replace(synthetic.measured(1, "B"), attempts=tries))
    assert footprint_sweeps(calibration, "latency", "cycles") == []


def test_a_target_of_assumptions_gets_a_page_without_empty_parts():
    parameters = {"sm_count": Parameter("assumed", 132, "", origin="a synthetic guide")}
    page = Page(Calibration(TargetIdentity("card", "cuda", "sm_90a"), {"device": None}, parameters))
    assert "sm_count 132 assumed" in page.text and "a synthetic guide" in page.text
    assert not {"charts", "checks", "files"} & set(page.values("id"))
    assert "None" not in page.text


def test_text_from_a_file_stays_text(synthetic):
    def page_with(text):
        verdict = Verdict.fail(text, text)
        curves = (Curve(text, text, text, text, ((1, 2), (3, 4))), synthetic.sweep("latency", "cycles"))
        tries = tuple(
            Attempt(text, {text: verdict}, text, text, text, text, curve=c, notes=(text,)) for c in curves
        )
        rejected = Parameter(
            "rejected", None, text, None, {text: verdict}, text, text, text, 1, True, (text,), tries
        )
        parameters = {text: rejected, "other": Parameter("assumed", 1, text)}
        checks = (CheckResult(text, verdict),)
        return Page(
            Calibration(TargetIdentity(text, text, text), {text: text}, parameters, checks, (text,)), str
        )

    def shape(page):
        return [(tag, list(attributes)) for tag, attributes in page.tags]

    text = "</pre></title></svg>\" x='1'><b>$\\frac{$ {{ 7 * 7 }} &amp;"
    marked_up = page_with(text)
    assert shape(marked_up) == shape(page_with("plain"))
    assert f"Calibration of {text}" in marked_up.text


def test_long_numbers_leave_an_axis_its_label():
    with own_style():
        axes = log_axes("size", "time")
        axes.plot([1, 10], [1e5, 1e8])
        inline_svg(axes, "long")
        assert axes.yaxis.get_tightbbox().x0 >= 0


def test_the_build_guide_lists_only_what_was_tried(synthetic):
    calibration = synthetic.calibration(
        a=synthetic.measured(1, "ns"), b=Parameter("not_run", None, "ns"), c=synthetic.rejected(2, "ns")
    )
    gap = Gap(simulator="A simulator", feature="A unit", change="Add it.", parameters=("a", "b", "c"))
    assert "Add it. a 1 ns measured c rejected Parameters" in Page(replace(calibration, guide=(gap,))).text


@pytest.mark.parametrize(
    ("kind", "title", "peaks"),
    [
        (
            "cuda",
            "Roofline of the whole card",
            [("FP32 50 GFLOP/s", "measured"), ("FP64 60 GFLOP/s", "derived")],
        ),
        ("unknown", "Roofline of the whole device", [("FP32 50 GFLOP/s", "measured")]),
    ],
)
def test_a_back_end_says_what_a_roofline_is_of_and_how_a_missing_peak_is_derived(
    synthetic, kind, title, peaks
):
    values = {
        **{"sm_count": (10, ""), "clock": (1.5, "GHz"), "dram_bandwidth": (9, "GB/s")},
        **{"fma_fp64_throughput": (2, "op/cycle"), "fma_fp32_throughput": (4, "op/cycle")},
        "peak_fp32_flops": (50, "GFLOP/s"),
    }
    parameters = {name: synthetic.measured(*held) for name, held in values.items()}
    _, roofline = charts(Calibration(TargetIdentity("card", kind, ""), {}, parameters))
    assert (roofline.title, [(key.text, key.status) for key in roofline.keys[1:]]) == (title, peaks)
