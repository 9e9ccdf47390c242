"""Def-use and chains, on synthetic instructions."""

from calib.core.listing import Address, Instruction
from calib.validate.prover.dataflow import Dataflow


def step(writes, reads="", **more):
    return Instruction("op", "op", 4, frozenset(reads.split()), frozenset(writes.split()), **more)


def flow_of(*code, repeats=False):
    return Dataflow(code, range(len(code)), repeats)


def test_only_a_path_that_repeats_reads_from_its_own_end():
    code = (step("b", "a"), step("a", "b"), step("c", "c"))
    assert flow_of(*code).inputs == [{}, {"b": 0}, {}]
    assert flow_of(*code, repeats=True).inputs == [{"a": 1}, {"b": 0}, {"c": 2}]


def test_a_recurrence_is_a_chain_that_comes_round_to_itself():
    tail = (step("c", "a"), step("d", "c"), step("e", "d"))
    assert flow_of(step("b", "a"), step("a", "b"), *tail, repeats=True).longest_recurrence() == 2
    assert flow_of(step("b", "a"), step("a"), repeats=True).longest_recurrence() == 0


def test_a_chain_counts_each_time_that_a_member_runs():
    flow = Dataflow((step("a", "b"), step("b", "a"), step("c", "c")), [0, 1, 2, 0, 1, 0])
    assert (flow.longest({0}), flow.longest({0, 2}), flow.isolated({0, 1, 2})) == (3, 3, {2})


def test_other_instructions_feed_members_use_them_or_lie_between():
    flow = flow_of(step("a"), step("b", "a"), step("c", "b"), step("d", "c"), step("e", "d"), step("f", "a"))
    assert flow.around({1, 3}) == ({0, 2, 4}, {2})


def test_a_write_under_a_predicate_waits_for_the_old_value():
    assert flow_of(step("a"), step("a", guard="p")).inputs[1] == {"a": 0}


def test_memory_links_a_store_to_a_load_only_at_an_address_that_never_changes():
    store = step("", "p a", access="store", address=Address("p"))
    load = step("b", "p", access="load", address=Address("p"))
    assert flow_of(store, load).downstream([0]) == {1}
    assert flow_of(store, step("p", "p"), load).downstream([0]) == set()
