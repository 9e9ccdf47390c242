"""Synthetic counter files, as logs and editors keep them, and damaged."""

import pytest

from calib.backends.cuda.ncu import read_ncu
from calib.clone.counter_file import read_counters
from calib.clone.profiling import profile_files, reading_in
from calib.core.errors import BadInput
from calib.core.profile import profile_text, read_profile
from calib.simulators.accelsim.statistics import read_statistics
from tests.backends.cuda import test_ncu
from tests.counters import test_cachegrind, test_perf_stat, test_toplev
from tests.readers.damage import SAVED, damaged
from tests.simulators.gem5 import test_profile as gem5_samples

FILES = {
    **{f"perf {form}": test_perf_stat.FORMS[form] for form in ("repeated", "CSV intervals", "JSON")},
    "toplev": test_toplev.lines(test_toplev.PLAIN),
    "Cachegrind's file": test_cachegrind.FILE,
    "Cachegrind's log": test_cachegrind.LOG,
    "gem5": gem5_samples.dump(gem5_samples.under("system.cpu", gem5_samples.NEWER)),
}
MARGINS = (
    "2024-01-02T03:04:{:02}.1234567Z ",
    "Jan  2 03:04:{:02} box sh[12]: ",
    "[03:04:{:02}] ",
    "[  {:2}.345678] ",
    "> ",
    "    ",
)


def with_margin(text, margin):
    return "".join(margin.format(at) + line for at, line in enumerate(text.splitlines(keepends=True)))


@pytest.mark.parametrize("name", FILES)
def test_saving_logging_and_quoting_change_no_number(name, tmp_path):
    path, text = tmp_path / "counts", FILES[name]
    logged = [with_margin(text, margin).encode() for margin in MARGINS]
    for data in (*logged, *(save(text) for save in SAVED.values())):
        path.write_bytes(data)
        assert reading_in(path, None) == read_counters(text), data


@pytest.mark.parametrize("name", ["perf repeated", "perf CSV intervals", "Cachegrind's log"])
def test_a_ranks_label_is_named_as_a_cause(name):
    with pytest.raises(BadInput) as refusal:
        read_counters(with_margin(FILES[name], "0: "))
    assert "label" in refusal.value.render()


@pytest.mark.parametrize("gap", ",;\t")
@pytest.mark.parametrize("start", ["", "  1.000100000,", "CPU0,"])
def test_perfs_rows_may_end_at_the_event(gap, start):
    text = test_perf_stat.csv(gap=gap, start=start.replace(",", gap), end=())
    assert read_counters(text).metrics == test_perf_stat.METRICS


def test_a_short_row_with_no_end_may_have_lost_part_of_its_event():
    with pytest.raises(BadInput, match="cut short"):
        read_counters(test_perf_stat.csv(end=()).rstrip())


def test_two_types_of_core_need_their_running_times():
    counts = {"cpu_core/cycles/": 5, "cpu_core/instructions/": 9, "cpu_atom/cycles/": 70}
    with pytest.raises(BadInput, match="running times"):
        read_counters(test_perf_stat.csv(counts, end=()))


def test_a_cache_that_cachegrind_cannot_model_is_refused():
    with pytest.raises(BadInput, match="its I1 cache is impossible"):
        read_counters(test_cachegrind.FILE.replace("32768", "3276"))


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_refused_or_gives_a_profile_that_reads_back(name, tmp_path):
    counts, saved = tmp_path / "counts", tmp_path / "profile.json"
    for text in damaged(FILES[name], 60):
        counts.write_bytes(text.encode())
        try:
            profile = profile_files([counts], None)
        except BadInput as refusal:
            assert "secret" not in refusal.render()
            continue
        saved.write_text(profile_text(profile))
        assert read_profile(saved) == profile


@pytest.mark.parametrize("form", test_ncu.FORMS)
def test_a_damaged_table_of_ncus_is_refused_or_gives_kernels(form):
    for text in damaged(test_ncu.FORMS[form], 100):
        try:
            assert read_ncu(text)
        except BadInput as refusal:
            assert refusal.remedy


def test_an_endless_count_of_accelsims_is_refused():
    with pytest.raises(BadInput, match="damaged"):
        read_statistics(f"gpu_sim_cycle = {'9' * 5000}\n")
