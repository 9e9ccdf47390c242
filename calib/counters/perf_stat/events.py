"""What perf's events count, by their generic names and by Intel's, AMD's and Arm's."""

import re
from dataclasses import dataclass
from functools import lru_cache

# Each meaning, and the events that count it. Of several that were counted, the first is used.
SPELLINGS = {
    "cycles": "cycles cpu-cycles cpu_cycles cpu_clk_unhalted.thread cpu_clk_unhalted.thread_p"
    " cpu_clk_unhalted.core cpu_clk_unhalted.core_p ls_not_halted_cyc",
    "instructions": "instructions inst_retired.any inst_retired.any_p ex_ret_instr inst_retired",
    "branches": "branches branch-instructions br_inst_retired.all_branches ex_ret_brn br_retired",
    "indirect": "br_inst_retired.indirect ex_ret_ind_branch_instr",
    "branch": "br_mis_pred_retired branch-misses br_misp_retired.all_branches ex_ret_brn_misp br_mis_pred",
    # Branches that only the decoder found. branch-load-misses is no such event: it repeats branch-misses.
    "btb": "baclears.any bp_de_redirect",
    "loads": "mem_inst_retired.all_loads mem_uops_retired.all_loads ld_retired",
    "stores": "mem_inst_retired.all_stores mem_uops_retired.all_stores st_retired l1-dcache-stores",
    "l1i": "l1-icache-load-misses l1-icache-misses icache_64b.iftag_miss icache.misses l1i_cache_refill",
    "l1d": "l1d.replacement ls_any_fills_from_sys.all l1_data_cache_fills_all l1d_cache_refill",
    "l1d_read": "l1-dcache-load-misses l1-dcache-misses l1d_cache_refill_rd mem_load_retired.l1_miss"
    " mem_load_uops_retired.l1_miss",
    "l1d_write": "l1-dcache-store-misses l1d_cache_refill_wr",
    "llc": "longest_lat_cache.miss ll_cache_miss",
    "llc_read": "llc-load-misses llc-misses mem_load_retired.l3_miss mem_load_uops_retired.l3_miss"
    " ll_cache_miss_rd",
    "llc_write": "llc-store-misses",
    "itlb": "itlb_misses.walk_completed l2_itlb_misses itlb_walk",
    "dtlb": "l2_dtlb_misses dtlb_walk",
    "dtlb_read": "dtlb_load_misses.walk_completed",
    "dtlb_write": "dtlb_store_misses.walk_completed",
    "itlb_generic": "itlb-load-misses itlb-misses",
    "dtlb_read_generic": "dtlb-load-misses dtlb-misses",
    "dtlb_write_generic": "dtlb-store-misses",
    # Loads and last-level misses on Intel's cores. On others they take in stores, or a nearer cache.
    "loads_on_intel": "l1-dcache-loads",
    "llc_on_intel": "cache-misses",
    "slots": "slots topdown.slots topdown.slots_p topdown-total-slots",
    "retiring": "topdown-retiring topdown-slots-retired",
    "bad_speculation": "topdown-bad-spec",
    "frontend_bound": "topdown-fe-bound topdown-fetch-bubbles",
    "backend_bound": "topdown-be-bound",
    "fetch_latency": "topdown-fetch-lat",
    "memory_bound": "topdown-mem-bound",
    "slots_issued": "topdown-slots-issued",
    "slots_recovering": "topdown-recovery-bubbles",
}
MEANINGS = {name: meaning for meaning, names in SPELLINGS.items() for name in names.split()}
# AMD's names for the second level of top-down. Intel's are ours, after "tma_".
SHARE_NAMES = {
    "frontend_bound_latency": "fetch_latency",
    "frontend_bound_bandwidth": "fetch_bandwidth",
    "backend_bound_memory": "memory_bound",
    "backend_bound_cpu": "core_bound",
}
CORE_PMU = r"cpu(?:_[a-z]+)?|armv\d_\w+|apple_\w+"
_ARMS = re.compile(
    r"armv\d_|(?:l[123l][di]?_(?:cache|tlb)\w*|[di]tlb_walk|cpu_cycles|inst_(?:retired|spec)|br_mis_pred\w*"
    r"|br_retired|stall_\w+)(?::\w+)?$",
    re.IGNORECASE,
)
_MODIFIERS = "[ukhIGHpPSDWebR]*"
# Any other term, such as cmask, changes what is counted.
_EVENT = re.compile(
    rf"(?:(?P<pmu>{CORE_PMU})/)?(?P<name>[\w.-]+)(?::(?P<inner>{_MODIFIERS}))?"
    rf"(?(pmu)(?:,period=\w+)?/:?(?P<outer>{_MODIFIERS}))"
)


@dataclass(frozen=True)
class Event:
    """Two counts can be divided only if they agree in `core_type` and in `privilege`, which is "" for all."""

    name: str
    core_type: str
    privilege: str


@lru_cache(maxsize=1024)
def event_named(text: str) -> Event | None:
    """None for an event that no metric needs."""
    found = _EVENT.fullmatch(text)
    if not found or found["name"].lower() not in MEANINGS:
        return None
    modifiers = set((found["inner"] or "") + (found["outer"] or ""))
    levels = "".join(sorted(modifiers & set("uk") or modifiers & {"h"})).replace("ku", "")
    guest_only = "G" * ("G" in modifiers and "H" not in modifiers)
    return Event(
        found["name"].lower(), core_type(found["pmu"]), levels + guest_only + "I" * ("I" in modifiers)
    )


def is_arms(text: str) -> bool:
    """Whether only an Arm core has an event so named."""
    return bool(_ARMS.match(text))


def core_type(pmu: str | None) -> str:
    return "" if pmu in (None, "cpu") else str(pmu)
