"""Synthetic tables, in the layouts that `perf stat --topdown` has had."""

import pytest
from pytest import approx

from calib.clone.counter_file import read_counters
from calib.core.errors import BadInput
from tests.counters.test_perf_stat import FOOTER, HEADER, plain

SHARES = {"retiring": 0.4, "bad_speculation": 0.1, "frontend_bound": 0.15, "backend_bound": 0.35}
OLD = "             retiring      bad speculation       frontend bound        backend bound"
NEW = "      %  tma_retiring %  tma_bad_speculation %  tma_frontend_bound %  tma_backend_bound "
VALUES, PERCENTS = "   40.0   10.0   15.0   35.0 \n", "   40.0%   10.0%   15.0%   35.0% \n"
OTHERS = "   10.0%   10.0%   10.0%   70.0%\n"
LAYOUTS = {
    "metrics": f"{HEADER}{NEW}\n{VALUES}{FOOTER}",
    "events": f"{HEADER}{OLD}\n{PERCENTS}{FOOTER}",
    "an excerpt": f"{NEW}\n{VALUES}",
    "one busy core": f"{HEADER}{OLD}\nS0-D0-C0   2 {PERCENTS}S0-D0-C1   2\n{FOOTER}",
    "decimal commas": f"{HEADER}{OLD}\nS0-C3   1 {PERCENTS.replace('.', ',')}{FOOTER}",
    "Arm": f"{HEADER}{NEW.replace('%  tma_', 'percent of slots  ')}\n{VALUES}",
    "shares of 1": f"{HEADER} retiring  bad_speculation  frontend_bound  backend_bound\n"
    " 0.40 0.10 0.15 0.35\n",
    "intervals": f"#  time {NEW}\n 1.000000000  10.0 10.0 15.0 65.0\n"
    f"#  time {NEW}\n 4.000000000 50.0 10.0 15.0 25.0\n",
    "a core's intervals": f"#   time core   cpus {OLD}\n  1.000303722 S0-C0   2 {PERCENTS}",
    "CSV": "retiring,bad speculation,frontend bound,backend bound,\n40.0,10.0,15.0,35.0,\n",
    "CSV by core": " time,core,cpus,%  tma_retiring;%  tma_bad_speculation;%  tma_frontend_bound;"
    "%  tma_backend_bound;\n  1.000303722;S0-D0-C0;2;40.0;10.0;15.0;35.0;\n",
    "JSON": '{"%  tma_retiring" : "40.0", "%  tma_bad_speculation" : "10.0", '
    '"%  tma_frontend_bound" : "15.0", "%  tma_backend_bound" : "35.0"}\n',
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_four_shares(layout):
    assert read_counters(LAYOUTS[layout]).metrics == approx(SHARES)


def test_the_second_level_is_read_and_other_columns_are_passed_over():
    text = f"{OLD}   heavy operations   memory bound   Core bound\n{PERCENTS.rstrip()}  2.0%  30.0%  5.0%\n"
    assert read_counters(text).metrics == approx(SHARES | {"memory_bound": 0.3, "core_bound": 0.05})


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}{OLD}\nS0-C0  2 {OTHERS}S0-C1  2 {PERCENTS}{FOOTER}",
        f"{HEADER}{NEW}{NEW}\n{OTHERS.rstrip()}{VALUES}{FOOTER}",
        HEADER + plain() + FOOTER + LAYOUTS["metrics"],
    ],
    ids=["cores", "types of core", "runs"],
)
def test_what_cannot_be_weighed_is_chosen_between(text):
    assert read_counters(text, 2).metrics == approx(SHARES)
    with pytest.raises(BadInput, match="holds 2 runs or cores"):
        read_counters(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADER}{NEW}\n  40.0  10.0  15.0\n", "cut short"),
        (f"{HEADER}{NEW}\n  40.0  10.0  15.0  5.0\n", "adds up to 70%"),
        (f"{HEADER} retiring  bad speculation\nfrontend bound  backend bound\n 40.0% 10.0%\n", "wrapped"),
        ("retiring;bad speculation;frontend bound;backend bound;\n39;10;14;35;\n", "decimal comma"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_counters(text)
