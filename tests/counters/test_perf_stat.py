"""The counts written here are synthetic, in perf's forms. Real ones come from CALIB_SAMPLES and from perf."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from calib.clone.counter_file import read_counters
from calib.core.errors import BadInput

COUNTS = {"cycles": 5_120_000, "instructions": 10_240_000, "branch-misses": 20_480}
METRICS = {"ipc": 2, "branch_mpki": 2}
HEADER, FOOTER = " Performance counter stats for './secret --key':\n\n", "\n  1.6012 seconds time elapsed\n"


def plain(counts=COUNTS, start="", group=",", end=""):
    spelt = {event: f"{count:,}".replace(",", group) for event, count in counts.items()}
    return "".join(
        f"{start}{count:>18}      {event:<32} #  1.0 M/sec{end}\n" for event, count in spelt.items()
    )


def csv(counts=COUNTS, gap=",", start="", end=("1600000000", "100.00", "", "")):
    return "".join(start + gap.join([str(count), "", event, *end]) + "\n" for event, count in counts.items())


def as_json(counts=COUNTS, start="", mark="."):
    return "".join(
        f'{{{start}"counter-value" : "{count}{mark}000000", "unit" : "", "event" : "{event}", '
        f'"event-runtime" : 16, "pcnt-running" : 100{mark}00, "metric-unit" : ""}}\n'
        for event, count in counts.items()
    )


def renamed(form):
    return {form.format(event): count for event, count in COUNTS.items()}


def read(counts):
    return read_counters(csv({"instructions": 1000, **counts}))


FIRST = {"cycles": 120_000, "instructions": 10_000_000, "branch-misses": 480}
SECOND = {event: COUNTS[event] - FIRST[event] for event in COUNTS}
EARLY, LATE = "     1.000100000", "     2.000200000"
FORMS = {
    **{f"grouped by {mark!r}": HEADER + plain(group=mark) + FOOTER for mark in ("", *",. \u202f'\u2019")},
    **{f"separated by {gap!r}": csv(gap=gap) for gap in (*",;\t |:@", " | ")},
    "grouped as in India": HEADER + plain().replace("10,240,000", "1,02,40,000") + FOOTER,
    "an excerpt": plain(),
    "no last line": HEADER + plain().rstrip(),
    "no last line, and then prose": HEADER + plain() + "\nso a miss costs 14 cycles\n",
    "repeated": HEADER + plain(end="  ( +-  0,11% )  (49,98%)") + FOOTER,
    "repeated CSV": csv(end=("0.90%", "1600", "100.00", "", "")),
    "a decimal comma in CSV": "1,84,msec,task-clock,16,100,00,0,CPUs\n"
    + csv(end=("16", "100,00", "3", "GHz")),
    "a cgroup": csv(end=("secret/a", "16", "100.00")),
    "spaces around a cell": csv().replace(",cycles,", ", cycles ,"),
    "JSON": as_json(),
    "JSON with Arabic decimals": as_json(mark="\u066b"),
    "JSON with decimal commas": as_json(mark=","),
    "formatted JSON": json.dumps([json.loads(line) for line in as_json().splitlines()], indent=2),
    "suffixes": csv(renamed("{}:u"), ":"),
    "a named PMU": csv(renamed("cpu/{},period=1000/u")),
    "Arm": csv({"cycles": 5_120_000, "armv8_pmuv3_0/inst_retired/": 10_240_000, "br_mis_pred": 20_480}),
    "AMD": csv(
        dict(zip(["ls_not_halted_cyc", "ex_ret_instr", "ex_ret_brn_misp"], COUNTS.values(), strict=True))
    ),
    "intervals": "#  time counts unit events\n" + plain(FIRST, EARLY, " ") + plain(SECOND, LATE, " "),
    "intervals and their total": plain(FIRST, EARLY) + plain(SECOND, LATE) + HEADER + plain() + FOOTER,
    "CSV intervals": csv(FIRST, start=f"{EARLY},") + csv(SECOND, start=f"{LATE},") + csv(start="  summary,"),
    "JSON intervals": as_json(FIRST, '"interval" : 1.0001, ')
    + as_json(SECOND, '"interval" : 2.1, ')
    + as_json(),
    "CPUs": HEADER + plain(FIRST, "CPU0 ") + plain(SECOND, "CPU1 ") + FOOTER,
    "cores": HEADER + plain(FIRST, "S0-D0-C0  2", " ") + plain(SECOND, "S0-D0-C1  2", " ") + FOOTER,
    "CSV cores": csv(FIRST, start="S0-D0-C0,2,") + csv(SECOND, start="S0-D0-C1,2,"),
    "threads": csv(FIRST, start="secret one-12,") + csv(SECOND, start="secret-13,"),
    "JSON CPUs": as_json(FIRST, '"cpu" : "0", ') + as_json(SECOND, '"cpu" : "1", '),
    "program output": "7 cycles\n" + HEADER + plain() + FOOTER + "9 instructions\n",
    "program output in CSV": "# started on Monday\n\n7 cycles\n" + csv() + "done, 1,2,3\n",
    "an event in two groups": csv() + csv({"cycles": 5_120_100, "page-faults": 3}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_numbers_and_none_of_the_files_text(form):
    reading = read_counters(FORMS[form])
    assert (reading.source, reading.instructions, reading.metrics) == ("perf", 10_240_000, approx(METRICS))
    assert "secret" not in repr(reading)


@pytest.mark.parametrize("form", ["grouped by ','", "separated by ','", "JSON", "intervals", "CSV cores"])
def test_joined_runs_must_be_chosen_between(form):
    text = FORMS[form] + re.sub("480", "481", FORMS[form])
    with pytest.raises(BadInput, match="holds 2 runs") as refusal:
        read_counters(text)
    assert "--nth" in refusal.value.remedy
    assert [read_counters(text, run).metrics["branch_mpki"] > 2 for run in (1, 2)] == [False, True]
    with pytest.raises(BadInput, match="no run 0"):
        read_counters(text, 0)


@pytest.mark.parametrize("form", ["grouped by ','", "separated by ','", "JSON", "CPUs"])
def test_a_file_cut_anywhere_is_refused_or_gives_no_wrong_number(form):
    text = FORMS[form]
    for end in range(len(text)):
        try:
            metrics = read_counters(text[:end]).metrics
        except BadInput:
            continue
        assert metrics.items() <= METRICS.items(), text[:end]


@pytest.mark.parametrize("cycles", ["<not supported>", "<not counted>", 0])
def test_cycles_that_were_not_counted_leave_out_the_ipc(cycles):
    assert read({"cycles": cycles, "branch-misses": 0, "branches": 0}).metrics == {"branch_mpki": 0}


def test_an_interval_that_missed_an_event_does_not_dilute_it():
    text = csv(start=f"{EARLY},") + csv({**COUNTS, "branch-misses": "<not counted>"}, start=f"{LATE},")
    assert read_counters(text).metrics == approx(METRICS)


@pytest.mark.parametrize(("core", "atom", "ipc"), [("79.00", "0.70", 2), ("0.70", "79.00", 0.5)])
def test_a_hybrid_is_read_on_the_type_of_core_that_ran_the_program(core, atom, ipc):
    text = csv({"cpu_atom/cycles/": 9000, "cpu_atom/instructions/": 4500}, end=("7", atom))
    text += csv({"cpu_core/cycles/": 4000, "cpu_core/instructions/": 8000}, end=("7", core))
    assert read_counters(text).metrics == {"ipc": ipc}


def test_counts_of_different_privileges_core_types_or_units_are_never_divided():
    others = ["cycles:u", "cpu_atom/branches/", "arm_dsu_0/cycles/", "cpu/branch-misses,cmask=2/"]
    assert read(dict.fromkeys(others, 5)).metrics == {}


def test_misses_count_writes_too_or_a_note_says_otherwise():
    both = read({"L1-dcache-load-misses": 5, "L1-dcache-store-misses": 2})
    reads = read({"L1-dcache-load-misses": 5, "L1-dcache-store-misses": "<not supported>"})
    assert (both.metrics, reads.metrics) == ({"l1d_mpki": 7}, {"l1d_mpki": 5})
    assert ["reads only" in " ".join(each.notes) for each in (both, reads)] == [False, True]


def test_events_whose_meaning_hangs_on_the_vendor_need_a_sign_of_it():
    vague = {"cache-misses": 3, "L1-dcache-loads": 300, "branch-load-misses": 9}
    assert read(vague).metrics == {}
    assert read({**vague, "slots": 9, "baclears.any": 2}).metrics == approx(
        {"llc_mpki": 3, "load_share": 0.3, "btb_mpki": 2}
    )


def test_tlb_misses_are_page_walks_which_the_generic_events_are_not_on_arm():
    generic = {"iTLB-load-misses": 30, "dTLB-load-misses": 50}
    assert read(generic).metrics == {"itlb_mpki": 30, "dtlb_mpki": 50}
    assert read(generic | {"itlb_walk": 1, "dtlb_walk": 2}).metrics == {"itlb_mpki": 1, "dtlb_mpki": 2}
    assert read(generic | {"armv8_pmuv3_0/stall_backend/": 7}).metrics == {}


def test_a_run_without_its_last_line_ends_where_the_next_begins():
    text = f"before\n{HEADER}{plain()}\nafter\n{HEADER}{plain(COUNTS | {'cycles': 2_560_000})}{FOOTER}"
    assert [read_counters(text, run).metrics["ipc"] for run in (1, 2)] == [2, 4]


def test_top_down_comes_from_the_events_of_older_and_newer_cores():
    newer = {"retiring": 40, "bad-spec": 10, "fe-bound": 20, "be-bound": 30, "mem-bound": 25}
    older = {"total-slots": 100, "slots-issued": 46, "slots-retired": 40, "fetch-bubbles": 20}
    shares = {"retiring": 0.4, "bad_speculation": 0.1, "frontend_bound": 0.2, "backend_bound": 0.3}
    for counts, more in ((newer, {"memory_bound": 0.25, "core_bound": 0.05}), (older, {})):
        events = {f"topdown-{name}": count for name, count in {**counts, "recovery-bubbles": 4}.items()}
        assert read(events).metrics == approx(shares | more)


HYBRID = {"cpu_core/instructions/": 9000, "cpu_atom/instructions/": 10}


@pytest.mark.parametrize(
    "text",
    [
        HEADER + plain(HYBRID) + "  TopdownL1 (cpu_core)  #  66,1 %  tma_backend_bound\n"
        "     #  24,2 %  tma_retiring  (99,90%)\n     #  33,1 %  tma_retiring\n" + FOOTER,
        csv(HYBRID) + ",64,100.00,,,,TopdownL1 (cpu_core)\n,,,,,66.1,%  tma_backend_bound\n"
        ",64,100.00,,,24.2,%  tma_retiring\n,64,1.00,,,,TopdownL1 (cpu_atom)\n,,,,,9.0,%  tma_core_bound\n",
        as_json(HYBRID) + '{"event-runtime" : 6, "metricgroup" : "TopdownL1 (cpu_core)"}\n'
        '{"metric-value" : "66.1", "metric-unit" : "%  tma_backend_bound"}\n'
        '{"metric-value" : 24.200000, "metric-unit" : "%  tma_retiring"}\n',
    ],
    ids=["plain", "CSV", "JSON"],
)
def test_printed_top_down_metrics_are_those_of_the_chosen_core_type(text):
    assert read_counters(text).metrics == approx({"backend_bound": 0.661, "retiring": 0.242})


def test_printed_shares_of_intervals_weigh_by_their_slots():
    text = (
        f"{EARLY},300,,slots,1,100.00,10.0,%  tma_retiring\n{LATE},100,,slots,1,100.00,50.0,%  tma_retiring\n"
    )
    assert read_counters(text).metrics == approx({"retiring": 0.2})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER, "cut short"),
        (HEADER + plain() + "     1,234", "cut short"),
        (HEADER + plain(start="CPU0 ") + plain({"cycles": 5, "instructions": 9}, "CPU1 "), "lacks CPUs"),
        (csv() + "123,,L1-dca", "cut short"),
        ("done" + csv(), "run into it"),
        (csv(start=f"{EARLY},") + csv({"cycles": 5}, start=f"{LATE},"), "last interval"),
        (csv({"cycles": "5.12E+09"}), "no whole count"),
        (csv({"cycles": "5.12E+09"}, end=("1.6E+09", "100")), "a spreadsheet has rounded"),
        (csv(start="CPU0,") + csv({"cycles": 5, "instructions": 9}, start="CPU1,"), "lacks CPUs"),
        (csv() + csv({"instructions": 7}), "disagree"),
        (csv({"cycles": 1, "instructions": 900}), "no processor"),
        (csv({"cycles": 5}), "did not count instructions"),
        ("100,,slots,16,100,00,25,%  tma_retiring\n,,,,,31,%  tma_core_bound\n", "locale"),
        ("1,,slots,16,100.00,104.2,%  tma_retiring\n", "above 100%"),
        (HEADER + "   GHz\n   2.57\n" + FOOTER, "no counts"),
        (HEADER + plain() + FOOTER + "==1== I refs: 5\n", "mixes"),
        ("\n", "empty"),
        ("3 apples\n" + "1," * 50_000 + "\n" + " " * 50_000 + "x", "no counts"),
    ],
    ids=lambda value: value if len(value) < 27 else "",
)
def test_a_file_that_cannot_be_trusted_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_counters(text)


@pytest.mark.parametrize(("again", "noted"), [(1001, False), (1050, True)])
def test_counts_of_one_event_that_differ_are_noted(again, noted):
    reading = read_counters(csv({"cycles": 500, "instructions": 1000}) + csv({"instructions": again}))
    assert (reading.metrics, "the first is used" in " ".join(reading.notes)) == ({"ipc": 2}, noted)


def test_a_real_file_of_three_runs():
    if not (samples := os.environ.get("CALIB_SAMPLES")):
        pytest.skip("CALIB_SAMPLES is not set")
    text = (Path(samples) / "perf_human_topdown.txt").read_text()
    readings = [read_counters(text, run).metrics for run in (1, 2, 3)]
    assert [each["ipc"] for each in readings] == approx([5.19, 2.14, 3.98], abs=0.005)
    assert [each["retiring"] for each in readings] == approx([0.738, 0.428, 0.713], abs=0.0005)


@pytest.mark.parametrize(
    "options", ["", "-x;", "-j", "-r2", "-r2 -x,", "-I 20 --summary", "-I 20 -j --summary"]
)
def test_the_real_perf_is_read_in_each_form(options):
    """Page faults stand in for both events, so that no PMU is needed."""
    command = ["perf", "stat", *options.split(), "-e", "task-clock,page-faults,faults", "sleep", "0.05"]
    done = shutil.which("perf") and subprocess.run(command, capture_output=True, text=True, timeout=30)
    if not done or done.returncode:
        pytest.skip("perf cannot count here")
    text = done.stderr.replace("page-faults", "cycles").replace("faults", "instructions")
    assert read_counters(text).metrics == approx({"ipc": 1}, rel=0.1)
