"""What follows from the times of a swap. The times are synthetic."""

import pytest

from calib.offload.catalogue.entries import entries
from calib.offload.compare.candidates import Candidate
from calib.offload.find.binding import bindings
from calib.offload.find.matching import Match
from calib.offload.measure.decision import Decision
from calib.offload.measure.timing import COLD
from calib.offload.patch.swaps import swaps_for
from tests.offload.conftest import SyntheticStopwatch, plain_machine

# A fill needs no intrinsics, whose headers take long to compile.
CLEAR = "void clear(char *to, unsigned long count) { while (count--) *to++ = 0; }\n"


@pytest.mark.parametrize(
    ("start_ns", "cold_start_ns", "ns_a_byte", "break_even", "said"),
    [
        (50, 50, 1, 6, "9.99 times as fast at size 65,536, and pays from size 6"),
        (50, 1100, 1, 128, "pays from size 128"),
        (50, 10**6, 1, None, "slower here (cold)"),
        (0, 0, 9.5, None, "only 1.05 times as fast"),
        (0, 0, 11, None, "no quicker"),
    ],
)
def test_a_swap_is_made_from_the_size_at_which_no_condition_is_slower(
    c_file, untimed, start_ns, cold_start_ns, ns_a_byte, break_even, said
):
    def new_ns(row, size):
        return (cold_start_ns if row.setting == COLD else start_ns) + ns_a_byte * size

    file = c_file(CLEAR)
    function = file.functions["clear"]
    call = file.call_of(function)
    library = file.library("optimised", [call])
    match = Match(function, call, next(bindings(function, entries()["fill"])), library, (library, "clear"))
    swap = swaps_for(file, match, plain_machine())[0]
    candidate = Candidate(match, file.finding("clear", "patched", ""), [(swap, library)])
    Decision(file, [candidate], SyntheticStopwatch(new_ns=new_ns), {}).make()
    finding, status = candidate.finding, "patched" if break_even else "does_not_pay"
    assert (finding.status, finding.break_even) == (status, break_even) and said in finding.reason
    assert [each.break_even for each, _ in candidate.passed] == [break_even] * (status == "patched")
